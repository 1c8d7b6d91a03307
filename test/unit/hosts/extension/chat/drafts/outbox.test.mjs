import { expect, test, vi } from 'vitest';
import { Draft } from '../../../../../../src/hosts/extension/chat/drafts/draft';
import { sendOutgoing } from '../../../../../../src/hosts/extension/chat/drafts/outbox';
import { OutcomeUnknownError } from '../../../../../../src/protocol/rpcErrors';

/** Sends the texts with no pause between them. */
async function sendAll(texts, { mayGo = true, ...methods } = {}) {
  const draft = new Draft();
  const sent = [];
  const thread = { runCommand: async () => {}, send: async ({ input }) => void sent.push(input[0].text), ...methods };
  const release = vi.fn();
  const destination = {
    mayGo: async () => mayGo,
    open: vi.fn(async () => ({ thread, release })),
    onCommandResult() {},
  };
  await Promise.allSettled(texts.map(text => (draft.take(text), sendOutgoing(draft, destination))));
  return { draft, sent, release, destination };
}

test('messages go in order, to a thread that is opened once', async () => {
  const { sent, destination, release } = await sendAll(['one', 'two', 'three']);
  expect(sent).toEqual(['one', 'two', 'three']);
  expect(destination.open).toHaveBeenCalledOnce();
  expect(release).toHaveBeenCalledOnce();
});

test('when the user would rather not send yet, the text goes back', async () => {
  const { draft } = await sendAll(['one'], { mayGo: false });
  expect(draft.text).toBe('one');
});

test('a refusal puts every message back', async () => {
  const { draft } = await sendAll(['one', 'two'], { send: () => Promise.reject(new Error('No')) });
  expect(draft).toMatchObject({ text: 'one\n\ntwo', unconfirmed: undefined });
});

test('a lost reply marks the message as one that may have arrived', async () => {
  const { draft } = await sendAll(['one'], { send: () => Promise.reject(new OutcomeUnknownError('Lost')) });
  expect(draft.unconfirmed.text).toBe('one');
});

test("a command's expansion is sent in its place, and one that was carried out sends nothing", async () => {
  const runCommand = async text => (text === '/review' ? { input: [{ type: 'text', text: 'Review this.' }] } : {});
  expect((await sendAll(['/review', '/help'], { runCommand })).sent).toEqual(['Review this.']);
});

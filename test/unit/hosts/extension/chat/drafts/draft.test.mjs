import { expect, test } from 'vitest';
import { Draft } from '../../../../../../src/hosts/extension/chat/drafts/draft';

const fileRef = path => ({ type: 'fileRef', path });
const emptyDraft = () => new Draft();

test('a blank message is not sent', () => {
  expect(emptyDraft().take(' \n')).toBe(false);
});

test('a file that is both named and attached is sent once', () => {
  const draft = emptyDraft();
  draft.attach({ part: fileRef('a.ts') });
  draft.take('see @a.ts', { mentioned: [fileRef('a.ts')] });
  expect(draft.outgoing[0].message.input).toEqual([{ type: 'text', text: 'see @a.ts' }, fileRef('a.ts')]);
});

test('messages that could not be sent go back in order, ahead of what was typed since', () => {
  const draft = emptyDraft();
  for (const text of ['one', 'two']) draft.take(text);
  draft.setText('three');
  draft.returnOutgoing({ mayHaveArrived: false });
  expect(draft.text).toBe('one\n\ntwo\n\nthree');
});

function afterLostReply() {
  const draft = emptyDraft();
  draft.take('once');
  const { id } = draft.outgoing[0].message;
  draft.returnOutgoing({ mayHaveArrived: true });
  return { draft, id };
}

test('a message whose reply was lost keeps its id when it is sent again unchanged', () => {
  const { draft, id } = afterLostReply();
  draft.take('once');
  expect(draft.outgoing).toMatchObject([{ isResend: true, message: { id } }]);
});

test('once changed it is a new message', () => {
  const { draft, id } = afterLostReply();
  draft.take('once more');
  expect(draft.outgoing[0].message.id).not.toBe(id);
});

test('it leaves the box if it has arrived after all, and later typing stays', () => {
  const { draft } = afterLostReply();
  draft.setText('once\n\nlater');
  draft.confirm();
  expect(draft.text).toBe('later');
});

test('a message that is put back attaches only what its text does not name', () => {
  const draft = emptyDraft();
  draft.putBack([{ type: 'text', text: 'see @a.ts' }, fileRef('a.ts'), fileRef('b.ts')]);
  expect(draft).toMatchObject({ text: 'see @a.ts', attachments: [{ label: 'b.ts' }] });
});

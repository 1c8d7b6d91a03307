import { expect, test } from 'vitest';
import { openThread } from '../../../support/puppetThread.mjs';

async function titled(...titles) {
  const thread = await openThread();
  await thread.turn('Please fix the sum in the cart', 'Fixed');
  const { sink } = await thread.start('Now the tests');
  const name = async () => (await thread.request('thread/read')).thread.displayName;
  for (const title of titles) sink.titled(title);
  return { ...thread, sink, name };
}

test("a thread takes its agent's latest title, until the user names it", async () => {
  const { name, request, sink, viewer } = await titled('Cart sum', 'Cart sum and tests\nMore');
  await expect.poll(() => viewer.transcript.thread.displayName).toBe('Cart sum and tests');
  await request('thread/rename', { displayName: 'Mine' });
  sink.titled('Something else');
  expect(await name()).toBe('Mine');
});

test.each(['Now the tests', 'Please fix the...', '<earlier_conversation> You are', ' '])(
  '%j is no title',
  async title => {
    expect(await (await titled('Cart sum', title)).name()).toBe('Cart sum');
  },
);

test('forks are numbered, also those of a fork', async () => {
  const { request } = await titled('Cart sum');
  const first = (await request('thread/fork')).thread;
  const second = (await request('thread/fork', { threadId: first.id })).thread;
  expect([first.displayName, second.displayName]).toEqual(['Fork 1: Cart sum', 'Fork 2: Cart sum']);
});

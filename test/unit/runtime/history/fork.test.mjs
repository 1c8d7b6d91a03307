import { expect, test } from 'vitest';
import { openThread } from '../../../support/puppetThread.mjs';

/** Forks a thread of two turns, and opens the fork on a server that has only the stored files. */
async function forked(pointIn) {
  const { box, turn, request, viewer } = await openThread();
  await turn('one', 'first');
  await turn('two', 'second');
  const { thread } = await request('thread/fork', { forkPoint: pointIn(Object.keys(viewer.transcript.turns)) });
  return { source: viewer, ...(await openThread(box, { threadId: thread.id })) };
}

test.each([
  ['after the first turn', ([turnId]) => ({ turnId })],
  ['before the second', ([, turnId]) => ({ turnId, position: 'before' })],
])('a fork %s has the first turn, and its agent is told no more', async (_, pointIn) => {
  const { viewer, start } = await forked(pointIn);
  expect(viewer.lines).toEqual(['user: one', 'agent: first', 'notice forked']);
  const { request } = await start('three');
  expect(request.session).toBeUndefined();
  expect(request.history()).toContain('User: one\n\nAssistant: first\n\n</earlier_conversation>');
});

test('a fork before the first turn is empty', async () => {
  const { viewer } = await forked(([turnId]) => ({ turnId, position: 'before' }));
  expect(viewer.lines).toEqual([]);
});

test('a fork with no point has everything, and leaves its source as it was', async () => {
  const { viewer, source, turn } = await forked(() => undefined);
  await turn('three', 'third');
  expect(viewer.lines.slice(0, 4)).toEqual(source.lines);
  expect((await source.open(source.threadId)).lines).toHaveLength(4);
});

test('a fork from a turn that is not there is refused', async () => {
  await expect(forked(() => ({ turnId: 'turn_none' }))).rejects.toThrow('no such turn');
});

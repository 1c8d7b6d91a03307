import { expect, test } from 'vitest';
import { openThread } from '../../support/puppetThread.mjs';

const announced = ({ notifications }) =>
  notifications.find(({ method }) => method === 'turn/completed').params.turn.items.map(({ payload }) => payload.text);

test("a turn's end carries its items", async () => {
  const { viewer, turn } = await openThread();
  await turn('question', 'answer');
  expect(announced(viewer)).toEqual(['question', 'answer']);
});

test("a large turn's end carries its answer alone", async () => {
  const { viewer, turn } = await openThread();
  await turn('x'.repeat(300_000), 'answer');
  expect(announced(viewer)).toEqual(['answer']);
});

test('a thread past 32 MiB is refused as a whole, and can be read in pages', async () => {
  const { viewer, request, start, server } = await openThread();
  const { sink, finish } = await start('go');
  await request('thread/unsubscribe');
  for (let index = 0; index < 70; index++)
    sink.text({ type: 'agentMessage', text: 'x'.repeat(500_000), messageId: `${index}` });
  finish();
  await expect.poll(() => server.runtime.busy).toBe(false);
  await expect(request('thread/read', { includeTurns: true })).rejects.toThrow('limit of 32 MiB');
  expect((await request('thread/items/list', { turnId: viewer.turnId })).nextCursor).toBeTruthy();
});

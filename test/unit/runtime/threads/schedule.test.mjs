import { expect, test } from 'vitest';
import { text } from '../../../support/fixtures.mjs';
import { openThread } from '../../../support/puppetThread.mjs';

async function setUp() {
  const thread = await openThread();
  const schedule = (words, inMs) =>
    thread.request('turn/enqueue', { input: text(words), sendAt: new Date(Date.now() + inMs).toISOString() });
  const queue = async () => (await thread.request('thread/read')).thread.queuedInputs.map(entry => entry.displayText);
  return { ...thread, schedule, queue };
}

test('a thread has one scheduled message, which other turns leave waiting, and which keeps the runtime up', async () => {
  const { server, agent, schedule, queue, turn, request } = await setUp();
  await schedule('first', 3_600_000);
  await expect(schedule('second', 3_600_000)).rejects.toThrow('already has a scheduled message');
  await turn('meanwhile', 'done');
  expect(await queue()).toEqual(['first']);
  expect([agent.turns.length, server.runtime.busy]).toEqual([1, true]);
  await request('thread/archive');
  expect([await queue(), server.runtime.busy]).toEqual([[], false]);
});

test('scheduling the same message again moves it', async () => {
  const { schedule, request } = await setUp();
  await schedule('go on', 3_600_000);
  const { queuedInput } = await schedule('go on', 7_200_000);
  expect((await request('thread/read')).thread.queuedInputs).toMatchObject([{ sendAt: queuedInput.sendAt }]);
});

test('one that comes due behind a running turn is next', async () => {
  const { schedule, start, prompted } = await setUp();
  const { finish } = await start('long');
  await schedule('due', 0);
  expect((await prompted(finish)).request.input).toEqual(text('due'));
});

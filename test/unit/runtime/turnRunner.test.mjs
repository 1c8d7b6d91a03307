import { expect, test } from 'vitest';
import { text } from '../../support/fixtures.mjs';
import { openThread } from '../../support/puppetThread.mjs';

test('messages that Stop paused stay paused when a new one is sent and answered', async () => {
  const { viewer, request, start, turn, prompted } = await openThread();
  await start('first');
  for (const words of ['second', 'third']) await request('turn/enqueue', { input: text(words) });
  await viewer.interrupt();
  await viewer.ended();
  await turn('new', 'answered');
  const { thread } = await request('thread/read');
  expect(thread).toMatchObject({ turnCount: 2, runtime: { queuePaused: true } });
  const second = await prompted(() => request('turn/queue/start'));
  expect((await prompted(second.finish)).request.input).toEqual(text('third'));
});

test('a message that is queued behind paused ones in a later turn still runs', async () => {
  const { viewer, request, start, prompted } = await openThread();
  await start('first');
  await request('turn/enqueue', { input: text('paused') });
  await viewer.interrupt();
  await viewer.ended();
  const running = await start('new');
  await request('turn/enqueue', { input: text('follow-up') });
  expect((await prompted(running.finish)).request.input).toEqual(text('follow-up'));
});

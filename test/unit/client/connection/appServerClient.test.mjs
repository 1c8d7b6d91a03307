import { expect, onTestFinished, test, vi } from 'vitest';
import { ReviewReader } from '../../../../src/client/threads/reviewReader';
import { runtimeHandlers } from '../../../../src/server/serverOptions';
import { deferred } from '../../../../src/system/async';
import { openThread } from '../../../support/puppetThread.mjs';

test('a sign-in may take minutes, where another request is given up', async () => {
  const { agent, request } = await openThread();
  const browser = deferred();
  agent.signIn = agent.signInMethods = () => browser.promise;
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  onTestFinished(() => vi.useRealTimers());
  const replies = Promise.allSettled([
    request('provider/signIn', { methodId: 'browser' }),
    request('provider/signIn/list'),
  ]);
  await vi.advanceTimersByTimeAsync(5 * 60_000);
  browser.resolve();
  expect(await replies).toMatchObject([{ status: 'fulfilled' }, { status: 'rejected' }]);
});

test('a bundled runtime of an earlier release still runs turns, and says how to replace it for what it lacks', async () => {
  const handlers = Object.fromEntries(Object.entries(runtimeHandlers).filter(([method]) => method !== 'job/stop'));
  const { viewer, threadId, request, turn } = await openThread(undefined, { handlers });
  expect(await turn('hello', 'hi')).toMatchObject({ status: 'completed' });
  const advice = /Update Hub.*dotcraft-hub shutdown/;
  await expect(request('job/stop')).rejects.toThrow(advice);
  expect(() => new ReviewReader(viewer.client, { threadId, againstBase: true })).toThrow(advice);
});

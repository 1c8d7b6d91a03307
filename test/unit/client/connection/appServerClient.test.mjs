import { expect, onTestFinished, test, vi } from 'vitest';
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

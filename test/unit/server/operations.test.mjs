import { expect, test } from 'vitest';
import { runtimeHandlers } from '../../../src/server/serverOptions';
import { deferred } from '../../../src/system/async';
import { identity, sandbox, text } from '../../support/fixtures.mjs';
import { startServer } from '../../support/inProcessServer.mjs';
import { until } from '../../support/sandbox.mjs';

/** A server whose `thread/rename` renames, and then waits until the test lets it go on. */
async function withSlowRename() {
  const [began, mayEnd] = [deferred(), deferred()];
  const rename = ({ threadId, displayName }, { operate }) =>
    operate(threadId, async thread => {
      thread.rename(displayName);
      began.resolve();
      await mayEnd.promise;
      return {};
    });
  const server = startServer(sandbox(), { handlers: { ...runtimeHandlers, 'thread/rename': rename } });
  const raw = await server.raw({ eventSequence: true });
  const start = async () => (await raw.call('thread/start', { identity, displayName: 'x' })).result.thread.id;
  const [threadId, otherId] = [await start(), await start()];
  await raw.call('thread/unsubscribe', { threadId });
  raw.inbox.length = 0;
  const renamed = raw.call('thread/rename', { threadId, displayName: 'Slow' }, 'rename');
  await began.promise;
  const order = () => raw.inbox.map(({ method, id }) => method ?? id);
  return { server, raw, threadId, otherId, order, end: () => (mayEnd.resolve(), renamed) };
}

test('the events of an operation that waits follow its reply, and the next operation follows both', async () => {
  const { raw, threadId, order, end } = await withSlowRename();
  const archived = raw.call('thread/archive', { threadId }, 'archive');
  await raw.call('ping', {}, 'ping');
  await end();
  await archived;
  await raw.next('thread/archived');
  expect(order().slice(0, 5)).toEqual(['ping', 'rename', 'thread/renamed', 'archive', 'thread/archived']);
});

test('another thread streams meanwhile, and events are numbered as they are sent', async () => {
  const { server, raw, otherId, end } = await withSlowRename();
  await raw.call('turn/start', { threadId: otherId, input: text('go') });
  (await until(() => server.agent.turn)).say('a');
  await raw.next('item/agentMessage/delta');
  await end();
  await raw.next('thread/renamed');
  const numbers = raw.inbox.filter(({ method }) => method).map(({ params }) => params.sequence);
  expect(numbers).toEqual(numbers.map((_, index) => numbers[0] + index));
});

test('a thread stays in memory while an operation waits, and no longer', async () => {
  const { server, end } = await withSlowRename();
  expect(server.runtime.threads.loadedCount).toBe(2);
  await end();
  await expect.poll(() => server.runtime.threads.loadedCount).toBe(1);
});

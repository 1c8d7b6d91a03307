import { expect, test } from 'vitest';
import { WorkspaceThreads } from '../../../../src/client/threads/workspaceThreads';
import { startDotcraftAppServer } from '../../../fakes/dotcraftAppServer.mjs';
import { dial, linesOf, sandbox } from '../../../support/fixtures.mjs';

async function connected() {
  const box = sandbox();
  const server = await startDotcraftAppServer('current', '/workspace');
  box.defer(server.close);
  const threads = new WorkspaceThreads('/workspace', () => {});
  const reconnect = async () => threads.follow(await dial(box, server.url));
  await reconnect();
  return { threads, reconnect, watchers: server.threads.get('thread_1').watchers };
}

test('views of a thread share one model, which is followed until the last of them lets go', async () => {
  const { threads, watchers } = await connected();
  const { client } = threads.conversations;
  const listeners = client.listenerCount('notification');
  const [first, second] = [threads.open('thread_1'), threads.open('thread_1')];
  expect(first.thread).toBe(second.thread);
  await first.thread.loaded;
  first.release();
  first.release();
  expect(client.listenerCount('notification')).toBe(listeners + 1);
  second.release();
  expect(client.listenerCount('notification')).toBe(listeners);
  await expect.poll(() => watchers.size).toBe(0);
});

test('an open thread keeps its transcript without a connection, and goes on with the next', async () => {
  const { threads, reconnect } = await connected();
  const { thread } = threads.open('thread_1');
  await thread.loaded;
  await threads.follow(undefined);
  expect(linesOf(thread.transcript)).toContain('agent: An old answer');
  await reconnect();
  await thread.send(thread.compose([{ type: 'text', text: 'hi' }]));
  await expect.poll(() => linesOf(thread.transcript)).toContain('agent: Hello from DotCraft');
});

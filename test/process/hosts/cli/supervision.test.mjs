import { createInterface } from 'node:readline';
import { expect, test } from 'vitest';
import { dial, greeting, identity, sandbox, startHub, view } from '../../../support/fixtures.mjs';
import { signal, until } from '../../../support/sandbox.mjs';

const image = { type: 'image', url: `data:image/png;base64,${'A'.repeat(2_300_000)}` };

test('a mode change with large images queued leaves the AppServer and its turn alone', async () => {
  const box = sandbox();
  const folder = box.workspace();
  box.useFakeAgent();
  const viewer = await view(box, folder);
  const request = (method, params) => viewer.client.request(method, { threadId: viewer.threadId, ...params });
  await viewer.start('wait go ; say still here');
  for (let count = 0; count < 4; count++) await request('turn/enqueue', { input: [image] });
  await request('thread/mode/set', { mode: 'plan' });
  box.write('project/go', '');
  await viewer.shows('still here');
  expect(await box.hubCall('appservers')).toMatchObject([{ state: 'running' }]);
});

test("a supervisor's link carries no thread events", async () => {
  const box = sandbox();
  const folder = box.workspace();
  const env = {
    DOTCRAFT_MANAGED_APP_SERVER: '1',
    DOTCRAFT_HUB_API_BASE_URL: 'http://127.0.0.1:9',
    DOTCRAFT_HUB_TOKEN: 'hub-token',
    DOTCRAFT_MANAGED_APPSERVER_WS_HOST: '127.0.0.1',
    DOTCRAFT_MANAGED_APPSERVER_WS_PORT: '0',
    DOTCRAFT_MANAGED_APPSERVER_WS_TOKEN: 'server-token',
  };
  const server = box.spawn(['app-server'], { cwd: folder, env, stdio: ['pipe', 'pipe', 'ignore'] });
  const received = [];
  createInterface({ input: server.stdout }).on('line', line => received.push(JSON.parse(line)));
  const send = message => server.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);
  const call = (id, method, params) => (send({ id, method, params }), until(() => received.some(one => one.id === id)));
  await call(1, 'initialize', greeting);
  send({ method: 'initialized', params: {} });
  await call(2, 'ping', {});
  const client = await dial(box, box.workspaceLock(folder).endpoints.appServerWebSocket);
  await client.request('thread/start', { identity });
  await call(3, 'ping', {});
  expect(received.filter(message => message.method)).toEqual([]);
});

test('an AppServer whose link is lost is not reported as idle', async () => {
  const box = sandbox();
  const folder = box.workspace('project', { behaviour: 'flood' });
  const { events } = await startHub(box);
  await box.connect(folder);
  signal(box.workspaceLock(folder).pid, 'SIGUSR2');
  await until(() => events.some(({ kind }) => kind === 'appserver.exited'));
  expect(await box.hubCall('appservers')).toMatchObject([
    { state: 'exited', lastError: expect.stringContaining('link to the Hub was lost') },
  ]);
});

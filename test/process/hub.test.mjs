import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import net from 'node:net';
import path from 'node:path';
import { json } from 'node:stream/consumers';
import { describe, expect, test, vi } from 'vitest';
import { HubClient } from '../../src/client/hub/hubClient';
import { Workspaces } from '../../src/hub/workspaces';
import { dial, sandbox, startHub } from '../support/fixtures.mjs';
import { environmentOf, fake, isRunning, signal, until } from '../support/sandbox.mjs';

async function setUp(options) {
  const box = sandbox();
  const started = await startHub(box, options);
  const { apiBaseUrl, token } = box.hubLock();
  const client = new HubClient(apiBaseUrl, token);
  const post = (route, body) => client.call(`POST /v1/${route}`, body);
  const workspace = (name, behaviour) => box.workspace(name, behaviour ? { behaviour } : {});
  const [ensure, stop, restart] = ['ensure', 'stop', 'restart'].map(
    verb => (workspacePath, more) => post(`appservers/${verb}`, { workspacePath, ...more }),
  );
  const raw = async (route, { body, ...request } = {}) => {
    const [response] = await once(
      http
        .request(apiBaseUrl + route, { ...request, headers: { authorization: `Bearer ${token}`, ...request.headers } })
        .on('error', () => {})
        .end(body),
      'response',
    );
    return route === '/v1/events' ? response : [response.statusCode, (await json(response)).error?.code];
  };
  return {
    box,
    ...started,
    client,
    post,
    workspace,
    ensure,
    stop,
    restart,
    raw,
    reaches: (folder, state) => until(async () => (await client.inspect(folder)).state === state),
  };
}

describe('AppServers', () => {
  test('pass through all six states and raise all eight events', async () => {
    const { hub, client, workspace, ensure, stop, post, kinds, reaches } = await setUp({ timing: { healthMs: 300 } });
    const folder = workspace('a');
    const started = ensure(folder);
    await reaches(folder, 'starting');
    const { pid } = await started;
    signal(pid, 'SIGSTOP');
    await reaches(folder, 'unhealthy');
    await expect(ensure(folder)).rejects.toMatchObject({ code: 'appServerUnhealthy', status: 500 });
    signal(pid, 'SIGCONT');
    await reaches(folder, 'running');
    expect((await ensure(folder)).pid).toBe(pid);
    signal(pid, 'SIGKILL');
    await reaches(folder, 'exited');
    expect(await client.inspect(folder)).toMatchObject({ pid, exitCode: 137, endpoints: {} });
    signal((await ensure(folder)).pid, 'SIGSTOP');
    const stopped = stop(folder);
    await reaches(folder, 'stopping');
    expect((await stopped).state).toBe('stopped');
    await post('notifications/request', { title: 'hello' });
    await post('shutdown', {});
    await hub.stopped;
    expect([...new Set(kinds())]).toEqual([
      'hub.started',
      'port.allocated',
      'appserver.starting',
      'appserver.running',
      'appserver.unhealthy',
      'appserver.exited',
      'notification.requested',
      'hub.stopping',
    ]);
  });

  test('no descendant outlives a restart, a crash or the Hub (fault 2)', async () => {
    const { box, hub, workspace, ensure, restart } = await setUp();
    const folder = workspace('a', 'descend');
    const sleepers = () => until(() => box.pids(/^sleep 600/).length === 3 && box.pids(/^sleep 600/));
    await ensure(folder);
    const first = await sleepers();
    await restart(folder);
    expect(first.filter(isRunning)).toEqual([]);
    await sleepers();
    signal((await ensure(folder)).pid, 'SIGKILL');
    await until(() => box.pids().length === 0);
    await ensure(folder);
    await sleepers();
    await hub.stop('the test asked');
    await until(() => box.pids().length === 0);
  });

  test('one that exits at once reports its code and the end of its stderr, without its token (faults 11, 24)', async () => {
    const { client, workspace, ensure, log, events } = await setUp();
    const folder = workspace('a', 'exit');
    await expect(ensure(folder)).rejects.toMatchObject({ code: 'appServerStartFailed', details: { exitCode: 3 } });
    const record = await client.inspect(folder);
    expect(record).toMatchObject({
      state: 'exited',
      exitCode: 3,
      recentStderr: expect.stringMatching(/bad config, while holding \*\*\*\n$/),
    });
    expect(record.recentStderr.length).toBeLessThanOrEqual(16 * 1024);
    expect([log.join().includes('bad config'), events.at(-1).data.exitCode]).toEqual([true, 3]);
  });

  test('one that hangs blocks no other workspace, and ends at the deadline', async () => {
    const { box, workspace, ensure, client } = await setUp({ timing: { startDeadlineMs: 6000 } });
    const hanging = workspace('a', 'hang');
    const outcome = ensure(hanging).catch(error => error.code);
    await ensure(workspace('b'));
    expect((await client.inspect(hanging)).state).toBe('starting');
    expect([await outcome, box.appServers(hanging)]).toEqual(['appServerStartFailed', []]);
  });

  test('one that ignores shutdown is replaced once by two quick restarts (fault 22)', async () => {
    const { box, workspace, ensure, restart } = await setUp();
    const [folder, other] = [workspace('a', 'deaf'), workspace('b')];
    const [before, untouched] = [await ensure(folder), await ensure(other)];
    const [first, second] = await Promise.all([restart(folder), restart(folder)]);
    expect([second.pid, isRunning(before.pid), box.appServers().sort()]).toEqual([
      first.pid,
      false,
      [first.pid, untouched.pid].sort(),
    ]);
  });

  test('operations on one workspace keep their order, and it can be stopped after its folder has gone', async () => {
    const { workspace, ensure, stop, reaches } = await setUp();
    const folder = workspace('a');
    const first = ensure(folder);
    await reaches(folder, 'starting');
    expect([(await stop(folder)).state, (await first).state]).toEqual(['stopped', 'running']);
    const { pid } = await ensure(folder);
    fs.rmSync(folder, { recursive: true });
    expect([(await stop(folder)).state, isRunning(pid)]).toEqual(['stopped', false]);
  });

  test('runtime tools become variables, those that name nothing are dropped, and none is echoed', async () => {
    const { box, workspace, ensure } = await setUp();
    const record = await ensure(workspace('a'), {
      runtimeTools: {
        modulesDir: box.bin,
        nodeBin: '/absent',
        nodeRunAsNode: true,
        builtInPluginRoots: `/absent:${box.bin}`,
      },
    });
    const env = environmentOf(record.pid);
    expect([
      env.DOTCRAFT_MODULES_DIR,
      env.DOTCRAFT_NODE_BIN,
      env.DOTCRAFT_NODE_RUN_AS_NODE,
      env.DOTCRAFT_BUILTIN_PLUGIN_ROOTS,
    ]).toEqual([box.bin, undefined, '1', box.bin]);
    expect(JSON.stringify(record)).not.toContain(box.bin);
  });

  test('one started by hand is reused, locks others out while frozen, and is taken up again when it thaws', async () => {
    const { box, workspace, ensure, stop, events } = await setUp({ timing: { healthMs: 300 } });
    const folder = workspace('a');
    const { pid } = box.spawn(['app-server', '--listen', 'ws://127.0.0.1:0'], { cwd: folder });
    await until(async () => dial(box, box.workspaceLock(folder).endpoints.appServerWebSocket));
    signal(pid, 'SIGSTOP');
    await expect(ensure(folder)).rejects.toMatchObject({
      code: 'workspaceLocked',
      status: 409,
      details: { pid, workspacePath: folder },
    });
    signal(pid, 'SIGCONT');
    await until(() => events.some(({ kind, data }) => kind === 'appserver.running' && data.external));
    expect(await stop(folder)).toMatchObject({
      pid,
      state: 'running',
      startedByHub: false,
      serviceStatus: { appServerWebSocket: { state: 'external' } },
    });
  });

  test("a copied folder gets its own, not the original's", async () => {
    const { box, workspace, ensure } = await setUp();
    const original = await ensure(workspace('a'));
    fs.cpSync(original.workspacePath, path.join(box.root, 'copy'), { recursive: true });
    const copy = await ensure(path.join(box.root, 'copy'));
    expect([copy.startedByHub, copy.pid === original.pid]).toEqual([true, false]);
  });
});

describe('refusals', () => {
  test('the remaining error codes, and the limits', async () => {
    const { box, workspace, ensure, post, raw, client } = await setUp();
    const code = request =>
      request.then(
        () => 'accepted',
        error => `${error.status} ${error.code}`,
      );
    expect(await code(ensure(box.folder('bare')))).toBe('404 workspaceNotFound');
    expect(await code(ensure(workspace('a', 'noLock')))).toBe('500 appServerUnhealthy');
    expect(await code(post('notifications/request', { body: 'no title' }))).toBe('400 invalidNotification');
    expect(await code(post('shutdown', { expectedPid: 1 }))).toBe('409 hubIdentityMismatch');
    expect(await raw('/v1/appservers', { headers: { authorization: 'Bearer no' } })).toEqual([401, 'unauthorized']);
    expect(await raw('/v1/status', { headers: { origin: 'https://example.com' } })).toEqual([403, 'forbidden']);
    expect(await raw('/v1/shutdown')).toEqual([405, 'methodNotAllowed']);
    expect(
      await raw('/v1/notifications/request', {
        method: 'POST',
        headers: { 'transfer-encoding': 'chunked' },
        body: ' '.repeat(1024 * 1024 + 1),
      }),
    ).toEqual([413, 'requestTooLarge']);
    expect(await raw('/v1/notifications/request', { method: 'POST', body: '\uFEFF{"title":"a"}' })).toEqual([
      200,
      undefined,
    ]);
    vi.spyOn(Workspaces.prototype, 'list').mockImplementationOnce(() => {
      throw new TypeError('MARKER');
    });
    await expect(client.call('GET /v1/appservers', {})).rejects.toMatchObject({
      code: 'hubInternalError',
      message: expect.not.stringContaining('MARKER'),
      details: { type: 'TypeError' },
    });
  });

  test('portUnavailable', async () => {
    const { ensure, workspace } = await setUp({ freePort: () => Promise.reject(new Error('EMFILE')) });
    await expect(ensure(workspace('a'))).rejects.toMatchObject({ code: 'portUnavailable', status: 500 });
  });
});

describe('the service', () => {
  test('is shared, replaced, never restarted unasked, stopped with the Hub, and leaves no credential behind', async () => {
    const { box, hub, post, client, log } = await setUp();
    const request = { serviceId: 'Oratorio', executable: box.program('oratorio', fake('service.mjs')) };
    const inspect = () => client.call('GET /v1/services/by-id', { id: 'oratorio' });
    expect((await post('services/ensure', { ...request, startIfMissing: false })).state).toBe('stopped');
    const [first, second] = await Promise.all([post('services/ensure', request), post('services/ensure', request)]);
    expect(first).toMatchObject({ state: 'running', version: '3.1', pid: second.pid });
    const replaced = await post('services/restart', request);
    signal(replaced.pid, 'SIGKILL');
    await until(async () => (await inspect()).state === 'exited');
    expect([isRunning(first.pid), (await inspect()).recentStderr]).toEqual([false, 'starting with ***\n']);
    expect((await post('services/stop', request)).state).toBe('stopped');
    const last = await post('services/ensure', request);
    await hub.stop('the test asked');
    expect(isRunning(last.pid)).toBe(false);
    expect(log.join()).not.toMatch(
      new RegExp([first, replaced, last].flatMap(({ accessToken, endpoint }) => [accessToken, endpoint]).join('|')),
    );
  });

  test('has its four errors', async () => {
    const { box, post } = await setUp();
    const requests = [
      { serviceId: 'other' },
      {},
      { executable: '/absent' },
      { executable: box.program('sick', fake('service.mjs'), 500) },
    ];
    const codes = await Promise.all(
      requests.map(request =>
        post('services/ensure', { serviceId: 'oratorio', ...request }).catch(error => `${error.status} ${error.code}`),
      ),
    );
    expect(codes).toEqual([
      '404 managedServiceNotRegistered',
      '400 managedServiceExecutableRequired',
      '400 managedServiceExecutableNotFound',
      '503 managedServiceStartFailed',
    ]);
    await until(() => box.pids().length === 0);
  });
});

test('event streams have keep-alives, and a stalled subscriber is dropped while another gets everything', async () => {
  const { box, raw, post } = await setUp({ timing: { keepAliveMs: 50 } });
  let received = '';
  (await raw('/v1/events'))
    .setEncoding('utf8')
    .on('error', () => {})
    .on('data', chunk => (received += chunk.replaceAll('x', '')));
  const { apiBaseUrl, token } = box.hubLock();
  const stalled = net.connect(new URL(apiBaseUrl).port, '127.0.0.1').on('error', () => {});
  stalled.write(`GET /v1/events HTTP/1.1\r\nhost: localhost\r\nauthorization: Bearer ${token}\r\n\r\n`);
  await once(stalled, 'readable');
  for (let index = 0; index < 60; index++)
    await post('notifications/request', { title: `number ${index}.`, body: 'x'.repeat(500_000) });
  await until(() => received.includes('number 59.') && received.includes(': keep-alive'));
  await once(stalled.resume(), 'close');
  expect(stalled.bytesRead).toBeLessThan(30 * 500_000);
});

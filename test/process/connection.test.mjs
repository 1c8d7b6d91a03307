import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import path from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { FolderConnection } from '../../src/client/connection/folderConnection';
import { RemoteConnection } from '../../src/client/connection/remoteConnection';
import { startDotcraftAppServer } from '../fakes/dotcraftAppServer.mjs';
import { startDotcraftHub } from '../fakes/dotcraftHub.mjs';
import { greeting, openWindow, sandbox, startHub, startRelay } from '../support/fixtures.mjs';
import { environmentOf, fake, isRunning, signal, until } from '../support/sandbox.mjs';

const installDotcraft = (box, bootMs = 0) => box.program('dotcraft', fake('dotcraftHub.mjs'), bootMs);
const hubVersion = window => window.session.hub.status.hubVersion;

async function dotcraftHub(box, options) {
  const hub = await startDotcraftHub(box.home, options);
  box.defer(hub.close);
  return hub;
}

/** Resolves once the window has looked for a Hub several more times, which is when it would have acted. */
async function looksAgain(box) {
  const reads = vi.spyOn(fs, 'readFileSync');
  await until(() => reads.mock.calls.filter(([file]) => file === box.hubLockPath).length >= 10);
  reads.mockRestore();
}

describe('which Hub', () => {
  test('an installed dotcraft is preferred to the bundled one, and gets the login environment', async () => {
    const box = sandbox();
    box.program('../home/.craft/bin/dotcraft', fake('dotcraftHub.mjs'), 0);
    box.write('home/.profile', 'echo welcome; export FROM_PROFILE=yes');
    const window = openWindow(box, box.workspace(), { settings: { env: { ...box.env, PROJECT_KEY: 'x' } } });
    await window.reaches('connected');
    const { FROM_PROFILE, PROJECT_KEY } = environmentOf(box.hubLock().pid);
    expect([hubVersion(window), FROM_PROFILE, PROJECT_KEY]).toEqual(['0.9.1', 'yes', undefined]);
  });

  test('a running Hub is preferred to both, and a setting pins what is launched', async () => {
    const box = sandbox();
    installDotcraft(box);
    await openWindow(box, box.workspace('a'), { settings: { kind: 'bundled' } }).reaches('connected');
    const second = openWindow(box, box.workspace('b'), { settings: { kind: 'dotcraft' } });
    await second.reaches('connected');
    expect([second.launches(), second.session.hub.status.implementation.name]).toEqual([0, 'dotcraft-hub']);
  });

  test.each([
    ['dotcraftNotFound', () => ({ kind: 'dotcraft' })],
    [
      'hubLaunchFailed',
      box => ({ dotcraftPath: box.write('broken', '#!/bin/sh\necho no runtime >&2; exit 9', { mode: 0o755 }) }),
    ],
  ])('%s is named, and nothing is retried', async (code, settings) => {
    const box = sandbox();
    const window = openWindow(box, box.workspace(), { settings: settings(box) });
    const { error } = await window.reaches('failed');
    await looksAgain(box);
    expect([error.code, window.launches() <= 1]).toEqual([code, true]);
    expect(error.message).toMatch(code === 'hubLaunchFailed' ? /code 9.*no runtime/ : /\.craft\/bin/);
  });

  test('a Hub that cannot manage AppServers is named, not replaced', async () => {
    const box = sandbox();
    await dotcraftHub(box, { capabilities: {} });
    expect((await openWindow(box, box.workspace()).reaches('failed')).error.code).toBe('hubIncapable');
  });

  test('eight windows reach one Hub that takes 5 s to boot (fault 6)', async () => {
    const box = sandbox();
    installDotcraft(box, 5000);
    const windows = Array.from({ length: 8 }, () => openWindow(box, box.workspace()));
    await Promise.all(windows.map(window => window.reaches('connected')));
    expect([
      new Set(windows.map(window => window.session.hub.status.pid)).size,
      windows.some(window => window.seen.includes('failed')),
    ]).toEqual([1, false]);
  });

  test('with no node on PATH it works, and the log lists where dotcraft was sought (fault 9)', async () => {
    const box = sandbox();
    const window = openWindow(box, box.workspace(), { settings: { env: { HOME: box.home, PATH: box.bin } } });
    await window.reaches('connected');
    expect(window.log[0]).toContain(`${box.bin}, ${box.home}/.craft/bin`);
  });
});

describe('bad locks', () => {
  test.each([
    ['empty', ''],
    ['half written', '{"pid": 12'],
    ['of a dead pid', '{"pid":4194305,"apiBaseUrl":"http://127.0.0.1:9","token":"t"}'],
  ])('one that is %s leads to a connection (fault 3)', async (_, content) => {
    const box = sandbox();
    box.write(box.hubLockPath, content);
    box.write(`${box.hubLockPath}.guard`, '');
    await openWindow(box, box.workspace()).reaches('connected');
    expect(fs.readdirSync(path.dirname(box.hubLockPath))).toEqual(['hub.lock']);
  });

  test("another program's pid is never signalled, and another server never sees the token (fault 4)", async () => {
    const box = sandbox();
    const stranger = spawn('sleep', ['600'], { env: box.env });
    const seen = [];
    const other = http.createServer(
      (request, response) => (
        seen.push(request.headers.authorization),
        response.end('{"pid":1,"apiBaseUrl":"http://127.0.0.1:1"}')
      ),
    );
    await once(other.listen(0, '127.0.0.1'), 'listening');
    box.defer(() => other.close());
    box.write(
      box.hubLockPath,
      JSON.stringify({ pid: stranger.pid, apiBaseUrl: `http://127.0.0.1:${other.address().port}`, token: 'private' }),
    );
    await openWindow(box, box.workspace()).reaches('connected');
    expect([isRunning(stranger.pid), [...new Set(seen)]]).toEqual([true, [undefined]]);
  });

  test('one that is held from elsewhere is kept, launches are bounded, and the message suggests why (fault 19)', async () => {
    const box = sandbox();
    const content = '{"pid":4194305,"apiBaseUrl":"http://127.0.0.1:9","token":"t"}';
    await once(
      spawn('flock', ['-s', box.write(box.hubLockPath, content), 'sh', '-c', 'echo held; sleep 600'], { env: box.env })
        .stdout,
      'data',
    );
    const window = openWindow(box, box.workspace());
    expect((await window.reaches('failed')).error).toMatchObject({
      code: 'hubLockHeld',
      message: expect.stringContaining('container'),
    });
    await looksAgain(box);
    expect([window.launches(), fs.readFileSync(box.hubLockPath, 'utf8')]).toEqual([1, content]);
  });
});

describe('folders', () => {
  test('an untrusted, a bare and the home folder start nothing; several trusted at once share one launch', async () => {
    const box = sandbox();
    box.folder('home/.craft');
    const untrusted = openWindow(box, box.workspace('a'), { trusted: false });
    const second = new FolderConnection({ ...untrusted.connection.options, folder: box.workspace('b') });
    box.defer(() => second.dispose());
    const states = [
      await untrusted.reaches('stopped'),
      await openWindow(box, box.folder('bare')).reaches('setup'),
      await openWindow(box, box.home).reaches('setup'),
    ];
    expect([states[0].cause, box.pids(), fs.readdirSync(box.folder('bare'))]).toEqual(['untrusted', [], []]);
    untrusted.trusted = true;
    await Promise.all([untrusted.connection.refresh(), second.refresh()]);
    await until(() => untrusted.connection.client && second.client);
    expect([untrusted.launches(), untrusted.seen.includes('failed')]).toEqual([1, false]);
  });

  test('a link and its target, with odd characters, are one runtime whose events reach both (faults 13, 14)', async () => {
    const box = sandbox();
    const folder = box.workspace('我的 项目 #1 ?a=b&c%20+');
    fs.symlinkSync(folder, path.join(box.root, 'link'));
    const windows = [openWindow(box, folder), openWindow(box, path.join(box.root, 'link'))];
    const [first, second] = await Promise.all(windows.map(window => window.reaches('connected')));
    expect(second.record.pid).toBe(first.record.pid);
    windows[1].seen.length = 0;
    await windows[0].connection.restart();
    await windows[1].reaches('connected', ({ record }) => record.pid !== first.record.pid);
    expect(windows[1].seen.filter(kind => !['starting', 'reconnecting', 'connected'].includes(kind))).toEqual([]);
    signal(box.workspaceLock(folder).pid, 'SIGKILL');
    await Promise.all(windows.map(window => window.reaches('exited')));
  });

  test("the first window's variables reach no AppServer, and proxies see nothing (faults 10, 16)", async () => {
    const box = sandbox();
    const proxied = [];
    const proxy = http.createServer().on('connection', socket => proxied.push(socket.destroy()));
    await once(proxy.listen(0, '127.0.0.1'), 'listening');
    box.defer(() => proxy.close());
    const HTTP_PROXY = `http://127.0.0.1:${proxy.address().port}`;
    const env = {
      HTTP_PROXY,
      http_proxy: HTTP_PROXY,
      NODE_USE_ENV_PROXY: '1',
      NODE_OPTIONS: '--no-deprecation',
      VSCODE_PID: '1',
      PROJECT_API_KEY: 'k',
    };
    const { hub, appServer } = await box.connect(box.workspace(), { env });
    for (const { pid } of [hub, appServer])
      expect(Object.keys(env).filter(name => name in environmentOf(pid))).toEqual(['HTTP_PROXY', 'http_proxy']);
    expect(proxied).toEqual([]);
  });
});

describe('recovery', () => {
  test('an AppServer that dies after each start waits for Restart each time (fault 21)', async () => {
    const box = sandbox();
    const { kinds } = await startHub(box);
    const window = openWindow(box, box.workspace('a', { behaviour: 'dieSoon' }));
    for (const starts of [1, 2]) {
      await window.reaches('exited');
      for (let look = 0; look < 5; look++) await window.connection.refresh();
      expect([window.connection.state.kind, kinds().filter(kind => kind === 'appserver.starting').length]).toEqual([
        'exited',
        starts,
      ]);
      await window.connection.restart();
    }
  });

  test('a failed start shows its exit code and stderr, and an unhealthy server waits and comes back (fault 11)', async () => {
    const box = sandbox();
    await startHub(box, { timing: { healthMs: 300 } });
    const window = openWindow(box, box.workspace('a', { behaviour: 'exit' }));
    expect((await window.reaches('exited')).record).toMatchObject({
      exitCode: 3,
      recentStderr: expect.stringContaining('bad config'),
    });
    fs.rmSync(path.join(box.root, 'a/behaviour'));
    await window.connection.restart();
    const { pid } = window.connection.state.record;
    signal(pid, 'SIGSTOP');
    await window.reaches('unhealthy');
    signal(pid, 'SIGCONT');
    expect((await window.reaches('connected')).record.pid).toBe(pid);
  });

  test('a crashed Hub is relaunched three times, and no more', async () => {
    const box = sandbox();
    const window = openWindow(box, box.workspace());
    for (let crash = 0, pid; crash < 4; crash++) {
      await window.reaches('connected', ({ record }) => record.pid !== pid);
      pid = window.connection.state.record.pid;
      signal(box.hubLock().pid, 'SIGKILL');
    }
    expect([(await window.reaches('failed')).error.code, window.launches()]).toEqual(['hubKeepsCrashing', 4]);
    await window.connection.restart();
    expect(window.connection.state.kind).toBe('connected');
  });

  test('a Hub that was shut down stays down, and a new one gets every folder but those stopped (fault 23)', async () => {
    const box = sandbox();
    const [kept, stopper, bystander] = ['a', 'b', 'b'].map(name => openWindow(box, box.workspace(name)));
    await Promise.all([kept, stopper, bystander].map(window => window.reaches('connected')));
    await until(() => box.hubs().length === 1);
    await stopper.connection.stop();
    await bystander.reaches('stopped');
    await box.cli(['shutdown']);
    await kept.reaches('stopped', ({ cause }) => cause === 'hub');
    await looksAgain(box);
    await until(() => box.pids().length === 0);
    // As DotCraft Desktop does when it finds a Hub that is not its own.
    const desktop = await dotcraftHub(box);
    await kept.reaches('connected');
    await Promise.all(
      [stopper, bystander].map(window => window.reaches('stopped', ({ cause }) => cause === 'runtime')),
    );
    expect([hubVersion(kept), [...desktop.servers.keys()]]).toEqual(['0.9.1', [box.workspace('a')]]);
    await stopper.connection.start();
    await bystander.reaches('connected');
  });

  test('everything frozen for longer than the health limit keeps its pids and raises no alarm (fault 17)', async () => {
    const box = sandbox();
    const { kinds } = await startHub(box, { timing: { healthMs: 500 } });
    const window = openWindow(box, box.workspace(), { timing: { pingMs: 500 } });
    const { record, client } = await window.reaches('connected');
    signal(record.pid, 'SIGSTOP');
    // The Hub and the window are in this process, so blocking it is their sleep.
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 3000);
    signal(record.pid, 'SIGCONT');
    await client.request('ping', {});
    await window.connection.refresh();
    expect([window.connection.state.record.pid, kinds().includes('appserver.unhealthy')]).toEqual([record.pid, false]);
  });
});

describe("beside DotCraft's Hub", () => {
  test('workspaceLocked names the folder and pid, and is not retried (fault 5)', async () => {
    const box = sandbox();
    const hub = await dotcraftHub(box);
    const folder = box.workspace();
    hub.intercept = (route, response) =>
      route.endsWith('ensure') &&
      response
        .writeHead(409)
        .end(`{"error":{"code":"workspaceLocked","message":"锁","details":{"workspacePath":"${folder}","pid":77}}}`);
    const window = openWindow(box, folder);
    expect((await window.reaches('failed')).error.details).toEqual({ workspacePath: folder, pid: 77 });
    for (let look = 0; look < 5; look++) await window.connection.refresh();
    expect([window.connection.state.kind, hub.count('/v1/appservers/ensure')]).toEqual(['failed', 1]);
  });

  test('empty error bodies are retried, a slow start is never abandoned, and a passing fault costs no link', async () => {
    const box = sandbox();
    const hub = await dotcraftHub(box);
    const folder = box.workspace();
    hub.intercept = (route, response) =>
      route.endsWith('ensure') && hub.count(route) < 3 && response.writeHead(500).end();
    const window = openWindow(box, folder);
    hub.beforeStart = async () => {
      for (let look = 0; look < 5; look++) await window.connection.refresh();
    };
    const { client } = await window.reaches('connected');
    hub.intercept = (route, response) => route.endsWith('by-workspace') && response.writeHead(500).end();
    await window.connection.refresh();
    expect([hub.count('/v1/appservers/ensure'), window.connection.client]).toEqual([3, client]);
  });

  test('unknown events and states are not fatal, and a chunk may end inside a character (fault 14)', async () => {
    const box = sandbox();
    const hub = await dotcraftHub(box);
    const folder = box.workspace('项目');
    const window = openWindow(box, folder);
    await window.reaches('connected');
    const [stream] = hub.streams;
    stream.write('event: odd\ndata: not json\n\ndata: {"kind":"satellite.up","data":7}\n\n');
    hub.servers.get(folder).record.state = 'hibernating';
    const bytes = Buffer.from(`data: ${JSON.stringify({ kind: 'appserver.hibernating', workspacePath: folder })}\n\n`);
    await Promise.all([once(window.session, 'event'), stream.write(bytes.subarray(0, bytes.indexOf('目') + 1))]);
    stream.write(bytes.subarray(bytes.indexOf('目') + 1));
    expect((await window.reaches('reconnecting')).reason).toBe('hibernating');
    hub.servers.get(folder).record.state = 'running';
    await window.reaches('connected');
  });

  test('a silent stream is replaced without a break, and what was missed is fetched (fault 17)', async () => {
    const box = sandbox();
    const hub = await dotcraftHub(box);
    const folder = box.workspace();
    const window = openWindow(box, folder, { timing: { silenceMs: 200 } });
    const { client } = await window.reaches('connected');
    await until(() => hub.count('/v1/events') > 3 && hub.streams.size === 1);
    expect([window.connection.client, window.seen.includes('reconnecting')]).toEqual([client, false]);
    hub.servers.get(folder).record.state = 'unhealthy';
    await window.reaches('unhealthy');
  });

  test('after a stalled probe, and after a return on a new port with a new token, it is back (fault 18)', async () => {
    const box = sandbox();
    const first = await dotcraftHub(box);
    const window = openWindow(box, box.workspace());
    await window.reaches('connected');
    const probes = first.count('/v1/status');
    first.intercept = route => route === '/v1/status' && first.count(route) === probes + 1;
    for (const stream of first.streams) stream.destroy();
    await until(() => first.count('/v1/events') === 2 && window.session.hub);
    fs.rmSync(box.hubLockPath);
    const second = await dotcraftHub(box);
    first.close();
    await window.reaches(
      'connected',
      () => window.session.hub?.client.baseUrl === second.apiBaseUrl && second.servers.size === 1,
    );
    expect([window.launches(), JSON.stringify(second.requests).includes(first.token)]).toEqual([0, false]);
  });
});

test('a remote link that silently drops bytes is replaced, and a refused token is not retried (fault 17)', async () => {
  const box = sandbox();
  const server = await startDotcraftAppServer('current', '/remote');
  box.defer(server.close);
  const relay = await startRelay(box, server.address);
  let { token } = server;
  const connection = new RemoteConnection({
    address: relay.url,
    token: async () => token,
    greeting,
    log: () => {},
    isTrusted: () => true,
    timing: { pingMs: 200, firstRetryMs: 20, maxRetryMs: 100 },
  });
  box.defer(() => connection.dispose());
  await connection.start();
  const first = connection.client;
  relay.silence();
  await until(() => connection.client && connection.client !== first);
  token = 'wrong';
  await connection.restart();
  expect([connection.state.error.code, box.pids()]).toEqual(['remoteRefused', []]);
});

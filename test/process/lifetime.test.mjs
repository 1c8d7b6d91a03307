import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { createInterface } from 'node:readline';
import { describe, expect, test } from 'vitest';
import { WebSocket } from 'ws';
import { dial, greeting, openWindow, sandbox, view } from '../support/fixtures.mjs';
import { isRunning, signal, until } from '../support/sandbox.mjs';
import { root, serverPath } from '../../scripts/project.mjs';

const mode = file => fs.statSync(file).mode & 0o777;

describe('the Hub as a process', () => {
  test(
    'twenty rounds of sixteen launches over a stale lock leave one Hub every time',
    { timeout: 600_000 },
    async () => {
      const box = sandbox();
      box.write(
        box.hubLockPath,
        JSON.stringify({ pid: 2 ** 22 + 1, apiBaseUrl: 'http://127.0.0.1:9', token: 'stale' }),
      );
      for (let round = 0; round < 20; round++) {
        const hubs = Array.from({ length: 16 }, () => box.spawn(['hub']));
        const living = () => hubs.filter(hub => hub.exitCode === null);
        await until(() => living().length <= 1);
        const { pid } = await until(() => box.hubCall('status'));
        expect([living().map(hub => hub.pid), box.hubLock().pid, hubs.filter(hub => hub.exitCode)]).toEqual([
          [pid],
          pid,
          [],
        ]);
        // Its lock is the next round's stale one.
        await Promise.all([once(living()[0], 'exit'), signal(pid, 'SIGKILL')]);
      }
    },
  );

  test('its locks are private and held, its log has no token, and it steps down when its lock is replaced', async () => {
    const box = sandbox();
    const folder = box.workspace();
    const { hub } = await box.connect(folder);
    const locks = [box.hubLockPath, path.join(folder, '.craft/appserver.lock')];
    expect([...locks, path.join(box.home, '.craft/dotcraft-hub')].map(mode)).toEqual([0o600, 0o600, 0o700]);
    for (const lock of locks) expect(() => execFileSync('flock', ['-xn', lock, 'true'])).toThrow();
    const log = fs.readFileSync(path.join(box.home, '.craft/dotcraft-hub/logs/hub.log'), 'utf8');
    expect([log.includes('appserver.running'), /[0-9a-f]{64}/.test(log)]).toEqual([true, false]);
    fs.rmSync(box.hubLockPath);
    box.write(box.hubLockPath, "another Hub's");
    await until(() => !isRunning(hub.pid));
    expect(fs.readFileSync(box.hubLockPath, 'utf8')).toBe("another Hub's");
  });

  test('a frozen AppServer does not outlive a killed Hub', async () => {
    const box = sandbox();
    const { hub, appServer } = await box.connect(box.workspace());
    signal(appServer.pid, 'SIGSTOP');
    signal(hub.pid, 'SIGKILL');
    await expect.poll(() => box.pids()).toEqual([]);
  });

  test('an AppServer stays for a client and for a turn, then ends as stopped, and so does the Hub', async () => {
    const box = sandbox();
    const [folder, unused] = [box.workspace('a'), box.workspace('b')];
    box.useFakeAgent();
    const hub = box.spawn(['hub', '--idle-seconds', '3']);
    await until(() => box.hubCall('status'));
    const viewer = await view(box, folder);
    // A server with no client measures the idle time for the other.
    const idleOut = async () => {
      await box.connect(unused);
      await until(async () => (await box.hubCall('appservers'))[1].state === 'stopped');
      return (await box.hubCall('appservers')).map(({ state, exitCode }) => [state, exitCode]);
    };
    expect(await idleOut()).toEqual([
      ['running', null],
      ['stopped', 0],
    ]);
    await viewer.start('wait go');
    viewer.client.close();
    expect((await idleOut())[0]).toEqual(['running', null]);
    box.write('a/go', '');
    expect(await once(hub, 'exit')).toEqual([0, null]);
    expect(fs.existsSync(box.hubLockPath)).toBe(false);
  });

  test('an update that deletes the extension leaves the turn, the Hub and new workspaces working (faults 7, 8)', async () => {
    const box = sandbox();
    const folder = box.workspace('a');
    box.useFakeAgent();
    const oldServer = box.write('extension-1/server.js', fs.readFileSync(serverPath));
    const old = openWindow(box, folder, { settings: { serverPath: oldServer, build: { version: '1', id: 'old' } } });
    await old.reaches('connected');
    const { pid } = box.hubLock();
    const viewer = await view(box, folder);
    await viewer.start('wait go ; say finished');
    fs.rmSync(path.dirname(oldServer), { recursive: true });
    await openWindow(box, box.workspace('b'), { settings: { build: { version: '2', id: 'new' } } }).reaches(
      'connected',
    );
    box.write('a/go', '');
    expect([(await viewer.ended()).status, box.hubs()]).toEqual(['completed', [pid]]);
  });
});

describe('the AppServer as a process', () => {
  test('serves stdio alone, answers bad JSON, and ends with its input', async () => {
    const box = sandbox();
    const folder = box.workspace();
    const server = box.spawn(['app-server'], { cwd: folder, stdio: 'pipe' });
    const replies = createInterface({ input: server.stdout })[Symbol.asyncIterator]();
    server.stdin.write(
      `{oops\n\n\uFEFF${JSON.stringify({ jsonrpc: '2.0', id: 0, method: 'initialize', params: greeting })}\r\n`,
    );
    expect(JSON.parse((await replies.next()).value)).toMatchObject({ id: null, error: { code: -32700 } });
    expect(JSON.parse((await replies.next()).value).result.capabilities).not.toHaveProperty('editorLink');
    expect(await box.cli(['app-server'], { cwd: folder })).toMatchObject({
      code: 1,
      stderr: expect.stringContaining(`pid ${server.pid}`),
    });
    server.stdin.end();
    expect([await once(server, 'exit'), fs.readdirSync(path.join(folder, '.craft'))]).toEqual([[0, null], []]);
  });

  test('guards both endpoints, and closes on a message past 4 MiB, which our client refuses first', async () => {
    const box = sandbox();
    const folder = box.workspace();
    box.spawn(['app-server', '--listen', 'ws://127.0.0.1:0', '--token', 'a+b/c'], { cwd: folder });
    const url = await until(() => box.workspaceLock(folder).endpoints.appServerWebSocket);
    const client = await until(() => dial(box, url));
    const refusal = async (address, options) =>
      (await once(new WebSocket(address, options), 'error'))[0].message.slice(-3);
    const bare = url.split('?')[0];
    expect(
      await Promise.all([
        refusal(bare),
        refusal(bare.replace(/ws$/, 'lsp?token=no')),
        refusal(url, { origin: 'https://example.com' }),
        refusal(url, { headers: { host: 'example.com' } }),
      ]),
    ).toEqual(['401', '401', '403', '403']);
    expect((await fetch(bare.replace(/^ws(.*)ws$/, 'http$1readyz'))).status).toBe(200);
    await expect(client.request('thread/rename', { threadId: 'x'.repeat(4 << 20), displayName: '' })).rejects.toThrow(
      '4 MiB',
    );
    expect(await client.request('ping', {})).toEqual({});
    const socket = new WebSocket(url).on('open', () => socket.send('x'.repeat((4 << 20) + 1)));
    expect((await once(socket, 'close'))[0]).toBe(1009);
  });
});

describe('the command', () => {
  test('sets up, connects, lists, stops and shuts down', async () => {
    const box = sandbox();
    const folder = box.folder('my project');
    execFileSync('git', ['init', '-q', folder], { env: box.env });
    expect(await box.cli(['connect', folder])).toMatchObject({ code: 1, stderr: expect.stringContaining('--init') });
    expect(box.pids()).toEqual([]);
    const { stdout } = await box.cli(['connect', '--init', '--json'], { cwd: folder });
    expect(JSON.parse(stdout)).toMatchObject({
      hub: { pid: box.hubLock().pid },
      appServer: { pid: box.workspaceLock(folder).pid, state: 'running' },
    });
    expect(stdout + (await box.cli(['list', '--json'])).stdout).not.toMatch(/token|[0-9a-f]{64}/);
    expect(execFileSync('git', ['status', '--short', '-uall'], { cwd: folder, env: box.env }).toString()).toBe(
      '?? .craft/.gitignore\n',
    );
    expect((await box.cli(['connect', box.home])).stderr).toContain('home folder');
    await box.cli(['stop', folder]);
    expect((await box.cli(['list'])).stdout).toMatch(/^stopped .*my project\n$/);
    await box.cli(['shutdown']);
    await until(() => box.pids().length === 0);
  });

  test.each([
    [[]],
    [['fly']],
    [['list', '--init']],
    [['connect', '--what']],
    [['app-server', '--listen', 'ws://0.0.0.0:1']],
    [['hub', '--idle-seconds', 'soon']],
  ])('refuses %j with its usage', async args => {
    expect(await sandbox().cli(args)).toMatchObject({ code: 2, stderr: expect.stringContaining('Usage:') });
  });

  test('works after an install from git', { timeout: 600_000 }, async () => {
    const box = sandbox();
    const target = box.folder('consumer', { 'package.json': '{}' });
    execFileSync('npm', ['install', '--no-audit', '--no-fund', '--prefer-offline', `git+file://${root}`], {
      cwd: target,
      stdio: 'pipe',
    });
    const { stdout } = await box.cli(['connect', box.folder('project'), '--init', '--json'], {
      server: path.join(target, 'node_modules/.bin/dotcraft-hub'),
    });
    expect(JSON.parse(stdout).appServer.state).toBe('running');
  });
});

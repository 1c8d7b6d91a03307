import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { openWindow, sandbox, staleHubLock, view } from '../../../support/fixtures.mjs';
import { isRunning, signal, until } from '../../../support/sandbox.mjs';
import { serverPath } from '../../../../scripts/project.mjs';

const mode = file => fs.statSync(file).mode & 0o777;

test('twenty rounds of sixteen launches over a stale lock leave one Hub every time', { timeout: 600_000 }, async () => {
  const box = sandbox();
  box.write(box.hubLockPath, await staleHubLock());
  for (let round = 0; round < 20; round++) {
    const hubs = Array.from({ length: 16 }, () => box.spawn(['hub']));
    const living = () => hubs.filter(hub => hub.exitCode === null);
    await until(() => living().length <= 1);
    const { pid } = await until(() => box.hubCall('status'));
    expect(living().map(hub => hub.pid)).toEqual([pid]);
    expect(box.hubLock().pid).toBe(pid);
    expect(hubs.filter(hub => hub.exitCode)).toEqual([]);
    // Its lock is the next round's stale one.
    await Promise.all([once(living()[0], 'exit'), signal(pid, 'SIGKILL')]);
  }
});

test('its locks are private and held, its log has no token, and it steps down when its lock is replaced', async () => {
  const box = sandbox();
  const folder = box.workspace();
  const { hub } = await box.connect(folder);
  const locks = [box.hubLockPath, path.join(folder, '.craft/appserver.lock')];
  for (const lock of locks) expect(mode(lock)).toBe(0o600);
  expect(mode(path.join(box.home, '.craft/dotcraft-hub'))).toBe(0o700);
  for (const lock of locks) expect(() => execFileSync('flock', ['-xn', lock, 'true'])).toThrow();
  const log = fs.readFileSync(path.join(box.home, '.craft/dotcraft-hub/logs/hub.log'), 'utf8');
  expect(log).toContain('appserver.running');
  expect(log).not.toMatch(/[0-9a-f]{64}/);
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
    return box.hubCall('appservers');
  };
  expect(await idleOut()).toMatchObject([{ state: 'running' }, { state: 'stopped', exitCode: 0 }]);
  await viewer.start('wait go');
  viewer.client.close();
  expect((await idleOut())[0].state).toBe('running');
  box.write('a/go', '');
  await once(hub, 'exit');
  expect(hub.exitCode).toBe(0);
  expect(fs.existsSync(box.hubLockPath)).toBe(false);
});

test('an update that deletes the extension leaves the turn, the Hub and new workspaces working', async () => {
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
  await openWindow(box, box.workspace('b'), { settings: { build: { version: '2', id: 'new' } } }).reaches('connected');
  box.write('a/go', '');
  expect((await viewer.ended()).status).toBe('completed');
  expect(box.hubs()).toEqual([pid]);
});

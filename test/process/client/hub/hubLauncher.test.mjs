import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { openWindow, sandbox, staleHubLock } from '../../../support/fixtures.mjs';
import { dotcraftHub, hubVersion, looksAgain } from '../../../support/hubDiscovery.mjs';
import { environmentOf, fake, isRunning } from '../../../support/sandbox.mjs';

const installDotcraft = (box, bootMs = 0) => box.program('dotcraft', fake('dotcraftHub.mjs'), bootMs);

describe('which Hub', () => {
  test('an installed dotcraft is preferred to the bundled one, and gets the login environment', async () => {
    const box = sandbox();
    box.program('../home/.craft/bin/dotcraft', fake('dotcraftHub.mjs'), 0);
    box.write('home/.profile', 'echo welcome; export FROM_PROFILE=yes');
    const window = openWindow(box, box.workspace(), { settings: { env: { ...box.env, PROJECT_KEY: 'x' } } });
    await window.reaches('connected');
    const { FROM_PROFILE, PROJECT_KEY } = environmentOf(box.hubLock().pid);
    expect(hubVersion(window)).toBe('0.9.1');
    expect(FROM_PROFILE).toBe('yes');
    expect(PROJECT_KEY).toBeUndefined();
  });

  test('a running Hub is preferred to both, and a setting pins what is launched', async () => {
    const box = sandbox();
    installDotcraft(box);
    await openWindow(box, box.workspace('a'), { settings: { kind: 'bundled' } }).reaches('connected');
    const second = openWindow(box, box.workspace('b'), { settings: { kind: 'dotcraft' } });
    await second.reaches('connected');
    expect(second.launches()).toBe(0);
    expect(second.session.hub.status.implementation.name).toBe('dotcraft-hub');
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
    expect(error.code).toBe(code);
    expect(window.launches()).toBeLessThanOrEqual(1);
    expect(error.message).toMatch(code === 'hubLaunchFailed' ? /code 9.*no runtime/ : /\.craft\/bin/);
  });

  test('a Hub that cannot manage AppServers is named, not replaced', async () => {
    const box = sandbox();
    await dotcraftHub(box, { capabilities: {} });
    expect((await openWindow(box, box.workspace()).reaches('failed')).error.code).toBe('hubIncapable');
  });

  test('eight windows reach one Hub that takes 5 s to boot', async () => {
    const box = sandbox();
    installDotcraft(box, 5000);
    const windows = Array.from({ length: 8 }, () => openWindow(box, box.workspace()));
    await Promise.all(windows.map(window => window.reaches('connected')));
    expect(new Set(windows.map(window => window.session.hub.status.pid)).size).toBe(1);
    expect(windows.flatMap(window => window.seen)).not.toContain('failed');
  });

  test('with no node on PATH it works, and the log lists where dotcraft was sought', async () => {
    const box = sandbox();
    const window = openWindow(box, box.workspace(), { settings: { env: { HOME: box.home, PATH: box.bin } } });
    await window.reaches('connected');
    expect(window.log[0]).toContain(`${box.bin}, ${box.home}/.craft/bin`);
  });
});

const stale = await staleHubLock();

describe('bad locks', () => {
  test.each([
    ['empty', ''],
    ['half written', '{"pid": 12'],
    ['of a dead pid', stale],
  ])('one that is %s leads to a connection', async (_, content) => {
    const box = sandbox();
    box.write(box.hubLockPath, content);
    box.write(`${box.hubLockPath}.guard`, '');
    await openWindow(box, box.workspace()).reaches('connected');
    expect(fs.readdirSync(path.dirname(box.hubLockPath))).toEqual(['hub.lock']);
  });

  test("another program's pid is never signalled, and another server never sees the token", async () => {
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
    expect(isRunning(stranger.pid)).toBe(true);
    expect([...new Set(seen)]).toEqual([undefined]);
  });

  test('one that is held from elsewhere is kept, launches are bounded, and the message suggests why', async () => {
    const box = sandbox();
    await once(
      spawn('flock', ['-s', box.write(box.hubLockPath, stale), 'sh', '-c', 'echo held; sleep 600'], { env: box.env })
        .stdout,
      'data',
    );
    const window = openWindow(box, box.workspace());
    expect((await window.reaches('failed')).error).toMatchObject({
      code: 'hubLockHeld',
      message: expect.stringContaining('container'),
    });
    await looksAgain(box);
    expect(window.launches()).toBe(1);
    expect(fs.readFileSync(box.hubLockPath, 'utf8')).toBe(stale);
  });
});

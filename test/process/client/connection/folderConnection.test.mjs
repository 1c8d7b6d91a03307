import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { FolderConnection } from '../../../../src/client/connection/folderConnection';
import { openWindow, sandbox, startHub } from '../../../support/fixtures.mjs';
import { dotcraftHub, hubVersion, looksAgain } from '../../../support/hubDiscovery.mjs';
import { environmentOf, signal, until } from '../../../support/sandbox.mjs';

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
    expect(states[0].cause).toBe('untrusted');
    expect(box.pids()).toEqual([]);
    expect(fs.readdirSync(box.folder('bare'))).toEqual([]);
    untrusted.trusted = true;
    await Promise.all([untrusted.connection.refresh(), second.refresh()]);
    await until(() => untrusted.connection.client && second.client);
    expect(untrusted.launches()).toBe(1);
    expect(untrusted.seen).not.toContain('failed');
  });

  test('a link and its target, with odd characters, are one runtime whose events reach both', async () => {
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

  test("the first window's variables reach no AppServer, and proxies see nothing", async () => {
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
  test('an AppServer that dies after each start waits for Restart each time', async () => {
    const box = sandbox();
    const { kinds } = await startHub(box);
    const window = openWindow(box, box.workspace('a', { behaviour: 'dieSoon' }));
    for (const starts of [1, 2]) {
      await window.reaches('exited');
      for (let look = 0; look < 5; look++) await window.connection.refresh();
      expect(window.connection.state.kind).toBe('exited');
      expect(kinds().filter(kind => kind === 'appserver.starting')).toHaveLength(starts);
      await window.connection.restart();
    }
  });

  test('a failed start shows its exit code and stderr, and an unhealthy server waits and comes back', async () => {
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
    expect((await window.reaches('failed')).error.code).toBe('hubKeepsCrashing');
    expect(window.launches()).toBe(4);
    await window.connection.restart();
    expect(window.connection.state.kind).toBe('connected');
  });

  test('a Hub that was shut down stays down, and a new one gets every folder but those stopped', async () => {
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
    expect(hubVersion(kept)).toBe('0.9.1');
    expect([...desktop.servers.keys()]).toEqual([box.workspace('a')]);
    await stopper.connection.start();
    await bystander.reaches('connected');
  });

  test('everything frozen for longer than the health limit keeps its pids and raises no alarm', async () => {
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
    expect(window.connection.state.record.pid).toBe(record.pid);
    expect(kinds()).not.toContain('appserver.unhealthy');
  });
});

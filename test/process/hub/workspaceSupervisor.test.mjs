import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { dial } from '../../support/fixtures.mjs';
import { hubWithClient } from '../../support/hubClient.mjs';
import { environmentOf, isRunning, signal, until } from '../../support/sandbox.mjs';

test('pass through all six states and raise all eight events', async () => {
  const { hub, client, workspace, ensure, stop, post, kinds, reaches } = await hubWithClient({
    timing: { healthMs: 300 },
  });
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

test('no descendant outlives a restart, a crash or the Hub', async () => {
  const { box, hub, workspace, ensure, restart } = await hubWithClient();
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

test('one that exits at once reports its code and the end of its stderr, without its token', async () => {
  const { client, workspace, ensure, log, events } = await hubWithClient();
  const folder = workspace('a', 'exit');
  await expect(ensure(folder)).rejects.toMatchObject({ code: 'appServerStartFailed', details: { exitCode: 3 } });
  const record = await client.inspect(folder);
  expect(record).toMatchObject({
    state: 'exited',
    exitCode: 3,
    recentStderr: expect.stringMatching(/bad config, while holding \*\*\*\n$/),
  });
  expect(record.recentStderr.length).toBeLessThanOrEqual(16 * 1024);
  expect(log.join()).toContain('bad config');
  expect(events.at(-1).data.exitCode).toBe(3);
});

test('one that hangs blocks no other workspace, and ends at the deadline', async () => {
  const { box, workspace, ensure, client } = await hubWithClient({ timing: { startDeadlineMs: 6000 } });
  const hanging = workspace('a', 'hang');
  const outcome = ensure(hanging).catch(error => error.code);
  await ensure(workspace('b'));
  expect((await client.inspect(hanging)).state).toBe('starting');
  expect(await outcome).toBe('appServerStartFailed');
  expect(box.appServers(hanging)).toEqual([]);
});

test('one that ignores shutdown is replaced once by two quick restarts', async () => {
  const { box, workspace, ensure, restart } = await hubWithClient();
  const [folder, other] = [workspace('a', 'deaf'), workspace('b')];
  const [before, untouched] = [await ensure(folder), await ensure(other)];
  const [first, second] = await Promise.all([restart(folder), restart(folder)]);
  expect(second.pid).toBe(first.pid);
  expect(isRunning(before.pid)).toBe(false);
  expect(box.appServers().sort()).toEqual([first.pid, untouched.pid].sort());
});

test('operations on one workspace keep their order, and it can be stopped after its folder has gone', async () => {
  const { workspace, ensure, stop, reaches } = await hubWithClient();
  const folder = workspace('a');
  const first = ensure(folder);
  await reaches(folder, 'starting');
  expect((await stop(folder)).state).toBe('stopped');
  expect((await first).state).toBe('running');
  const { pid } = await ensure(folder);
  fs.rmSync(folder, { recursive: true });
  expect((await stop(folder)).state).toBe('stopped');
  expect(isRunning(pid)).toBe(false);
});

test('runtime tools become variables, those that name nothing are dropped, and none is echoed', async () => {
  const { box, workspace, ensure } = await hubWithClient();
  const record = await ensure(workspace('a'), {
    runtimeTools: {
      modulesDir: box.bin,
      nodeBin: '/absent',
      nodeRunAsNode: true,
      builtInPluginRoots: `/absent:${box.bin}`,
    },
  });
  const env = environmentOf(record.pid);
  expect(env.DOTCRAFT_MODULES_DIR).toBe(box.bin);
  expect(env.DOTCRAFT_NODE_BIN).toBeUndefined();
  expect(env.DOTCRAFT_NODE_RUN_AS_NODE).toBe('1');
  expect(env.DOTCRAFT_BUILTIN_PLUGIN_ROOTS).toBe(box.bin);
  expect(JSON.stringify(record)).not.toContain(box.bin);
});

test('one started by hand is reused, locks others out while frozen, and is taken up again when it thaws', async () => {
  const { box, workspace, ensure, stop, events } = await hubWithClient({ timing: { healthMs: 300 } });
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
  const { box, workspace, ensure } = await hubWithClient();
  const original = await ensure(workspace('a'));
  fs.cpSync(original.workspacePath, path.join(box.root, 'copy'), { recursive: true });
  const copy = await ensure(path.join(box.root, 'copy'));
  expect(copy.startedByHub).toBe(true);
  expect(copy.pid).not.toBe(original.pid);
});

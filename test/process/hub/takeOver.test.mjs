import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { hubLogPath } from '../../../src/system/fs/paths';
import { endFrozenHub, findFrozenHub } from '../../../src/client/hub/frozenHub';
import { Project } from '../../support/cliProject.mjs';
import { openWindow, sandbox, view } from '../../support/fixtures.mjs';
import { hookGate } from '../../support/hooks.mjs';
import { asAnotherBuild } from '../../support/anotherBuild.mjs';
import { fake, isRunning, signal, until } from '../../support/sandbox.mjs';
import { gate, startModel, useGemini } from '../../support/scriptedModel.mjs';
import { serverPath } from '../../../scripts/project.mjs';

async function killHub(box) {
  const { pid } = box.hubLock();
  signal(pid, 'SIGKILL');
  await until(() => !isRunning(pid));
}

/** A turn that runs until `finish` is called. */
async function working(script = 'say begun') {
  const box = sandbox();
  box.useFakeAgent();
  const project = new Project(box);
  const viewer = await view(box, project.root);
  const { pid } = box.workspaceLock(project.root);
  const go = path.join(box.root, 'go');
  await viewer.start(`${script} ; say begun ; wait ${go} ; say finished`);
  await viewer.shows('agent: begun');
  const finish = async () => (box.write(go, ''), (await viewer.ended()).status);
  return { box, project, viewer, finish, folder: project.root, pid };
}

const watchdogsHaveLooked = box => until(() => box.pids(/ reap /).length <= box.pids(/agent\.mjs/).length);
const timesOutlived = box => fs.readFileSync(hubLogPath(box.home), 'utf8').split('Its Hub has gone').length - 1;
const recordOf = async box => (await box.hubCall('appservers'))[0];

describe('when the Hub dies', () => {
  test("twenty times in a real agent's turn, the turn ends normally and its client misses nothing", async () => {
    const box = sandbox();
    const model = await startModel(box);
    useGemini(box, model);
    const gates = Array.from({ length: 20 }, gate);
    model.on('Count', gates.flatMap((step, index) => [`${index}, `, step]).concat('done.'));
    const folder = box.workspace();
    const viewer = await view(box, folder);
    const { pid } = box.workspaceLock(folder);
    await viewer.start('Count');
    for (const step of gates) {
      await step.reached;
      await killHub(box);
      // A server that notices only once its turn has ended has no work, and ends with its Hub.
      if (step === gates.at(-1)) await until(() => timesOutlived(box) === gates.length);
      step.open();
      if (step === gates.at(-1)) break;
      expect((await box.connect(folder)).appServer).toMatchObject({ pid, startedByHub: true });
    }
    expect((await viewer.ended()).status).toBe('completed');
    expect(viewer.lines.at(-1)).toBe(`agent: ${[...gates.keys()].join(', ')}, done.`);
    const { hub } = await box.connect(folder);
    expect(box.programs(/ hub( |$)/)).toEqual([hub.pid]);
    expect(box.appServers()).toEqual([pid]);
    // The AppServer's and the agent's.
    await expect.poll(() => box.pids(/ reap /)).toHaveLength(2);
    await box.cli(['shutdown']);
    await expect.poll(() => box.pids()).toEqual([]);
  }, 240_000);

  test('a window keeps its link, and the next Hub takes over unasked and can restart the server', async () => {
    const { box, folder, pid } = await working('descend');
    const window = openWindow(box, folder);
    await window.reaches('connected');
    const seen = window.seen.length;
    await killHub(box);
    await expect.poll(() => recordOf(box).catch(() => {})).toMatchObject({ pid, state: 'running', startedByHub: true });
    expect(window.seen.slice(seen).filter(kind => kind !== 'connected')).toEqual([]);
    await window.connection.restart();
    expect(isRunning(pid)).toBe(false);
    expect(box.pids(/sleep 600/)).toEqual([]);
  });

  test('with no Hub at all a request can be answered, and shutdown still stops everything', async () => {
    const { box, project, viewer } = await working();
    await project.json('run', 'run deploy', '--detach');
    await killHub(box);
    await watchdogsHaveLooked(box);
    expect((await project.cli('allow', (await project.waiting()).id)).code).toBe(0);
    await until(() => project.read('ran.log'));
    expect(viewer.client.closed).toBe(false);
    await box.cli(['shutdown']);
    await expect.poll(() => box.pids()).toEqual([]);
  });

  test('a server that is only slow just then keeps its work', async () => {
    const { box, pid, finish } = await working();
    signal(pid, 'SIGSTOP');
    await killHub(box);
    await watchdogsHaveLooked(box);
    signal(pid, 'SIGCONT');
    expect(await finish()).toBe('completed');
  });

  test('the next Hub tells a crash of the server that it took over from a stop, and ends its tree', async () => {
    const { box, folder, pid } = await working('descend');
    await killHub(box);
    await box.connect(folder);
    signal(pid, 'SIGKILL');
    await expect.poll(() => recordOf(box)).toMatchObject({ state: 'exited' });
    expect(box.pids(/sleep 600|agent\.mjs/)).toEqual([]);
  });

  test('folders that ran with no window, or were stopped, stay listed in a true state', async () => {
    const { box, folder } = await working();
    const [idle, stopped] = ['idle', 'stopped'].map(name => box.workspace(name));
    for (const other of [idle, stopped]) await box.connect(other);
    await box.cli(['stop', stopped]);
    await killHub(box);
    await until(() => box.appServers().length === 1);
    const listed = JSON.parse((await box.cli(['list', '--json'])).stdout);
    expect(Object.fromEntries(listed.map(({ workspacePath, state }) => [workspacePath, state]))).toEqual({
      [folder]: 'running',
      [idle]: 'stopped',
      [stopped]: 'stopped',
    });
  });
});

test('an update lets the turn end, and then moves its server to the new build', async () => {
  const { box, folder, pid, finish } = await working();
  const idle = (await box.connect(box.workspace('idle'))).appServer;
  const next = box.write('next/server.js', asAnotherBuild(fs.readFileSync(serverPath, 'utf8')));
  const window = openWindow(box, folder, { settings: { serverPath: next, build: { version: '9', id: 'next' } } });
  await window.reaches('connected');
  await window.session.restart('handOver');
  expect(isRunning(idle.pid)).toBe(false);
  await expect.poll(() => box.hubCall('appservers')).toContainEqual(expect.objectContaining({ pid, state: 'running' }));
  expect(await finish()).toBe('completed');
  await window.reaches('connected', ({ record }) => record.pid !== pid);
  expect(box.workspaceLock(folder).handover.build).toBe((await box.hubCall('status')).implementation.build);
  expect(window.seen).not.toContain('exited');
});

test('an update does not wait for a scheduled message, and keeps it', async () => {
  const box = sandbox();
  box.useFakeAgent();
  const project = new Project(box);
  await project.cli('run', '--at', '1d', 'say Tomorrow');
  const [{ sendAt }] = await project.json('threads');
  const { pid } = box.workspaceLock(project.root);
  const next = box.write('next/server.js', asAnotherBuild(fs.readFileSync(serverPath, 'utf8')));
  const window = openWindow(box, project.root, { settings: { serverPath: next, build: { version: '9', id: 'next' } } });
  await window.reaches('connected');
  await window.session.restart('handOver');
  await window.reaches('connected', ({ record }) => record.pid !== pid);
  expect(Date.parse(sendAt)).toBeGreaterThan(Date.now() + 23 * 3_600_000);
  expect(await project.json('threads')).toMatchObject([{ sendAt }]);
});

test('an update lets a merge end', async () => {
  const box = sandbox();
  box.useFakeAgent();
  box.write(path.join(box.home, '.gitconfig'), '[user]\nname = User\nemail = user@example.invalid\n');
  const project = new Project(box, { a: '' }).commitAll();
  const { threadId } = await project.json('run', '--worktree', 'sh touch added');
  const slow = hookGate(box);
  box.write(path.join(project.root, '.git/hooks/pre-commit'), `#!/bin/sh\n${slow.script}\n`, { mode: 0o755 });
  const { pid } = box.workspaceLock(project.root);
  const merging = project.cli('merge', threadId, '--commit');
  await slow.reached();
  const next = box.write('next/server.js', asAnotherBuild(fs.readFileSync(serverPath, 'utf8')));
  const window = openWindow(box, project.root, { settings: { serverPath: next, build: { version: '9', id: 'next' } } });
  await window.reaches('connected');
  await window.session.restart('handOver');
  await expect.poll(() => box.hubCall('appservers')).toContainEqual(expect.objectContaining({ pid, state: 'running' }));
  slow.open();
  expect((await merging).stdout).toContain('Merged into main');
  await window.reaches('connected', ({ record }) => record.pid !== pid);
});

describe('a frozen Hub', () => {
  test('that is ours can be ended, and its turn goes on', async () => {
    const { box, folder, finish } = await working();
    const { pid } = box.hubLock();
    const settings = { home: box.home, serverPath };
    expect(await findFrozenHub(settings)).toBeUndefined();
    signal(pid, 'SIGSTOP');
    expect(await findFrozenHub(settings)).toEqual({ pid, isOurs: true });
    await endFrozenHub(settings, pid);
    expect((await box.connect(folder)).hub.pid).not.toBe(pid);
    expect(await finish()).toBe('completed');
  });

  test("that is another's is named, and never signalled", async () => {
    const box = sandbox();
    box.program('dotcraft', fake('dotcraftHub.mjs'));
    const { hub } = await box.connect(box.workspace());
    const settings = { home: box.home, serverPath };
    signal(hub.pid, 'SIGSTOP');
    expect(await findFrozenHub(settings)).toEqual({ pid: hub.pid, isOurs: false });
    await endFrozenHub(settings, hub.pid);
    expect(isRunning(hub.pid)).toBe(true);
  });
});

test('a Hub that runs out of file descriptors refuses the start with the cause, and keeps its servers', async () => {
  const { box, finish } = await working();
  const { pid } = box.hubLock();
  const workspacePath = box.workspace('second');
  const open = new Set(fs.readdirSync(`/proc/${pid}/fd`).map(Number));
  const free = Array.from({ length: 200 }, (_, fd) => fd).filter(fd => !open.has(fd));
  // Enough for the request and a port, but not for a child's pipes.
  execFileSync('prlimit', [`--pid=${pid}`, `--nofile=${free[3]}:`]);
  expect((await box.hubCall('appservers/ensure', { workspacePath })).error).toMatchObject({
    code: 'appServerStartFailed',
    message: expect.stringContaining('EMFILE'),
  });
  execFileSync('prlimit', [`--pid=${pid}`, '--nofile=1024:']);
  expect(await box.hubCall('appservers/ensure', { workspacePath })).toMatchObject({ state: 'running' });
  expect(await finish()).toBe('completed');
});

test('a server whose lock the agent cleans away takes it again, out of sight of git', async () => {
  const { box, project, pid, finish } = await working('sh git init -q && git clean -qfdx');
  await until(() => box.workspaceLock(project.root).pid === pid);
  expect(project.git('status', '--short', '-uall')).toBe('');
  expect(await finish()).toBe('completed');
});

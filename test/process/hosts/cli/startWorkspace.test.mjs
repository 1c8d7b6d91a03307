import fs from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { startAhead } from '../../../../src/client/hub/headStart';
import { AppServerClient } from '../../../../src/client/connection/appServerClient';
import { hubLogPath, ownPath } from '../../../../src/system/fs/paths';
import { connectPrivately } from '../../../../src/system/privateSocket';
import { Project } from '../../../support/cliProject.mjs';
import { greeting, sandbox, startHub } from '../../../support/fixtures.mjs';
import { environmentOf, fake, isRunning, readProc, signal, until } from '../../../support/sandbox.mjs';
import { serverPath } from '../../../../scripts/project.mjs';

function newProject(box = sandbox()) {
  box.useFakeAgent();
  const project = new Project(box);
  return { box, project, lock: () => box.workspaceLock(project.root) };
}

const parentOf = pid => Number(/^PPid:\s+(\d+)/m.exec(readProc(pid, 'status'))[1]);

describe('from nothing running', () => {
  test('the AppServer starts beside the Hub, which can then restart and stop it', async () => {
    const { box, project, lock } = newProject();
    const ran = await box.cli(['run', 'say hello'], { cwd: project.root, env: { PROJECT_KEY: 'x' } });
    expect(ran).toMatchObject({ code: 0, stdout: 'hello\n' });
    const { pid } = lock();
    expect(parentOf(pid)).not.toBe(box.hubLock().pid);
    expect(environmentOf(pid).PROJECT_KEY).toBeUndefined();
    expect(await box.hubCall('appservers')).toMatchObject([{ pid, state: 'running', startedByHub: true }]);
    expect(fs.readFileSync(hubLogPath(box.home), 'utf8')).toContain('[project] Started fake');
    const restarted = await box.hubCall('appservers/restart', { workspacePath: project.root });
    expect([restarted.state, isRunning(pid)]).toEqual(['running', false]);
    await project.cli('shutdown');
    await until(() => box.pids().length === 0);
    expect(fs.readdirSync(ownPath(box.home, 'sockets'))).toEqual([]);
  });

  test('eight commands at once give one Hub and one AppServer', async () => {
    const { box, project, lock } = newProject();
    const results = await Promise.all(Array.from({ length: 8 }, (_, index) => project.cli('run', `say ${index}`)));
    expect(results.map(({ stdout, code }) => [stdout, code])).toEqual(results.map((_, index) => [`${index}\n`, 0]));
    await until(() => box.hubs().length === 1);
    expect(box.appServers()).toEqual([lock().pid]);
    expect(await box.hubCall('appservers')).toMatchObject([{ pid: lock().pid, state: 'running', startedByHub: true }]);
  });

  test("a Hub whose own AppServer loses to a command's takes the winner over", async () => {
    const { box, project } = newProject();
    const settings = { home: box.home, env: box.env, serverPath, build: { version: '0', id: 'test' } };
    let winner;
    // A Hub asks for a port once it has found the lock free.
    const freePort = async () => {
      if (!winner) await startAhead(settings, project.root, false);
      winner ??= box.workspaceLock(project.root).pid;
      return 0;
    };
    await startHub(box, { freePort });
    const record = await box.hubCall('appservers/ensure', { workspacePath: project.root });
    expect(record).toMatchObject({ pid: winner, state: 'running', startedByHub: true });
  });

  test("nothing of ours starts where DotCraft's Hub is installed", async () => {
    const { box, project } = newProject();
    box.program('dotcraft', fake('dotcraftHub.mjs'), 0);
    await project.cli('threads');
    expect((await box.hubCall('status')).hubVersion).toBe('0.9.1');
    expect(fs.readdirSync(ownPath(box.home, 'server')).filter(name => name.endsWith('.cjs'))).toEqual([]);
  });

  test('an AppServer that cannot start is explained by the Hub', async () => {
    const { box, project } = newProject();
    fs.rmSync(path.join(project.root, '.craft/.gitignore'));
    fs.mkdirSync(path.join(project.root, '.craft/.gitignore'));
    const { code, stderr } = await project.cli('threads');
    expect([code, box.appServers()]).toEqual([1, []]);
    expect(stderr).toMatch(/did not start.*EISDIR/s);
  });
});

describe('the private socket', () => {
  test("a command that takes it loads none of Node's web modules", async () => {
    const { box, project } = newProject();
    await project.cli('run', 'say first');
    const report = box.write('report.cjs', `process.on('exit', () => console.error(process.moduleLoadList.join()));`);
    const options = { cwd: project.root, env: { NODE_OPTIONS: `--require ${report}` } };
    const { stdout, stderr } = await box.cli(['run', '--continue', 'say second'], options);
    expect(stdout).toBe('second\n');
    expect(stderr).toContain('NativeModule net,');
    expect(stderr).not.toMatch(/NativeModule (https?|tls|crypto|zlib)\b/);
    expect(fs.statSync(ownPath(box.home, 'sockets')).mode & 0o777).toBe(0o700);
  });

  test('without it a command takes the WebSocket', async () => {
    const { box, project, lock } = newProject();
    await project.cli('run', 'say first');
    const { pid } = lock();
    fs.rmSync(ownPath(box.home, 'sockets'), { recursive: true });
    expect((await project.cli('run', 'say second')).stdout).toBe('second\n');
    expect(lock().pid).toBe(pid);
  });

  test('a lock cannot name one outside its folder', async () => {
    const box = sandbox();
    box.folder('home/.craft/dotcraft-hub/sockets');
    const other = net.createServer().listen(ownPath(box.home, '1-a'));
    box.defer(() => other.close());
    expect(await connectPrivately(box.home, '../1-a')).toBeUndefined();
  });

  test('a link over it ends when the AppServer is frozen', async () => {
    const { box, project, lock } = newProject();
    await box.connect(project.root);
    const socket = await connectPrivately(box.home, lock().socket);
    const client = await AppServerClient.over(socket, greeting, { pingMs: 50, timeoutMs: 60_000 });
    signal(lock().pid, 'SIGSTOP');
    await until(() => client.closed);
    expect(socket.destroyed).toBe(true);
  });
});

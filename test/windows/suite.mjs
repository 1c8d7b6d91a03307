// Runs on Windows' Node, under Wine or on Windows itself. Vitest cannot, since its native parts are this system's.
import assert from 'node:assert/strict';
import { execSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { ignoresCase } from '../../src/system/fs/letterCase';
import { commandPath, installCommand } from '../../src/system/install/installedCommand';
import { Project } from '../support/cliProject.mjs';
import { npmShim } from '../support/npmShim.mjs';
import { fake, isRunning, Sandbox, signal, until } from '../support/sandbox.mjs';
import { rename, rewrite } from './rewrite.mjs';
import { serverPath } from '../../scripts/project.mjs';

const EXCLUSIVE = 0x10000000;
/** A tree on Windows is known by sightings, which come a second apart and raise no event. */
const SIGHTED_AFTER_MS = 4000;

/** The agent comes by npm's shim, and the workspace offers a useless twin of every program that the product runs. */
function scenario(title, run, agentEnv) {
  test(title, { timeout: 120_000 }, async () => {
    const box = new Sandbox();
    const project = new Project(box, {}, 'my 项目');
    const useless = fs.readFileSync(path.join(process.env.SystemRoot, 'System32', 'hostname.exe'));
    const planted = path.join(box.root, 'planted-program-ran');
    for (const name of ['node', 'git', 'taskkill', 'cscript', 'powershell', 'cmd', 'chcp']) {
      project.write(`${name}.exe`, useless);
      project.write(`${name}.cmd`, `@echo ${name} >"${planted}"`);
    }
    box.write('bin/my agent/cli.mjs', fs.readFileSync(fake('agent.mjs')));
    box.write('bin/agent.cmd', npmShim('my agent\\cli.mjs'));
    box.useAgents({ fake: { command: 'agent', env: { FAKE_DESCENDANT: fake('descendant.mjs'), ...agentEnv } } });
    try {
      await run(project, box);
      assert.equal(fs.existsSync(planted), false);
    } finally {
      await box.dispose();
    }
  });
}

const haveEnded = pids => until(() => !pids.some(isRunning));

/** The pids of the agent, a detached child of its, and one that it started through a shell. */
async function descend(project, then = 'wait') {
  const { threadId, text } = await project.json('run', 'report');
  await project.json('run', `descend ; say on ; ${then}`, '--thread', threadId, '--detach');
  const pids = await until(() =>
    project
      .read('descendants')
      .match(/^(\d+)\n(\d+)\n/)
      ?.slice(1)
      .map(Number),
  );
  assert.ok(pids.every(isRunning));
  return [JSON.parse(text).pid, ...pids];
}

scenario(
  'a folder has one AppServer however it is spelled, and nothing is left after shutdown',
  async (project, box) => {
    const spellings = [project.root, project.root.toLowerCase(), project.root.toUpperCase().replaceAll('\\', '/')];
    const [first, ...others] = await Promise.all(spellings.map(folder => box.connect(folder)));
    for (const other of others) assert.equal(other.appServer.pid, first.appServer.pid);
    await box.cli(['shutdown']);
    await haveEnded([first.hub.pid, first.appServer.pid]);
    assert.deepEqual(fs.readdirSync(path.join(project.root, '.craft')), ['.gitignore']);
  },
);

scenario('a turn runs, waits in the inbox and is allowed', async project => {
  const { threadId } = await project.json('run', 'run 构建 it ; say over', '--detach');
  await project.cli('allow', (await project.waiting()).id);
  assert.equal((await project.cli('attach', threadId)).stdout, 'over\n');
  assert.equal(project.read('ran.log'), '构建 it\n');
});

scenario("the workspace's git is not taken for one", async project => {
  const { threadId } = await project.json('run', 'fill made 3');
  assert.equal(project.read('made'), 'bbb');
  assert.match((await project.cli('undo', threadId)).stderr, /git program, which was not found/);
});

scenario("allow refuses within an agent's processes that have dropped their variables", async project => {
  await project.json('run', 'run deploy', '--detach');
  const { id } = await project.waiting();
  project.write(
    'allow.cjs',
    `const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !name.startsWith('DOTCRAFT')));
    const { stderr } = require('child_process').spawnSync(process.execPath, ${JSON.stringify([serverPath, 'allow', id])}, { env });
    require('fs').writeFileSync('refusal', stderr);`,
  );
  await project.json('run', `sh "${process.execPath}" allow.cjs`);
  assert.match(project.read('refusal'), /for its user to give/);
});

scenario("a stop ends the agent's descendants, and frees the folder", async project => {
  const pids = await descend(project);
  await project.cli('stop');
  await haveEnded(pids);
  await until(() => (fs.renameSync(project.root, `${project.root}2`), true));
});

scenario(
  'a stop does not wait for an agent that ignores it',
  async project => {
    const pids = await descend(project, 'ignoreCancel');
    assert.equal((await project.cli('stop')).code, 0);
    await haveEnded(pids);
  },
  { FAKE_STUBBORN: '1' },
);

scenario('descendants end when their agent exits first', async project => {
  const pids = await descend(project, 'wait go ; crash');
  await sleep(SIGHTED_AFTER_MS);
  project.write('go');
  await haveEnded(pids);
});

scenario(
  'the agent and its descendants end when their AppServer is killed',
  async (project, box) => {
    const pids = await descend(project);
    await sleep(SIGHTED_AFTER_MS);
    signal(box.workspaceLock(project.root).pid, 'SIGKILL');
    await haveEnded(pids);
  },
  { FAKE_STUBBORN: '1' },
);

scenario('a turn outlives its Hub, an idle AppServer does not, and the next Hub takes over', async (project, box) => {
  const idle = (await box.connect(box.workspace('idle'))).appServer;
  const { threadId } = await project.json('run', 'wait go ; say over', '--detach');
  const { pid } = box.workspaceLock(project.root);
  signal(box.hubLock().pid, 'SIGKILL');
  await haveEnded([idle.pid]);
  const { appServer } = await box.connect(project.root);
  assert.equal(appServer.pid, pid);
  assert.equal(appServer.startedByHub, true);
  project.write('go');
  assert.equal((await project.cli('attach', threadId)).stdout, 'over\n');
  await project.cli('stop');
  assert.equal(isRunning(pid), false);
});

scenario('the installed command runs from within a workspace', async (project, box) => {
  const env = { ...box.env, LOCALAPPDATA: box.folder('local data') };
  installCommand({ home: box.home, env, serverPath, build: { version: '1', id: 'a' } });
  const output = execSync(`"${commandPath(box.home, env)}" run "say a b"`, { cwd: project.root, env });
  assert.equal(output.toString(), 'a b\n');
});

scenario("undo's writes reach a file whatever the case of its name", async project => {
  project.write('Src/设计 a.txt', 'old');
  assert.equal(ignoresCase(project.root), true);
  await rewrite(project, ['src/设计 A.TXT']);
  assert.equal(project.read('Src/设计 a.txt'), 'new');
  assert.equal(fs.readdirSync(path.join(project.root, 'Src')).length, 1);
});

scenario('undo gives a name its old case back', async project => {
  project.write('src/README', 'old');
  await rename(project, 'src/README', 'src/readme');
  assert.deepEqual(fs.readdirSync(path.join(project.root, 'src')), ['readme']);
  assert.equal(project.read('src/readme'), 'old');
});

scenario("undo's writes are taken back when a later file is held open", async project => {
  const [, held] = ['free', 'held'].map(file => project.write(file, 'old'));
  const holder = fs.openSync(held, fs.constants.O_RDWR | EXCLUSIVE);
  await assert
    .rejects(rewrite(project, ['free', 'held']), /No file was changed: held .*in use/)
    .finally(() => fs.closeSync(holder));
  assert.equal(project.read('free'), 'old');
});

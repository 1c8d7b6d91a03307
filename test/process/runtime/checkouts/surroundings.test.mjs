import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { Project } from '../../../support/cliProject.mjs';
import { sandbox } from '../../../support/fixtures.mjs';
import { until } from '../../../support/sandbox.mjs';

function setUp(files = {}) {
  const box = sandbox();
  box.useFakeAgent();
  box.write('home/.gitconfig', '[user]\nname = User\nemail = user@example.invalid\n');
  const project = new Project(box, { a: 'old\n', ...files }).commitAll();
  const log = path.join(box.root, 'log');
  return {
    box,
    project,
    log,
    logged: () => (fs.existsSync(log) ? fs.readFileSync(log, 'utf8').trim().split('\n') : []),
    allow: cwd => execFileSync('direnv', ['allow'], { cwd, env: box.env }),
  };
}

const reportOf = async (project, ...args) => JSON.parse((await project.json('run', 'report', ...args)).text);

test("a worktree's set-up, agent and check share a port that is its alone, also after a restart", async () => {
  const { box, project, log, logged } = setUp();
  await project.cli('setup', `echo setup $PORT >>${log}`);
  await project.cli('check', `echo check $PORT >>${log}`);
  const { threadId } = await project.json('run', '--worktree', `sh echo agent $PORT >>${log} && echo new >a`);
  const port = logged()[0].split(' ')[1];
  expect(logged()).toEqual([`setup ${port}`, `agent ${port}`, `check ${port}`]);

  await project.cli('stop');
  expect((await reportOf(project, '--thread', threadId)).env.PORT).toBe(port);
  expect((await reportOf(project)).env.PORT).toBeUndefined();
  const elsewhere = await reportOf(new Project(box, { b: '' }, 'other').commitAll(), '--worktree');

  project.write('b');
  project.git('add', 'b');
  project.git('commit', '-qm', 'Move on');
  expect(await project.cli('merge', threadId, '--commit')).toMatchObject({ code: 0 });
  const ofLanding = logged().at(-1).split(' ')[1];
  expect(logged().slice(3)).toEqual([`setup ${ofLanding}`, `check ${ofLanding}`]);
  expect(new Set([port, elsewhere.env.PORT, ofLanding].map(first => first / 10)).size).toBe(3);
  expect(ofLanding).toMatch(/^2\d{3}0$/);
});

test("a folder's checks take turns, until the user lets them run together", async () => {
  const { box, project, log, logged } = setUp();
  const start = async () => (await project.json('run', '--worktree', 'say hi')).threadId;
  const [first, second] = [await start(), await start()];
  const gate = path.join(box.root, 'gate');
  await project.cli('check', `echo begins >>${log}; until [ -e ${gate} ]; do sleep 0.02; done; echo ends >>${log}`);

  const running = project.cli('check', '--run', first);
  await until(() => logged().length === 1);
  const waiting = box.spawn(['check', '--run', second], { cwd: project.root, stdio: ['ignore', 'ignore', 'pipe'] });
  let said = '';
  waiting.stderr.on('data', text => (said += text));
  await until(() => said.includes('runs first'));
  box.write(gate, '');
  await Promise.all([running, until(() => waiting.exitCode === 0)]);
  expect(logged()).toEqual(['begins', 'ends', 'begins', 'ends']);

  for (const file of [gate, log]) fs.rmSync(file);
  expect(await project.cli('check', '--parallel', 'yes')).toMatchObject({
    stderr: expect.stringContaining('on or off'),
  });
  expect(await project.json('check', '--parallel', 'on')).toMatchObject({ parallel: true });
  const both = [first, second].map(id => project.cli('check', '--run', id));
  await expect.poll(logged).toEqual(['begins', 'begins']);
  box.write(gate, '');
  expect(await Promise.all(both)).toMatchObject([{ code: 0 }, { code: 0 }]);
});

const ENVRC = 'export DATA=$PWD/data NEAR=$PWD-data URL=localhost:${PORT:-3000} PORT=3000\nPATH_add bin\n';

test('an .envrc counts once direnv allows it, and until then the user is told', async () => {
  const { project, log, logged, allow } = setUp({ '.envrc': ENVRC });
  await project.cli('check', `echo "check $DATA" >>${log}`);
  const before = await project.cli('run', 'report', '--json');
  const { threadId, text } = JSON.parse(before.stdout);
  const notice = `The variables of ${project.root}/.envrc are missing`;
  expect(before.stderr).toContain(notice);
  expect(JSON.parse(text).env.DATA).toBeUndefined();
  expect((await project.cli('check', '--run', threadId)).stderr).toContain(notice);

  allow(project.root);
  const after = await reportOf(project, '--continue');
  expect(after.env).toMatchObject({ DATA: `${project.root}/data`, PORT: '3000' });
  expect((await reportOf(project, '--continue')).pid).toBe(after.pid);
  await project.cli('check', '--run', threadId);
  expect(logged().at(-1)).toBe(`check ${project.root}/data`);

  project.write('.envrc', 'export DATA=changed\n');
  const changed = await project.cli('run', 'report', '--continue');
  expect(changed.stderr).toContain(notice);
  expect(JSON.parse(changed.stdout).env.DATA).toBeUndefined();
});

test("a worktree gets the folder's variables with its own paths and port, and its own .envrc only if allowed", async () => {
  const { project, log, logged, allow } = setUp({ '.envrc': ENVRC });
  allow(project.root);
  await project.cli('setup', `echo $DATA >>${log}`);
  const { cwd, env } = await reportOf(project, '--worktree');
  expect(env).toMatchObject({ DATA: `${cwd}/data`, NEAR: `${project.root}-data`, URL: `localhost:${env.PORT}` });
  expect(env.PORT).not.toBe('3000');
  expect(env.PATH.split(':')[0]).toBe(`${cwd}/bin`);
  expect(logged()).toEqual([`${cwd}/data`]);

  fs.writeFileSync(path.join(cwd, '.envrc'), 'export DATA=own\n');
  expect((await reportOf(project, '--continue')).env.DATA).toBe(`${cwd}/data`);
  fs.rmSync(path.join(project.root, '.envrc'));
  expect((await project.cli('run', 'say hi', '--continue')).stderr).toContain(`${cwd}/.envrc are missing`);
  allow(cwd);
  expect((await reportOf(project, '--continue')).env.DATA).toBe('own');
});

test("a failure is the turn's although direnv's variables name the folder", async () => {
  const { project, allow } = setUp({ '.envrc': 'export SOURCE=$PWD/a\n' });
  allow(project.root);
  await project.cli('check', 'grep -q old "$SOURCE"');
  const { stdout } = await project.cli('run', 'sh echo new >a', '--json');
  expect(JSON.parse(stdout).check).toEqual({ status: 'failed', exitCode: 1, attempts: 2 });
});

test("a toolchain that only the caller's shell has is named, and other folders on its PATH are not", async () => {
  const { box, project } = setUp();
  const run = folder =>
    box.cli(['run', 'say hi'], { cwd: project.root, env: { PATH: `${box.root}/${folder}:${box.env.PATH}` } });
  await project.cli('threads');
  for (const file of ['shims/ruby', 'editor/code']) box.write(file, '#!/bin/sh\n', { mode: 0o755 });
  expect((await run('shims')).stderr).toContain(`does not get this shell's ruby (${box.root}/shims/ruby)`);
  expect((await run('editor')).stderr).toBe('');
});

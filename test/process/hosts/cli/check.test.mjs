import fs from 'node:fs';
import { expect, test } from 'vitest';
import { serverPath } from '../../../../scripts/project.mjs';
import { readUnseen } from '../../../../src/system/fs/unseenThreads';
import { Project } from '../../../support/cliProject.mjs';
import { sandbox } from '../../../support/fixtures.mjs';
import { signal, until } from '../../../support/sandbox.mjs';

const CHECK = 'grep -q good a.txt || { echo "Error: not good"; exit 3; }';

function setUp() {
  const box = sandbox();
  box.useFakeAgent();
  box.write('home/.gitconfig', '[user]\n\tname = Test\n\temail = test@example.com\n');
  return new Project(box, { 'a.txt': 'good\n', 'package.json': '{"scripts":{"test":"mocha"}}' }).commitAll();
}

test('the check is shown, set and turned off by the user alone', async () => {
  const project = setUp();
  expect(await project.cli('check')).toMatchObject({
    code: 0,
    stdout: '',
    stderr: expect.stringContaining('npm test'),
  });
  await project.cli('check', CHECK);
  expect(await project.json('check', '--timeout', '90')).toEqual({
    command: CHECK,
    timeoutSeconds: 90,
    parallel: false,
  });
  const self = `${process.execPath} ${serverPath}`;
  await project.json('run', `sh ${self} check true 2>no || ${self} check --off 2>>no || ${self} setup x 2>>no || true`);
  expect(project.read('no').match(/does not run within an agent/g)).toHaveLength(3);
  for (const bad of [['--timeout', '0'], [' '], ['x', '--off'], ['--fix']])
    expect((await project.cli('check', ...bad)).code).toBe(2);
  expect(await project.json('check', '--off')).toMatchObject({ command: null });
});

test("a failed check exits 1, and each thread's state is listed, also once the runtime has gone", async () => {
  const project = setUp();
  await project.cli('check', CHECK);
  const passed = await project.json('run', 'sh echo new >b.txt');
  expect(passed.check).toEqual({ status: 'passed', exitCode: 0, attempts: 1 });
  const { code, stdout, stderr } = await project.cli('run', '--worktree', '--json', 'sh echo bad >a.txt');
  const failed = JSON.parse(stdout);
  expect([code, failed.check]).toEqual([1, { status: 'failed', exitCode: 3, attempts: 2 }]);
  expect(stderr).toContain('Error: not good');
  const both = [
    { id: failed.threadId, attention: 'failed', check: 'failed' },
    { id: passed.threadId, attention: 'review', check: 'passed' },
  ];
  expect(await project.json('threads')).toMatchObject(both);

  const cutOff = await project.json('run', '--detach', 'wait');
  await until(() => readUnseen(project.box.home, project.root).some(({ id }) => id === cutOff.threadId));
  signal(project.box.workspaceLock(project.root).pid, 'SIGKILL');
  await project.cli('shutdown');
  await until(() => project.box.hubs().length + project.box.appServers().length === 0);
  expect(await project.json('inbox')).toEqual([]);
  expect(await project.json('inbox', '--all')).toMatchObject([{ id: cutOff.threadId, attention: 'failed' }, ...both]);
  expect(project.box.appServers()).toEqual([]);

  project.write('a.txt', 'good, by hand\n');
  expect((await project.json('threads')).at(-1).check).toBe('stale');
  expect((await project.cli('commit', passed.threadId)).stderr).toContain('check stale, had passed');
  fs.writeFileSync(`${failed.worktree}/a.txt`, 'good again\n');
  expect((await project.json('check', '--run', failed.threadId)).check.status).toBe('passed');
  expect(await project.json('inbox', '--all')).toMatchObject([{}, { id: failed.threadId, attention: 'review' }]);
});

test('deleted tests are named in a pipe, and an update makes a result stale without being asked', async () => {
  const project = setUp();
  project.write('a.test.js', "test('adds', () => equal(add(1, 2), 3));\n");
  project.commitAll();
  await project.cli('check', CHECK);
  const { code, stdout, stderr } = await project.cli('run', '--worktree', '--json', 'sh rm a.test.js');
  const { threadId, check } = JSON.parse(stdout);
  expect([code, check]).toEqual([0, { status: 'passed', exitCode: 0, attempts: 1, testsChanged: ['a.test.js'] }]);
  expect(stderr).toMatch(/deleted or skipped tests.*\n +a\.test\.js/);
  expect((await project.cli('threads')).stdout).toContain('check passed, with changed tests: a.test.js');

  project.write('b.txt', 'from the base\n');
  project.commitAll();
  expect((await project.cli('update', threadId)).code).toBe(0);
  await until(() => readUnseen(project.box.home, project.root)[0]?.check.isStale);
});

test("a report that the check writes neither lands with a worktree's work nor stands in its way", async () => {
  const project = setUp();
  await project.cli('check', 'date +%N >report.txt; date +%N >second.txt');
  project.write('report.txt', 'carried in\n');
  const { threadId } = await project.json('run', '--worktree', 'sh echo new >b.txt');
  expect((await project.cli('merge', threadId, '--commit')).code).toBe(0);
  expect(project.git('show', '--name-only', '--format=')).toBe('b.txt\n');
  expect(project.read('report.txt')).toBe('carried in\n');
});

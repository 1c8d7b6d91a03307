import { once } from 'node:events';
import { expect, test } from 'vitest';
import { Project } from '../../../support/cliProject.mjs';
import { sandbox } from '../../../support/fixtures.mjs';
import { hangingHook, hangingScript } from '../../../support/hooks.mjs';
import { until } from '../../../support/sandbox.mjs';

function setUp() {
  const box = sandbox();
  box.useFakeAgent();
  box.write('home/.gitconfig', '[user]\nname = User\nemail = user@example.invalid\n');
  return new Project(box, { a: 'old\n' }).commitAll();
}

/** The command while it runs, once it has shown the hanging script's line. */
async function startHanging({ box, root }, ...args) {
  const child = box.spawn(args, { cwd: root, stdio: ['ignore', 'pipe', 'pipe'] });
  const printed = { stdout: '', stderr: '' };
  for (const name of Object.keys(printed)) child[name].on('data', text => (printed[name] += text));
  const ended = once(child, 'close').then(([code]) => ({ code, ...printed }));
  await until(() => /^Linting 3 files$/m.test(printed.stderr));
  return { ended, kill: signal => child.kill(signal) };
}

test('a merge shows as work with its output, stops in every way, and lands once its hook lets it', async () => {
  const project = setUp();
  const { threadId } = await project.json('run', '--worktree', 'sh echo new >a');
  const hook = hangingHook(project.box, project.root);
  const merge = () => startHanging(project, 'merge', threadId, '--commit');
  const stopped = code => ({
    code,
    stdout: '',
    stderr: expect.stringMatching(/Merging: git commit[^]*nothing was merged/),
  });

  const first = await merge();
  expect(await project.json('threads')).toMatchObject([{ state: 'running', attention: 'working', job: 'merge' }]);
  expect((await project.cli('threads')).stdout).toContain('[merging]');
  first.kill('SIGINT');
  expect(await first.ended).toEqual(stopped(130));
  expect(hook.isRunning()).toBe(false);

  const second = await merge();
  second.kill('SIGTERM');
  expect(await second.ended).toEqual(stopped(143));

  const third = await merge();
  expect((await project.cli('interrupt', threadId)).stdout).toContain('told to stop: Merging');
  expect(await third.ended).toEqual(stopped(130));
  expect(project.git('log', '--format=%s')).toBe('Start\n');

  const last = await merge();
  hook.release();
  expect(await last.ended).toMatchObject({ code: 0, stdout: expect.stringContaining('Merged into main') });
});

test('a job goes on without its command, and attach follows it and can stop it', async () => {
  const project = setUp();
  const { threadId } = await project.json('run', 'sh echo new >a');
  const hook = hangingHook(project.box, project.root);
  const abandonCommit = async () => (await startHanging(project, 'commit', threadId)).kill('SIGKILL');

  await abandonCommit();
  const stopping = await startHanging(project, 'attach', threadId);
  stopping.kill('SIGINT');
  expect(await stopping.ended).toMatchObject({ code: 130, stderr: expect.stringContaining('nothing was committed') });

  await abandonCommit();
  const following = await startHanging(project, 'attach', threadId);
  hook.release();
  expect(await following.ended).toMatchObject({ code: 0 });
  expect(project.git('show', 'HEAD:a')).toBe('new\n');
});

test('check --run streams its output, begins no turn, and prints JSON also when it is stopped', async () => {
  const project = setUp();
  const { threadId } = await project.json('run', 'sh echo new >a');
  const check = hangingScript(project.box);
  await project.cli('check', check.script);
  const run = () => startHanging(project, 'check', '--run', threadId, '--json');

  const stopped = await run();
  stopped.kill('SIGINT');
  const { code, stdout } = await stopped.ended;
  expect([code, JSON.parse(stdout)]).toMatchObject([130, { threadId, turnId: null, status: 'cancelled' }]);

  const passing = await run();
  check.release();
  expect(JSON.parse((await passing.ended).stdout)).toEqual({
    threadId,
    turnId: null,
    agent: 'fake',
    status: 'completed',
    text: '',
    stopReason: 'end_turn',
    check: { status: 'passed', exitCode: 0, attempts: 1 },
  });
  expect(await project.json('threads')).toMatchObject([{ turnCount: 1, check: 'passed' }]);
});

test("Ctrl-C ends a new worktree's set-up along with the turn that waits for it", async () => {
  const project = setUp();
  const setup = hangingScript(project.box);
  await project.cli('setup', setup.script);
  const run = await startHanging(project, 'run', '--worktree', 'say begun');
  run.kill('SIGINT');
  expect(await run.ended).toMatchObject({
    code: 130,
    stdout: '',
    stderr: expect.stringContaining('set-up was stopped'),
  });
  await expect.poll(setup.isRunning).toBe(false);
});

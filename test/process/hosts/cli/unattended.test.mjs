// The command as a script uses it.
import { once } from 'node:events';
import fs from 'node:fs';
import { text } from 'node:stream/consumers';
import { describe, expect, test } from 'vitest';
import { threadsFolder } from '../../../../src/runtime/history/threadStore';
import { serverPath } from '../../../../scripts/project.mjs';
import { Project } from '../../../support/cliProject.mjs';
import { sandbox } from '../../../support/fixtures.mjs';
import { until } from '../../../support/sandbox.mjs';

function setUp(files) {
  const box = sandbox();
  box.useFakeAgent();
  const project = new Project(box, files);
  return Object.assign(project, {
    /** `run --json`, whatever its exit code. */
    async run(args, options) {
      const { code, stdout, stderr } = await box.cli(['run', ...args, '--json'], { cwd: project.root, ...options });
      return { code, stderr, ...JSON.parse(stdout || '{}') };
    },
    /** With a stdin that stays open. */
    start(...args) {
      const child = box.spawn(args, { cwd: project.root, stdio: 'pipe' });
      const all = Promise.all([once(child, 'exit'), text(child.stdout), text(child.stderr)]);
      return { child, ended: all.then(([[code], stdout, stderr]) => ({ code, stdout, stderr })) };
    },
  });
}

describe('run', () => {
  test('sends piped input after the prompt, and goes on without it when stdin stays silent', async () => {
    const project = setUp();
    const silent = project.start('run', 'say alone');
    const piped = await project.run(['say Why?'], { input: 'error: E42\r\n' });
    expect(piped.text).toBe('Why?\n\nerror: E42');
    expect(await silent.ended).toEqual({
      code: 0,
      stdout: 'alone\n',
      stderr: expect.stringContaining('Nothing came on stdin'),
    });
  });

  test('says so when an answer is cut short, when a turn cannot be undone, and when a virtualenv is left behind', async () => {
    const project = setUp();
    for (const stopReason of ['max_tokens', 'refusal'])
      expect(await project.run([`say Half ; stopWith ${stopReason}`])).toMatchObject({
        code: 1,
        stopReason,
        text: 'Half',
        stderr: expect.stringContaining('cut short'),
      });
    const { stderr } = await project.run(['say hi'], { env: { VIRTUAL_ENV: `${project.root}/.venv` } });
    expect(stderr).toMatch(/does not get this shell's VIRTUAL_ENV.*acp-agents\.json/);

    const noGit = setUp();
    noGit.box.write('bin/git', '#!/bin/sh\nexit 1\n', { mode: 0o755 });
    noGit.box.env.PATH = noGit.box.bin;
    noGit.box.env.SHELL = '/bin/false';
    expect(await noGit.run(['fill made 3'])).toMatchObject({
      undoable: false,
      stderr: expect.stringContaining('cannot be undone'),
    });
  });

  test('grants for its turn alone, and denies or fails on the rest', async () => {
    const project = setUp({ 'a.txt': 'old\n' });
    const task = 'propose a.txt new ; run npm test 2>&1 | tail -3 ; run deploy ; say over';
    const grants = ['--allow-edits', '--allow', 'npm test', '--allow', 'npm run lint'];
    const denied = await project.run([task, ...grants, '--on-request', 'deny']);
    expect(denied).toMatchObject({
      code: 0,
      text: 'over',
      stopReason: 'end_turn',
      undoable: true,
      stderr: 'Denied: deploy\n',
    });
    const failed = await project.run(['run npm test', '--continue', '--on-request', 'fail']);
    expect(failed).toMatchObject({ code: 1, threadId: denied.threadId, status: 'cancelled', stopReason: 'request' });
    expect(failed.stderr).toContain('run: npm test');
    expect([project.read('a.txt'), project.read('ran.log')]).toEqual(['new\n', 'npm test 2>&1 | tail -3\n']);
    expect(await project.json('permissions')).toEqual([]);
  });

  test('stops its turn on SIGTERM, and a timeout takes a queued message back', async () => {
    const project = setUp();
    const { child, ended } = project.start('run', 'fill began 1 ; wait ; fill later 1');
    child.stdin.end();
    await until(() => project.read('began'));
    expect(await project.run(['fill queued 1', '--continue', '--timeout', '0.5'])).toMatchObject({
      code: 124,
      turnId: null,
      stopReason: 'timeout',
      stderr: expect.stringContaining('withdrawn, because its time was up. No turn was stopped.'),
    });
    expect(await project.json('threads')).toMatchObject([{ state: 'running' }]);
    child.kill('SIGTERM');
    expect(await ended).toMatchObject({ code: 143, stderr: expect.stringContaining('told to end') });
    expect(await project.run(['run deploy', '--continue', '--timeout', '1'])).toMatchObject({
      code: 124,
      status: 'cancelled',
    });
    expect(Object.keys(project.files())).toEqual(['began']);
  });

  test.each([
    ['SIGTERM', 143],
    ['SIGINT', 130],
  ])('says that %s only withdrew its message, while another turn waits', async (signal, code) => {
    const project = setUp();
    await project.run(['run deploy', '--detach']);
    await project.waiting();
    const child = project.box.spawn(['run', 'say no', '--continue'], { cwd: project.root, stdio: 'pipe' });
    let stderr = '';
    child.stderr.on('data', chunk => (stderr += chunk));
    child.stdin.end();
    await until(() => stderr.includes('The turn waits'));
    child.kill(signal);
    expect((await once(child, 'close'))[0]).toBe(code);
    expect(stderr).toMatch(/The queued message was withdrawn.*No turn was stopped\.\n$/);
    expect(await project.json('threads')).toMatchObject([{ state: 'waiting' }]);
  });

  test('lists a scheduled message, refuses a second, and says how to cancel the first', async () => {
    const project = setUp();
    const { sendAt } = await project.run(['say A', '--at', '1h']);
    const { code, stderr } = await project.run(['say B', '--continue', '--at', '2h']);
    expect(code).toBe(1);
    expect(await project.json('threads')).toMatchObject([{ name: 'say A', sendAt }]);
    expect((await project.cli('threads')).stdout).toMatch(/\[scheduled for .*\d:\d\d.*\] say A\n$/);
    const cancel = /Cancel that with: dotcraft-hub (.*)/.exec(stderr)[1].split(' ');
    expect((await project.cli(...cancel)).stdout).toContain('cancelled');
    expect((await project.cli('threads')).stdout).not.toContain('scheduled');
    expect(await project.run(['say B', '--continue', '--at', '2h'])).toMatchObject({ code: 0 });
  });

  test('answers a wrong flag value with the error, the usage line and where the help is', async () => {
    expect((await sandbox().cli(['run', 'x', '--on-request', 'maybe'])).stderr.split('\n')).toEqual([
      'dotcraft-hub: --on-request takes wait, deny or fail.',
      'Usage: dotcraft-hub run [PROMPT] [FLAGS]',
      'For more, run: dotcraft-hub run --help',
      '',
    ]);
  });

  test('streams JSON lines from an ephemeral thread, in the mode and model that it was given', async () => {
    const project = setUp();
    const flags = ['--stream-json', '--ephemeral', '--allow', 'pytest', '--model', 'large', '--mode', 'reckless'];
    const lines = (await project.cli('run', 'run pytest -q ; report', ...flags)).stdout
      .trim()
      .split('\n')
      .map(line => JSON.parse(line));
    const result = lines.at(-1);
    expect(lines[0]).toEqual({ type: 'started', threadId: result.threadId, turnId: result.turnId });
    expect(lines).toContainEqual(
      expect.objectContaining({ type: 'tool', title: 'pytest -q', outcome: 'done', rule: 'pytest …' }),
    );
    expect(lines.flatMap(line => (line.type === 'text' ? line.text : [])).join('')).toBe(result.text);
    expect(JSON.parse(result.text)).toMatchObject({ model: 'large', mode: 'reckless' });
    for (const [flag, value, cause] of [
      ['--model', 'huge', 'There are: small, large'],
      ['--allow', 'a && b', 'is not a rule'],
      ['--timeout', 'soon', 'positive number'],
      ['--continue', '--ephemeral', 'does not go with'],
    ])
      expect((await project.cli('run', 'say no', flag, value)).stderr).toContain(cause);
    expect(await project.json('threads')).toEqual([]);
  });

  test('names the end of a limit, and a scheduled message is sent with no client left, also after a restart', async () => {
    const project = setUp();
    const { threadId, resetsAt, stderr } = await project.run(['limit Try again in 2 hours.']);
    expect((Date.parse(resetsAt) - Date.now()) / 3_600_000).toBeCloseTo(2, 1);
    expect(stderr).toContain(`--at ${resetsAt}`);
    await project.run(['fill never 1', '--continue', '--at', resetsAt]);
    expect((await project.cli('interrupt', threadId)).stdout).toContain('cancelled');
    const { sendAt } = await project.run(['fill later 1', '--continue', '--at', '1h']);
    await project.cli('stop');
    // An hour passes.
    const stored = `${threadsFolder(project.box.home, project.root)}/${threadId}`;
    for (const file of [`${stored}.json`, `${stored}.jsonl`])
      fs.writeFileSync(file, fs.readFileSync(file, 'utf8').replaceAll(sendAt, new Date().toISOString()));
    await project.box.connect(project.root);
    await until(() => project.read('later'));
    expect(Object.keys(project.files())).toEqual(['later']);
  });
});

test('rules are added, given with an answer, listed and removed, though never by an agent, and a thread is archived', async () => {
  const project = setUp();
  const { threadId } = await project.json('run', 'run npx mocha a ; run npx mocha b ; run deploy now', '--detach');
  expect((await project.cli('allow', (await project.waiting()).id, '--always')).stdout).toContain(
    '"npx mocha …" in this folder',
  );
  await until(async () => (await project.waiting()).summary === 'run: deploy now');
  await project.cli('permissions', 'add', 'deploy now');
  await project.reaches(threadId, 'idle');
  expect(project.read('ran.log')).toBe('npx mocha a\nnpx mocha b\ndeploy now\n');
  const self = `${process.execPath} ${serverPath}`;
  await project.json(
    'run',
    `sh ${self} permissions add pytest 2>no || ${self} run x --allow-edits 2>>no || ${self} alerts --command x 2>>no || true`,
  );
  expect(project.read('no').match(/for its user to give/g)).toHaveLength(3);
  expect((await project.cli('permissions')).stdout).toBe('npx mocha …\ndeploy now  (exactly)\n');
  await project.cli('permissions', 'remove', 'npx mocha');
  expect(await project.json('permissions')).toMatchObject([{ kind: 'exactCommand' }]);
  await project.cli('archive', threadId);
  await project.reaches(threadId, 'archived');
  const { stderr } = await project.run(['say back', '--thread', threadId]);
  await project.cli(.../dotcraft-hub (archive .* --undo)/.exec(stderr)[1].split(' '));
  expect(await project.run(['say back', '--thread', threadId])).toMatchObject({ code: 0, text: 'back' });
});

test('with damaged preferences, allow --always runs the command once and says that it was not remembered', async () => {
  const project = setUp();
  const file = project.box.write(`${threadsFolder(project.box.home, project.root)}.preferences.json`, '{"version":');
  const running = project.cli('run', 'run npm test');
  expect(await project.cli('allow', (await project.waiting()).id, '--always')).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/not remembered.*damaged/),
  });
  expect(await running).toMatchObject({ code: 0, stderr: expect.stringContaining('not remembered') });
  expect([project.read('ran.log'), fs.readFileSync(file, 'utf8')]).toEqual(['npm test\n', '{"version":']);
});

test("the alert command gets a thread's name as text, and is silent while alerts are off", async () => {
  const project = setUp();
  const sent = project.box.write('home/sent', '');
  await project.cli(
    'alerts',
    'off',
    '--command',
    'printf "%s|%s\\n" "$DOTCRAFT_ALERT_TITLE" "$DOTCRAFT_ALERT_BODY" >>sent',
  );
  await project.json('run', 'say unheard');
  await project.cli('alerts', 'on');
  const name = 'say $(touch made) `touch made`; "x';
  await project.json('run', name);
  await expect.poll(() => fs.readFileSync(sent, 'utf8')).toBe(`Turn completed (project)|${name}\n`);
  expect(fs.readdirSync(project.box.home)).not.toContain('made');
  expect(await project.cli('alerts', '--command', 'exit 7', '--test')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('exit code 7'),
  });
});

import { describe, expect, test } from 'vitest';
import { Project } from '../../../support/cliProject.mjs';
import { sandbox, view } from '../../../support/fixtures.mjs';
import { until } from '../../../support/sandbox.mjs';
import { Terminal } from '../../../support/terminal.mjs';
import { serverPath } from '../../../../scripts/project.mjs';

function setUp(files) {
  const box = sandbox();
  box.useFakeAgent();
  return Object.assign(new Project(box, files), {
    terminal: (...args) => new Terminal(box, `${box.root}/project`, ...args),
  });
}

describe('in a pipe', () => {
  test('the prompt may come on stdin, and the answer alone goes to stdout', async () => {
    const { box, root } = setUp({ 'src/a': '' });
    const result = await box.cli(['run'], { cwd: `${root}/src`, input: 'think hmm ; output 10 ; say Hello there\n' });
    expect(result).toEqual({ code: 0, stdout: 'Hello there\n', stderr: '' });
  });

  test('a thread is listed, and goes on under the start of its id', async () => {
    const project = setUp();
    const { threadId } = await project.json('run', 'say one');
    expect(await project.json('run', 'say two', '--thread', threadId.slice(7, 12))).toEqual({
      threadId,
      turnId: expect.any(String),
      agent: 'fake',
      status: 'completed',
      text: 'two',
      stopReason: 'end_turn',
      undoable: true,
    });
    expect(await project.json('threads')).toMatchObject([{ id: threadId, agent: 'fake', state: 'idle', turnCount: 2 }]);
    expect((await project.cli('threads')).stdout).toContain('  fake  ');
    expect((await project.cli('attach', threadId)).stdout).toBe('two\n');
  });

  test("a sub-agent's words are no part of the answer, and its steps have its id", async () => {
    const { stdout } = await setUp().cli(
      'run',
      'delegate Scout sh true , say Its own ; say The answer',
      '--stream-json',
    );
    const lines = stdout
      .trim()
      .split('\n')
      .map(line => JSON.parse(line));
    const { id, ...last } = lines.findLast(({ type }) => type === 'subAgent');
    expect(last).toEqual({ type: 'subAgent', name: 'Scout', state: 'completed' });
    expect(lines.findLast(({ type }) => type === 'tool')).toMatchObject({ outcome: 'done', subAgentId: id });
    expect(lines.at(-1).text).toBe('The answer');
  });

  test('a failed turn exits non-zero with its cause', async () => {
    expect(await setUp().cli('run', 'fail')).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('Quota used up'),
    });
  });

  test('nothing is approved for lack of a terminal, and stderr says how to answer', async () => {
    const project = setUp();
    const running = project.cli('run', 'run deploy ; say over');
    const { id, workspacePath } = await project.waiting();
    expect(workspacePath).toBe(project.root);
    expect((await project.box.cli(['deny', id.slice(0, 4)])).stdout).toBe('Denied: run: deploy\n');
    expect((await running).stderr).toContain(`dotcraft-hub allow ${id}`);
    expect(project.files()).toEqual({});
  });

  test('a detached turn can be interrupted, and a message sent meanwhile is queued', async () => {
    const project = setUp();
    const { threadId } = await project.json('run', 'wait', '--detach');
    expect(await project.json('run', 'say later', '--thread', threadId, '--detach')).toMatchObject({
      status: 'queued',
    });
    await project.cli('interrupt', threadId);
    await project.reaches(threadId, 'idle');
    expect((await project.cli('attach', threadId)).code).toBe(130);
  });

  test("allow refuses within an agent's processes, also when they drop their variables", async () => {
    const project = setUp();
    await project.json('run', 'run deploy', '--detach');
    const { id } = await project.waiting();
    const allow = `${process.execPath} ${serverPath} allow ${id} 2>>refusals`;
    await project.json('run', `sh ${allow} || env -i HOME="$HOME" ${allow} || true`);
    expect(project.read('refusals').match(/for its user to give/g)).toHaveLength(2);
    expect(await project.json('inbox')).toMatchObject([{ id }]);
  });

  test('mistakes are named', async () => {
    const project = setUp();
    expect((await project.cli('attach', 'nope')).stderr).toContain('There is no thread "nope"');
    expect((await project.cli('run', 'say a', '--agent', 'nope')).stderr).toContain('There are: fake');
    expect((await project.cli('allow', 'nope')).stderr).toContain('There is no waiting request "nope"');
    expect((await project.cli('run', ' ')).code).toBe(2);
    expect((await project.box.cli(['threads'])).stderr).toContain('connect --init');
  });

  test('every command has help of its own, within 80 columns', async () => {
    const box = sandbox();
    const { stdout } = await box.cli(['--help']);
    const names = [...stdout.matchAll(/^ {2}([\w-]+)/gm)].map(([, name]) => name);
    expect(names).toContain('merge');
    for (const name of names) {
      const help = (await box.cli([name, '--help'])).stdout;
      expect(help).toContain(`Usage: dotcraft-hub ${name}`);
      expect(help + stdout).not.toMatch(/^.{81}/m);
    }
  });
});

describe('on a terminal', () => {
  test('approvals are answered in place, or by another client', async () => {
    const project = setUp();
    const { threadId } = await project.json('run', 'run first ; run second ; say All done.', '--detach');
    const terminal = project.terminal('attach', threadId);
    await terminal.shows('Allow? ');
    terminal.enter('y');
    await terminal.shows('Allow? ', 2);
    await (await view(project.box, project.root, threadId)).decide('decline');
    await terminal.shows('[exit 0]');
    expect(terminal.screen()).toMatch(/settled elsewhere.*All done\./s);
    expect(project.read('ran.log')).toBe('first\n');
  });

  test("a sub-agent's steps and requests have its name", async () => {
    const terminal = setUp().terminal('run', 'delegate Builder run make');
    await terminal.shows('asked by the sub-agent Builder');
    await terminal.shows('Allow? ');
    terminal.enter('y');
    await terminal.shows('[exit 0]');
    expect(terminal.screen()).toMatch(/Sub-agent Builder: running.*Builder › \$ make.*Sub-agent Builder: completed/s);
  });

  test('each answer is echoed once, and a secret one never', async () => {
    const properties = {
      name: { type: 'string' },
      town: { type: 'string' },
      pin: { type: 'string', _meta: { codex: { isSecret: true } } },
    };
    const form = JSON.stringify({ mode: 'form', message: 'Tell me', requestedSchema: { type: 'object', properties } });
    const terminal = setUp().terminal('run', `request elicitation/create ${form}`);
    for (const [index, answer] of ['Ada', 'Oslo', 'xyzzy'].entries()) {
      await terminal.shows('Answer:', index + 1);
      terminal.enter(answer);
    }
    await terminal.shows('[exit 0]');
    // The agent ends by saying what it was given.
    const [typed, given] = terminal.screen('-J').split('{"action"');
    expect(typed.match(/(?<=^Answer:).*/gm).map(echo => echo.trim())).toEqual(['Ada', 'Oslo', '']);
    expect(given).toContain('Agent: fake');
    expect(given).toContain('"pin":"xyzzy"');
  });

  test('Ctrl-D leaves the turn running, and Ctrl-C stops it', async () => {
    const project = setUp();
    const first = project.terminal('run', 'say Working ; wait');
    await first.shows('Working');
    first.press('C-d');
    await first.shows('[exit 0]');
    const [{ id, state }] = await project.json('threads');
    expect(state).toBe('running');
    const second = project.terminal('attach', id);
    await second.shows('Working', 2);
    second.press('C-c');
    await second.shows('[exit 130]');
    expect(second.screen()).toContain('The turn was stopped.');
  });

  test("an agent's control sequences are spelled out", async () => {
    const terminal = setUp().terminal('run', 'say kept\u001b[2J\u001b]2;taken\u0007\rover ; run a\u001b[8mb');
    await terminal.shows('Allow? ');
    expect(terminal.screen()).toContain(String.raw`kept\u001b[2J\u001b]2;taken\u0007\u000dover`);
    expect(terminal.screen()).toContain(String.raw`a\u001b[8mb`);
    expect(terminal.tmux('display', '-p', '#{pane_title}')).not.toContain('taken');
  });

  test('a diff is coloured', async () => {
    const project = setUp({ 'a.txt': 'old\n' });
    const terminal = project.terminal('diff', (await project.json('run', 'sh echo new >a.txt')).threadId);
    await terminal.shows('[exit 0]');
    expect(terminal.screen('-e')).toContain('\u001b[32m+new');
  });

  test('discard asks before it drops work', async () => {
    const project = setUp({ README: '' }).commitAll();
    const { threadId } = await project.json('run', '--worktree', 'sh echo new >a.txt');
    const terminal = project.terminal('discard', threadId);
    await terminal.shows('Drop it for good?');
    expect(terminal.screen()).toContain('a.txt');
    terminal.enter('y');
    await until(() => !project.git('branch').includes('dotcraft'));
  });
});

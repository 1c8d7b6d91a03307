import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { serverPath } from '../../../../../scripts/project.mjs';
import { Project } from '../../../../support/cliProject.mjs';
import { dial, identity, sandbox, view, Viewer } from '../../../../support/fixtures.mjs';
import { signal } from '../../../../support/sandbox.mjs';
import { gitIn, numbered, readTree } from '../../../../support/trees.mjs';

function setUp(files = { 'list.txt': numbered(20) }, name) {
  const box = sandbox();
  box.useFakeAgent();
  box.write(path.join(box.home, '.gitconfig'), '[user]\nname = User\nemail = user@example.invalid\n');
  return new Project(box, files, name);
}
const inWorktree = (project, script) => project.json('run', '--worktree', script);
const filesOf = worktree => readTree(worktree, name => name === '.git' || name === '.craft');

test('three threads change one file at once: two merge, and the third clashes and is discarded', async () => {
  const project = setUp().commitAll();
  const go = path.join(project.box.root, 'go');
  const edits = ['2s/.*/first/', '18s/.*/second/', '2s/.*/third/'];
  const threads = await Promise.all(
    edits.map(edit => project.json('run', '--worktree', '--detach', `sh sed -i ${edit} list.txt ; wait ${go}`)),
  );
  for (const { worktree } of threads)
    await expect.poll(() => filesOf(worktree)['list.txt']).toMatch(/first|second|third/);
  expect(project.git('status', '--short')).toBe('');
  project.box.write(go, '');
  for (const { threadId } of threads) await project.reaches(threadId, 'idle');

  const [first, second, third] = threads.map(({ threadId }) => threadId);
  for (const threadId of [first, second]) expect(await project.cli('merge', threadId)).toMatchObject({ code: 0 });
  expect(await project.cli('merge', third)).toMatchObject({ code: 1, stderr: expect.stringContaining('list.txt') });
  expect(project.read('list.txt')).toBe(numbered(20, { 2: 'first', 18: 'second' }));
  expect(project.git('status', '--short')).toBe(' M list.txt\n');

  expect(await project.cli('discard', third)).toMatchObject({ code: 1, stderr: expect.stringContaining('list.txt') });
  expect(filesOf(threads[2].worktree)['list.txt']).toContain('third');
  for (const args of [[first], [second], [third, '--force']])
    expect(await project.cli('discard', ...args)).toMatchObject({ code: 0 });
  expect(await project.cli('diff', third)).toMatchObject({ code: 0, stdout: expect.stringContaining('+third') });
  expect(project.git('branch')).toBe('* main\n');
  expect(project.git('worktree', 'list').trim().split('\n')).toHaveLength(1);
  expect(fs.readdirSync(path.dirname(threads[0].worktree))).toEqual([]);
  expect(project.box.pids(/agent\.mjs/)).toEqual([]);
});

test("the user's uncommitted changes are copied in, and are not merged back", async () => {
  const project = setUp({ edited: 'old', deleted: '', '.gitignore': 'secret' }).commitAll();
  for (const file of ['edited', 'new/file', 'secret']) project.write(file, 'mine');
  fs.rmSync(path.join(project.root, 'deleted'));
  const { threadId, worktree } = await inWorktree(project, 'sh echo theirs >added');
  expect(filesOf(worktree)).toEqual({
    '.gitignore': 'file secret',
    edited: 'file mine',
    'new/file': 'file mine',
    added: 'file theirs\n',
  });
  expect(fs.existsSync(path.join(worktree, '.craft'))).toBe(false);
  project.write('edited', 'mine, later');
  expect((await project.cli('merge', threadId)).stdout).toBe('Merged 1 file.\n');
  expect(project.read('edited')).toBe('mine, later');
});

test('the agent, its files, diff and undo all use the worktree, also after a restart', async () => {
  const project = setUp().commitAll();
  const { threadId, worktree } = await inWorktree(project, 'read list.txt ; replace list.txt 7 seven');
  expect(filesOf(worktree)['list.txt']).toContain('seven');
  await project.cli('stop');
  const { text } = await project.json('run', '--thread', threadId, 'report');
  expect(JSON.parse(text).cwd).toBe(worktree);
  expect((await project.box.cli(['diff', threadId], { cwd: worktree })).stdout).toContain('+seven');
  await project.cli('undo', threadId);
  expect(filesOf(worktree)).toEqual(project.files());
});

test("the agent is made ready in the thread's checkout, a fork works there too, and Discard archives both", async () => {
  const project = setUp().commitAll();
  const { box, root } = project;
  await box.connect(root);
  const viewer = new Viewer(await dial(box, box.workspaceLock(root).endpoints.appServerWebSocket));
  const { thread, worktree } = await viewer.client.request('worktree/createAndStart', { identity });
  const agentFolders = () => box.programs(/agent\.mjs/).map(pid => fs.readlinkSync(`/proc/${pid}/cwd`));
  await expect.poll(agentFolders).toEqual([worktree.path]);
  await (await viewer.open(thread.id)).say('say hello');
  for (const method of ['model/list', 'command/list']) await viewer.client.request(method, { threadId: thread.id });
  const fork = (await viewer.client.request('thread/fork', { threadId: thread.id })).thread;
  await (await viewer.open(fork.id)).say('fill forked 1');
  expect((await project.cli('diff', fork.id)).stdout).toContain('+++ b/forked');
  expect(project.git('status', '--short')).toBe('');
  expect(agentFolders()).toEqual([worktree.path]);
  expect(await project.cli('discard', thread.id, '--force')).toMatchObject({ code: 0 });
  expect(await project.json('threads')).toMatchObject([{ state: 'archived' }, { state: 'archived' }]);
});

test('a discard that a running fork stands in the way of changes nothing', async () => {
  const project = setUp().commitAll();
  const { threadId, worktree } = await inWorktree(project, 'say a');
  const viewer = await view(project.box, project.root, threadId);
  const fork = (await viewer.client.request('thread/fork', { threadId })).thread;
  await project.json('run', 'wait', '--thread', fork.id, '--detach');
  await project.json('run', 'say b', '--thread', threadId);
  expect((await project.cli('discard', threadId)).code).toBe(1);
  expect(await project.json('threads')).toMatchObject([{ state: 'idle' }, { state: 'running' }]);
  expect(fs.existsSync(worktree)).toBe(true);
});

test('a second merge brings only what is new, commits on the branch included', async () => {
  const project = setUp().commitAll();
  const { threadId, worktree } = await inWorktree(project, 'sh sed -i 2s/.*/two/ list.txt');
  await project.cli('merge', threadId);
  project.write('list.txt', numbered(20, { 2: 'mine' }));
  await project.json('run', '--thread', threadId, 'sh sed -i 9s/.*/nine/ list.txt');
  gitIn(project.box, worktree)('commit', '-qam', 'Work');
  await project.cli('merge', threadId);
  expect(project.read('list.txt')).toBe(numbered(20, { 2: 'mine', 9: 'nine' }));
  expect((await project.cli('discard', threadId)).stderr).toContain('1 commit');
});

test('a subfolder of a repository works in its own place within the worktree', async () => {
  const project = setUp({ a: 'old\n' }, 'repository/app');
  const git = gitIn(project.box, project.box.folder('repository', { top: '' }));
  for (const args of [
    ['init', '-q'],
    ['add', '-A'],
    ['commit', '-qm', 'Start'],
  ])
    git(...args);
  const { threadId, worktree } = await inWorktree(project, 'sh echo new >a');
  expect(fs.readFileSync(path.join(worktree, 'app/a'), 'utf8')).toBe('new\n');
  await project.cli('merge', threadId);
  expect(git('status', '--short')).toBe(' M app/a\n');
});

test('a folder with no repository or no commit is told so, and gets no thread', async () => {
  const project = setUp();
  expect((await project.cli('run', '--worktree', 'say a')).stderr).toContain('needs a git repository');
  project.git('init', '-q');
  expect((await project.cli('run', '--worktree', 'say a')).stderr).toContain('needs a commit');
  expect(await project.json('threads')).toEqual([]);
});

test('a thread whose worktree was deleted by hand says so, and can still be discarded', async () => {
  const project = setUp().commitAll();
  const { threadId, worktree } = await inWorktree(project, 'say a');
  fs.rmSync(worktree, { recursive: true });
  expect((await project.cli('run', '--thread', threadId, 'say b')).stderr).toContain('has been removed');
  await project.cli('discard', threadId);
  expect(project.git('branch')).toBe('* main\n');
});

test("DotCraft's methods fork into a worktree, and refuse what would lose or misplace work", async () => {
  const project = setUp().commitAll();
  const viewer = await view(project.box, project.root);
  const { client, threadId: sourceThreadId } = viewer;
  await viewer.say('say hello');
  const { thread, worktree } = await client.request('worktree/createAndFork', { sourceThreadId, branchName: 'try' });
  expect(thread).toMatchObject({ forkedFromId: sourceThreadId, effectiveWorkspacePath: worktree.path });
  expect((await client.request('thread/fork', { threadId: thread.id })).thread.worktree.path).toBe(worktree.path);
  await expect(client.request('worktree/remove', { path: worktree.path })).rejects.toMatchObject({ code: -32107 });
  await expect(client.request('worktree/remove', { path: project.root })).rejects.toThrow('is not one of');
  const create = choices => client.request('worktree/createAndStart', { identity, ...choices });
  await expect(create({ branchName: 'main' })).rejects.toThrow('exists already');
  await expect(create({ path: '../../out' })).rejects.toThrow('must be a new folder within');
  expect((await client.request('worktree/list', {})).data).toMatchObject([{ branchName: 'try', exists: true }]);
});

test('from a set-up to a conflict and its resolution, the command lands two threads', async () => {
  const project = setUp({ log: 'Old\n', '.gitignore': 'ready\n' }).commitAll();
  await project.cli('setup', 'touch ready');
  project.write('draft', 'mine');
  const first = await project.json(
    'run',
    '--worktree',
    '--clean',
    '--branch',
    'first',
    'sh test -e ready -a ! -e draft && sed -i 1iFirst log',
  );
  const second = await inWorktree(project, 'sh sed -i 1iSecond log');
  expect((await project.cli('diff', second.threadId, '--all')).stdout).toMatch(
    /^diff --git a\/log b\/log\n[^]*\+Second\n Old\n$/,
  );
  expect((await project.cli('merge', first.threadId, '--commit', '-m', 'Add the first')).stdout).toContain(
    'Merged into main',
  );
  expect(await project.cli('merge', second.threadId, '--commit')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('update'),
  });
  expect(await project.cli('update', second.threadId)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('log'),
  });
  await project.json('run', '--thread', second.threadId, 'sh sed -i /^[\\<=\\>]/d log');
  expect((await project.cli('merge', second.threadId, '--commit')).code).toBe(0);
  expect(project.read('log')).toBe('Second\nFirst\nOld\n');
  expect(project.git('status', '--short')).toBe('?? draft\n');
  expect(project.git('log', '--format=%s', 'first')).toBe('Add the first\nStart\n');
});

test('run exits with the output of a set-up that fails, and refuses a new thread from within a worktree', async () => {
  const project = setUp().commitAll();
  await project.cli('setup', 'echo no such package; false');
  expect(await project.cli('run', '--worktree', 'say a')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('\nno such package'),
  });
  const [{ id, worktree }] = await project.json('threads');
  expect((await project.cli('setup', '--skip', id)).stdout).toContain('Send it again');
  const within = (...args) => project.box.cli(['run', ...args], { cwd: worktree });
  expect(await within('say b')).toMatchObject({ code: 1, stderr: expect.stringContaining('This is a worktree') });
  expect(await within('--thread', id, 'say c')).toMatchObject({ code: 0, stdout: 'c\n' });
  project.git('worktree', 'add', '-q', 'trees/mine');
  expect((await project.box.cli(['run', 'say d'], { cwd: path.join(project.root, 'trees/mine') })).stderr).toContain(
    'This is a worktree',
  );
});

test("commit takes a folder thread's lines alone, and leaves the user's staged and unstaged ones as they were", async () => {
  const project = setUp({ 'list.txt': numbered(20), other: 'old' }).commitAll();
  const { threadId } = await project.json('run', 'sh sed -i 10s/.*/ten/ list.txt && echo new >added');
  project.write('list.txt', numbered(20, { 1: 'staged' }));
  project.write('other', 'staged');
  project.git('add', 'list.txt', 'other');
  project.write('list.txt', numbered(20, { 1: 'staged', 10: 'ten', 20: 'unstaged' }));
  expect((await project.cli('commit', threadId, '-m', 'Spell ten')).stdout).toMatch(/^Committed \w+, with 2 files/);
  expect(project.git('show', 'HEAD:list.txt')).toBe(numbered(20, { 10: 'ten' }));
  expect(project.git('show', ':list.txt')).toBe(numbered(20, { 1: 'staged', 10: 'ten' }));
  expect(project.git('status', '--short')).toBe('MM list.txt\nM  other\n');
  expect(await project.cli('commit', threadId)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('no changes'),
  });
});

test("a hook that reformats gets none of the user's lines committed, and leaves nothing more to commit", async () => {
  const project = setUp().commitAll();
  const script = '#!/bin/sh\nsed -i s/ten/TEN/ list.txt; git add list.txt\n';
  project.box.write(path.join(project.root, '.git/hooks/pre-commit'), script, { mode: 0o755 });
  const { threadId } = await project.json('run', 'sh sed -i 10s/.*/ten/ list.txt');
  project.write('list.txt', numbered(20, { 1: 'staged' }));
  project.git('add', 'list.txt');
  project.write('list.txt', numbered(20, { 1: 'staged', 10: 'ten', 20: 'unstaged' }));
  const head = project.git('rev-parse', 'HEAD');
  expect((await project.cli('commit', threadId)).stderr).toContain('the commit was taken back');
  expect(project.git('rev-parse', 'HEAD')).toBe(head);
  expect(project.git('show', ':list.txt')).toBe(numbered(20, { 1: 'staged' }));
  project.git('reset', '-q');
  project.write('list.txt', numbered(20, { 10: 'ten' }));
  await project.cli('commit', threadId);
  expect(project.git('show', 'HEAD:list.txt')).toBe(numbered(20, { 10: 'TEN' }));
  expect((await project.cli('commit', threadId)).stderr).toContain('no changes');
});

test('discard names the branch that it removes, also after the agent has switched to another', async () => {
  const project = setUp().commitAll();
  const { threadId } = await project.json('run', '--worktree', '--branch', 'own', 'sh git switch -qc other');
  expect((await project.cli('discard', threadId)).stdout).toMatch(/ and the branch own\.\n$/);
});

test('an unreadable file is named and left behind, and a read-only folder does not stop Discard', async () => {
  const project = setUp().commitAll();
  const { box, root } = project;
  box.write(path.join(root, 'unreadable'), 'x', { mode: 0 });
  // Root may read and write everything, unless it gives that right up.
  const [program, ...args] = [
    ...(process.getuid() === 0 ? ['setpriv', '--bounding-set=-dac_override,-dac_read_search'] : []),
    process.execPath,
    serverPath,
  ];
  execFileSync(program, [...args, 'connect', root], { env: box.env });
  const { stdout, stderr } = await project.cli(
    'run',
    '--worktree',
    '--branch=cached',
    '--json',
    'sh mkdir -p cache/a && touch cache/a/b && chmod 555 cache/a',
  );
  expect(stderr).toContain('were not copied: unreadable');
  const { worktree } = JSON.parse(stdout);
  expect((await project.cli('discard', 'cached', '--force')).code).toBe(0);
  expect(fs.existsSync(worktree)).toBe(false);
});

test('a worktree whose checkout was cut off by a kill is removed at the next start', async () => {
  const project = setUp({ '.gitattributes': 'slow filter=slow\n', slow: '' }).commitAll();
  const { box, root } = project;
  project.git('config', 'filter.slow.smudge', 'sleep 63');
  const running = project.cli('run', '--worktree', '--branch', 'cut', 'say a');
  await expect.poll(() => box.pids(/^sleep 63/)).toHaveLength(1);
  signal(box.workspaceLock(root).pid, 'SIGKILL');
  await running;
  await expect.poll(() => box.pids(/^sleep 63|worktree add/)).toEqual([]);
  project.git('config', '--unset', 'filter.slow.smudge');
  const { worktree } = await project.json('run', '--worktree', '--branch', 'cut', 'say a');
  expect(project.git('worktree', 'list').trim().split('\n')).toHaveLength(2);
  expect(fs.readdirSync(path.dirname(worktree))).toHaveLength(2);
});

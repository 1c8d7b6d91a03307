import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { Project } from '../../../../support/cliProject.mjs';
import { dial, identity, sandbox, view, Viewer } from '../../../../support/fixtures.mjs';
import { gitIn, numbered, readTree } from '../../../../support/trees.mjs';

function setUp(files = { 'list.txt': numbered(20) }, name) {
  const box = sandbox();
  box.useFakeAgent();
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
  expect(project.git('branch')).toBe('* main\n');
  expect(project.git('worktree', 'list').trim().split('\n')).toHaveLength(1);
  expect(fs.readdirSync(path.join(project.root, '.craft/worktrees'))).toEqual(['.gitignore']);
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
  expect(fs.readdirSync(path.join(worktree, '.craft'))).toEqual(['.gitignore']);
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

test.each([
  ['a name that is not UTF-8', String.raw`sh touch "$(printf 'caf\351')"`],
  ['a file above the folder, which git is set to hide', 'sh touch ../above'],
])('Discard asks about what a merge did not bring: %s', async (_, script) => {
  const project = setUp({ '.craft/style.md': 'old\n' }, 'repository/app');
  const git = gitIn(project.box, project.box.folder('repository'));
  for (const line of ['init -q', 'config status.showUntrackedFiles no', 'add -A', 'commit -qm Start'])
    git(...line.split(' '));
  const { threadId, worktree } = await inWorktree(project, script);
  await project.cli('merge', threadId);
  expect((await project.cli('discard', threadId)).code).toBe(1);
  expect(fs.existsSync(worktree)).toBe(true);
});

test('a tracked file in .craft is merged', async () => {
  const project = setUp({ '.craft/style.md': 'old\n' }).commitAll();
  await project.cli('merge', (await inWorktree(project, 'sh echo new >.craft/style.md')).threadId);
  expect(project.read('.craft/style.md')).toBe('new\n');
});

test("a merge never deletes an untracked file of the user's", async () => {
  const project = setUp().commitAll();
  project.write('ideas.md', 'mine');
  const { threadId } = await inWorktree(project, 'sh git clean -fd');
  await project.cli('merge', threadId);
  expect(project.read('ideas.md')).toBe('mine');
});

test('a merge names another branch first, and can be repeated once it was dropped', async () => {
  const project = setUp({ a: 'old\n' }).commitAll();
  const { threadId } = await inWorktree(project, 'sh echo new >a');
  project.git('switch', '-qc', 'release');
  expect(await project.cli('merge', threadId)).toMatchObject({ code: 1, stderr: expect.stringContaining('release') });
  project.git('switch', '-q', 'main');
  await project.cli('merge', threadId);
  project.git('checkout', 'a');
  expect((await project.cli('discard', threadId)).code).toBe(1);
  await project.cli('merge', threadId);
  expect(project.read('a')).toBe('new\n');
});

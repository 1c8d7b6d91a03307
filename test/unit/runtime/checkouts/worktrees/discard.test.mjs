import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { numbered } from '../../../../support/trees.mjs';
import { worktreeProject } from '../../../../support/worktreeProject.mjs';

test.each([
  ['an uncommitted file', ({ write }) => write({ new: '' })],
  ['a commit', ({ commit }) => commit({ a: 'new' })],
  ['commits that cancel out', ({ commit }) => ['new', 'old'].forEach(a => commit({ a }))],
  ['a file that is only staged', ({ write, git, remove }) => [write({ new: 'x' }), git('add', 'new'), remove('new')]],
  [
    'a commit on the branch that it has left',
    ({ commit, git }) => [commit({ a: 'new' }), git('switch', '-q', '--detach', 'main')],
  ],
  ['a commit on no branch', ({ commit, git }) => [git('switch', '-q', '--detach'), commit({ a: 'new' })]],
  ['another repository', ({ git }) => git('init', '-q', 'inner')],
])('Discard asks about %s', async (_, work) => {
  const thread = await (await worktreeProject({ a: 'old' })).start();
  work(thread);
  await expect(thread.call('worktree/discard')).rejects.toThrow('not merged');
});

test('Discard asks about unsaved text, and nothing is committed past it', async () => {
  const thread = await (await worktreeProject({ a: 'old' })).start();
  const unsaved = [path.join(thread.root, 'a')];
  await expect(thread.call('worktree/discard', { unsaved })).rejects.toThrow('not merged');
  await expect(thread.call('worktree/land', { unsaved })).rejects.toThrow('unsaved');
});

test.each([
  ['ignored output alone', ({ write }) => write({ 'dist/out': '' })],
  [
    'a branch that git has merged',
    ({ commit, branch }, folder) => [commit({ a: 'new' }), folder.git('merge', '-q', branch)],
  ],
  ['a branch that was squashed', ({ commit }, folder) => [commit({ a: 'new' }), folder.commit({ a: 'new' }, 'Squash')]],
  ['a branch with a new name', ({ git }) => git('branch', '-m', 'renamed')],
])('Discard removes %s without a question, and leaves nothing', async (_, work) => {
  const { box, folder, client, viewer, start } = await worktreeProject({ a: 'old', '.gitignore': 'dist\n' });
  const thread = await start();
  work(thread, folder);
  await thread.call('worktree/discard');
  expect(folder.git('branch')).toBe('* main\n');
  expect(folder.git('worktree', 'list').trim().split('\n')).toHaveLength(1);
  expect(fs.readdirSync(path.join(box.home, '.craft/dotcraft-hub/worktrees'))).toEqual([]);
  expect(await viewer.conversations.list()).toMatchObject([{ status: 'archived' }]);
  await client.request('thread/unarchive', { threadId: thread.threadId });
  expect(await thread.status()).toMatchObject({ exists: false });
});

test("a renamed branch is followed, and a branch of the user's that the worktree has switched to is kept", async () => {
  const { folder, start } = await worktreeProject({ a: '' });
  const thread = await start();
  thread.git('branch', '-m', 'renamed');
  expect(await thread.status()).toMatchObject({ branchName: 'renamed' });
  thread.git('switch', '-qc', 'mine');
  thread.git('branch', '-qD', 'renamed');
  thread.commit({ a: 'new' });
  await thread.call('worktree/discard');
  expect(folder.git('show', 'mine:a')).toBe('new');
});

test('a lock is respected, even by force', async () => {
  const { folder, viewer, start } = await worktreeProject({ a: '' });
  const thread = await start();
  folder.git('worktree', 'lock', '--reason', 'on a stick', thread.root);
  await expect(thread.call('worktree/discard', { discardChanges: true })).rejects.toThrow('locked (on a stick)');
  expect(thread.read('a')).toBe('');
  expect(await viewer.conversations.list()).toMatchObject([{ status: 'active' }]);
});

test('Discard ends a set-up that still runs', async () => {
  const { box, client, start } = await worktreeProject({ a: '' });
  await client.request('worktree/setup/update', { command: 'sleep 61 & sleep 62' });
  const thread = await start();
  await expect.poll(() => box.pids(/^sleep 6/)).toHaveLength(2);
  await thread.call('worktree/discard');
  expect(box.pids(/sleep 6/)).toEqual([]);
});

test('carried-in work counts once the folder has dropped it, and an update keeps it in the stash', async () => {
  const { folder, start } = await worktreeProject({ list: numbered(20) });
  folder.write({ list: numbered(20, { 1: 'mine' }), 'ideas.md': 'mine' });
  const thread = await start();
  folder.write({ list: numbered(20, { 1: 'mine, later' }), 'ideas.md': 'mine, later' });
  expect((await thread.status()).unmergedFiles).toEqual([]);
  folder.remove('ideas.md');
  folder.commit({ list: numbered(20, { 20: 'other' }) });
  expect((await thread.status()).unmergedFiles).toEqual(['ideas.md', 'list']);
  expect(await thread.call('worktree/update')).toMatchObject({ replaced: ['list'] });
  expect(folder.git('show', 'stash:list')).toBe(numbered(20, { 1: 'mine' }));
  expect(thread.changes()).toBe('?? ideas.md\n');
});

test('carried-in lines that the user has committed, and has since changed, are no loss', async () => {
  const { folder, start } = await worktreeProject({ a: 'old\n' });
  folder.write({ a: 'mine\n' });
  const thread = await start();
  folder.commit();
  folder.commit({ a: 'mine, later\n' });
  expect((await thread.status()).unmergedFiles).toEqual([]);
});

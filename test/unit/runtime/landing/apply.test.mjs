import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { numbered } from '../../../support/trees.mjs';
import { workingTree, worktreeProject } from '../../../support/worktreeProject.mjs';

const nothingToLose = { unmergedFiles: [], aheadCount: 0 };

test('the work is applied uncommitted, and can be taken out and applied again', async () => {
  const { folder, start } = await worktreeProject({
    list: numbered(20),
    old: 'moved\n',
    '.craft/skills/style.md': 'old',
  });
  const thread = await start();
  thread.git('mv', 'old', 'new');
  thread.commit();
  thread.write({ list: numbered(20, { 2: 'theirs' }), '.craft/skills/style.md': 'new' });
  folder.write({ list: numbered(20, { 18: 'mine' }), old: 'moved\n' });
  const before = folder.files();
  await thread.call('worktree/merge');
  const after = folder.files();
  expect(after).toEqual({ list: `file ${numbered(20, { 2: 'theirs', 18: 'mine' })}`, new: 'file moved\n' });
  expect(folder.read('.craft/skills/style.md')).toBe('new');
  expect(await thread.status()).toMatchObject({ ...nothingToLose, work: { landed: 'applied', canUndoApply: true } });
  await thread.call('worktree/merge/undo');
  expect(folder.files()).toEqual(before);
  expect((await thread.status()).unmergedFiles).toContain('list');
  await thread.call('worktree/merge');
  expect(folder.files()).toEqual(after);
});

test('a later apply follows the thread, also where it has taken a change back', async () => {
  const { folder, start } = await worktreeProject({ a: 'old\n', b: 'old\n' });
  const thread = await start();
  thread.write({ a: 'first\n', b: 'first\n' });
  await thread.call('worktree/merge');
  thread.write({ a: 'second\n', b: 'old\n' });
  await thread.call('worktree/merge');
  expect(folder.files()).toEqual({ a: 'file second\n', b: 'file old\n' });
});

test('nothing that the agent does to carried-in work removes it from the folder', async () => {
  const { folder, start } = await worktreeProject({ reverted: 'old\n', deleted: 'old\n', built: 'old\n' });
  folder.write({ 'ideas.md': 'mine\n', reverted: 'mine\n', deleted: 'mine\n', built: 'mine\n' });
  const before = folder.files();
  const thread = await start();
  thread.git('clean', '-fd');
  thread.git('checkout', 'reverted');
  thread.remove('deleted');
  thread.write({ built: 'mine, improved\n' });
  expect(await thread.call('worktree/merge')).toMatchObject({
    written: 1,
    left: ['deleted'],
    leftReasons: ['carried'],
  });
  expect(folder.files()).toEqual({ ...before, built: 'file mine, improved\n' });
});

test('another branch is named first, and work that was dropped there is not taken for merged', async () => {
  const { folder, start } = await worktreeProject({ a: 'old\n' });
  const thread = await start();
  thread.write({ a: 'new\n' });
  folder.git('switch', '-qc', 'release');
  expect(await thread.call('worktree/merge')).toMatchObject({ otherBranch: 'release', written: 0 });
  expect(await thread.call('worktree/merge', { force: true })).toMatchObject({ written: 1 });
  folder.git('switch', '-qf', 'main');
  await expect(thread.call('worktree/discard')).rejects.toThrow('not merged');
  expect(await thread.call('worktree/merge')).toMatchObject({ written: 1 });
});

test("after a rebase, only the thread's own work comes, whatever the base does next", async () => {
  const { folder, start } = await worktreeProject({ line: 'one\n' });
  const thread = await start();
  thread.commit({ own: '' });
  folder.commit({ reverted: '', line: 'two\n' });
  thread.git('rebase', '-q', 'main');
  folder.remove('reverted');
  folder.commit({ line: 'three\n' });
  await thread.call('worktree/merge');
  expect(folder.changes()).toBe('?? own\n');
  expect(await thread.status()).toMatchObject(nothingToLose);
});

test('a rebase that has stopped at a conflict brings nothing, and nor do markers that were committed', async () => {
  const { folder, start } = await worktreeProject({ a: 'old\n' });
  const thread = await start();
  thread.commit({ a: 'theirs\n' });
  folder.commit({ a: 'mine\n' });
  expect(() => thread.git('rebase', 'main')).toThrow();
  for (const method of ['worktree/merge', 'worktree/land'])
    await expect(thread.call(method)).rejects.toThrow('A rebase in the worktree has stopped at conflicts in a');
  expect(await thread.status()).toMatchObject({ aheadCount: 1, work: { operation: 'rebase', conflicts: ['a'] } });
  thread.git('add', 'a');
  thread.git('-c', 'core.editor=true', 'rebase', '--continue');
  await expect(thread.call('worktree/merge')).rejects.toThrow('conflict markers in a');
  expect(folder.read('a')).toBe('mine\n');
});

test.each([
  ['autocrlf, and a folder with LF', { 'core.autocrlf': 'true' }, '', '\n', '\r\n'],
  ['autocrlf, and a folder with CRLF', { 'core.autocrlf': 'true' }, '', '\r\n', '\n'],
  ['text=auto, and a folder with CRLF', {}, '* text=auto\n', '\r\n', '\n'],
])("with %s, the work arrives with the folder's line endings", async (_, config, attributes, inFolder, inWorktree) => {
  const lines = (eol, replaced) => numbered(9, replaced).replaceAll('\n', eol);
  const { folder, start } = await worktreeProject({ '.gitattributes': attributes, a: lines(inFolder) }, { config });
  const thread = await start();
  thread.write({ a: lines(inWorktree, { 1: 'theirs' }) });
  folder.write({ a: lines(inFolder, { 9: 'mine' }) });
  await thread.call('worktree/merge');
  expect(folder.read('a')).toBe(lines(inFolder, { 1: 'theirs', 9: 'mine' }));
});

test('what cannot be applied is named with its cause, counts as unmerged, and comes with the branch', async () => {
  const { folder, start } = await worktreeProject(
    { 'apps/shop/a': 'old', 'libs/ui/b': 'old' },
    { subfolder: 'apps/shop', config: { 'status.showUntrackedFiles': 'no' } },
  );
  const thread = await start();
  thread.write({ 'apps/shop/a': 'new', 'libs/ui/b': 'new', 'libs/added': '' });
  fs.writeFileSync(Buffer.from(`${thread.root}/apps/shop/caf\xe9`, 'latin1'), '');
  const left = ['../../libs/added', '../../libs/ui/b'];
  expect(await thread.call('worktree/merge')).toMatchObject({ written: 2, left, leftReasons: ['outside', 'outside'] });
  expect(fs.existsSync(Buffer.from(`${folder.root}/apps/shop/caf\xe9`, 'latin1'))).toBe(true);
  expect((await thread.status()).unmergedFiles).toEqual(left);
  await thread.call('worktree/merge/undo');
  await thread.call('worktree/land');
  expect(folder.git('ls-files')).toBe('apps/shop/a\n"apps/shop/caf\\351"\nlibs/added\nlibs/ui/b\n');
  expect(await thread.status()).toMatchObject(nothingToLose);
});

test("a submodule's work is named, is never written into the folder, and is not dropped unasked", async () => {
  const { box, folder, start } = await worktreeProject({ a: 'old' });
  const library = workingTree(box, box.folder('library'));
  library.git('init', '-q');
  library.commit({ code: 'old' });
  folder.git('-c', 'protocol.file.allow=always', 'submodule', 'add', '-q', library.root, 'lib');
  folder.commit();
  const thread = await start();
  thread.git('-c', 'protocol.file.allow=always', 'submodule', 'update', '-q', '--init');
  thread.write({ a: 'new', 'lib/code': 'new' });
  expect(await thread.call('worktree/merge')).toMatchObject({ written: 1, left: ['lib'], leftReasons: ['repository'] });
  expect(folder.changes()).toBe(' M a\n');
  workingTree(box, path.join(thread.root, 'lib')).commit();
  thread.commit();
  expect(await thread.call('worktree/merge')).toMatchObject({ written: 0, left: ['lib'] });
  folder.git('branch', 'kept', thread.branch);
  expect((await thread.status()).unmergedFiles).toEqual(['lib']);
});

test("an ignored file of the user's is not replaced by a file of the same name", async () => {
  const { folder, start } = await worktreeProject({ '.gitignore': 'local\n' });
  const thread = await start();
  thread.write({ '.gitignore': '', local: 'theirs' });
  folder.write({ local: 'mine' });
  expect((await thread.call('worktree/merge')).obstacles).toEqual([{ path: 'local', reason: 'clash' }]);
  expect(await thread.call('worktree/land')).toMatchObject({ uncommitted: ['local'] });
  expect(folder.read('local')).toBe('mine');
});

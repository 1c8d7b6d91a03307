import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { ReviewReader } from '../../../../src/client/threads/reviewReader';
import { numbered } from '../../../support/trees.mjs';
import { workingTree, worktreeProject } from '../../../support/worktreeProject.mjs';

const log = (...lines) => ({ 'CHANGELOG.md': [...lines, 'Old', ''].join('\n') });

/** Two threads have added a line at the top, and the first has landed. */
async function twoAtTheTop(files = {}) {
  const project = await worktreeProject({ ...log(), ...files });
  const [first, second] = [await project.start(), await project.start({ task: 'Second' })];
  first.write(log('First'));
  second.write(log('Second'));
  await first.call('worktree/land', { message: 'First' });
  return { ...project, first, second };
}

test('a conflict changes nothing, is resolved in the worktree, and then lands', async () => {
  const { folder, first, second } = await twoAtTheTop();
  expect(await first.status()).toMatchObject({ unmergedFiles: [], aheadCount: 0, work: { landed: 'merged' } });
  expect(await second.call('worktree/land')).toMatchObject({ conflicts: ['CHANGELOG.md'] });
  expect(await second.call('worktree/update')).toMatchObject({ conflicts: ['CHANGELOG.md'] });
  await expect(second.call('worktree/land')).rejects.toThrow('stopped at conflicts in CHANGELOG.md');
  expect(folder.changes()).toBe('');
  second.write(log('Second', 'First'));
  second.git('add', 'CHANGELOG.md');
  expect((await second.status()).work).toMatchObject({ operation: 'merge', conflicts: [] });
  await second.call('worktree/land');
  expect(folder.read('CHANGELOG.md')).toBe('Second\nFirst\nOld\n');
  expect(folder.git('log', '--first-parent', '--format=%s')).toBe("Merge branch 'dotcraft/second'\nFirst\nStart\n");
});

test.each([
  ["the base's text, as a merge editor saves it", log()],
  ['half of a resolution', log('Second', 'Fir')],
])('a file that holds %s is not resolved until it is added', async (_, saved) => {
  const { folder, second, agentWrites } = await twoAtTheTop();
  await second.call('worktree/update');
  second.write(saved);
  expect((await second.status()).work.conflicts).toEqual(['CHANGELOG.md']);
  // An agent that finds no markers cannot know what the two sides were.
  await agentWrites(second.threadId, second, log('Guess'));
  await expect(second.call('worktree/land')).rejects.toThrow('stopped at conflicts in CHANGELOG.md');
  expect(folder.read('CHANGELOG.md')).toBe('First\nOld\n');
});

test("an agent's turn that replaces the markers resolves a file, for as long as nobody changes it", async () => {
  const { folder, second, agentWrites } = await twoAtTheTop();
  await second.call('worktree/update');
  await agentWrites(second.threadId, second, log('Second', 'First'));
  second.write(log());
  expect((await second.status()).work.conflicts).toEqual(['CHANGELOG.md']);
  second.write(log('Second', 'First'));
  await second.call('worktree/land');
  expect(folder.read('CHANGELOG.md')).toBe('Second\nFirst\nOld\n');
});

test.each([7, 32, 4])('markers of size %i do not land, although the file was added', async size => {
  const { folder, second } = await twoAtTheTop({ '.gitattributes': `* conflict-marker-size=${size}\n` });
  await second.call('worktree/update');
  second.git('add', 'CHANGELOG.md');
  expect((await second.status()).work.conflicts).toEqual(['CHANGELOG.md']);
  await expect(second.call('worktree/land')).rejects.toThrow('CHANGELOG.md');
  second.git('commit', '-qm', 'Merge');
  await expect(second.call('worktree/land')).rejects.toThrow('conflict markers in CHANGELOG.md');
  expect(folder.read('CHANGELOG.md')).toBe('First\nOld\n');
});

test("a fixture that holds markers lands, and is no obstacle to another thread's update", async () => {
  const { folder, first, second } = await twoAtTheTop();
  const fixture = '<<<<<<< ours\na\n=======\nb\n>>>>>>> theirs\n';
  first.write({ fixture });
  await first.call('worktree/land');
  await second.call('worktree/update');
  second.write(log('Second', 'First'));
  second.git('add', 'CHANGELOG.md');
  second.write({ fixture: fixture.repeat(2) });
  await second.call('worktree/land');
  expect(folder.read('fixture')).toBe(fixture.repeat(2));
});

test.each(['merge', 'rebase'])("a conflict that the user has resolved by git's own %s can be applied", async verb => {
  const { folder, second } = await twoAtTheTop();
  second.commit();
  expect(() => second.git(verb, 'main')).toThrow();
  second.write(log('Second', 'First'));
  second.git('add', '-A');
  second.git('-c', 'core.editor=true', verb, '--continue');
  await second.call('worktree/merge');
  expect(folder.read('CHANGELOG.md')).toBe('Second\nFirst\nOld\n');
});

test('an update can be aborted, and a conflict without markers is not taken for resolved', async () => {
  const { folder, start } = await worktreeProject({ image: '\0old', removed: 'old\n' });
  const thread = await start();
  thread.write({ image: '\0theirs', removed: 'theirs\n' });
  const before = thread.files();
  folder.remove('removed');
  folder.commit({ image: '\0mine' });
  for (let count = 0; count < 2; count++)
    expect((await thread.call('worktree/update')).conflicts).toEqual(['image', 'removed']);
  await thread.call('worktree/abort');
  expect(thread.files()).toEqual(before);
});

test("the repository's merge drivers count", async () => {
  const { folder, second } = await twoAtTheTop({ '.gitattributes': 'CHANGELOG.md merge=union\n' });
  await second.call('worktree/land');
  expect(folder.read('CHANGELOG.md')).toBe('First\nSecond\nOld\n');
});

test('no commit holds what was carried in, and the base is not moved over uncommitted changes', async () => {
  const { folder, start } = await worktreeProject({ list: numbered(20) });
  folder.write({ list: numbered(20, { 1: 'mine' }), 'ideas.md': 'mine' });
  const thread = await start();
  thread.write({ list: numbered(20, { 1: 'mine', 20: 'theirs' }) });
  expect(await thread.call('worktree/land')).toMatchObject({ uncommitted: ['list'] });
  expect(thread.git('show', 'HEAD:list')).toBe(numbered(20, { 20: 'theirs' }));
  expect(thread.changes()).toBe(' M list\n?? ideas.md\n');
  folder.git('commit', '-qam', 'Mine');
  expect(await thread.call('worktree/update')).toMatchObject({ conflicts: [], replaced: ['list'] });
  await thread.call('worktree/land');
  expect(folder.read('list')).toBe(numbered(20, { 1: 'mine', 20: 'theirs' }));
  expect(folder.changes()).toBe('?? ideas.md\n');
});

test('work that builds on carried-in lines is not committed without them, or with them', async () => {
  const { folder, start } = await worktreeProject({ a: 'old\n' });
  folder.write({ a: 'mine\n' });
  const thread = await start();
  thread.write({ a: 'mine, improved\n' });
  await expect(thread.call('thread/commit')).rejects.toThrow('build on uncommitted ones of yours in a');
});

test("commits go through the user's hooks and signing, and a hook that refuses changes nothing", async () => {
  const { box, folder, start, hook } = await worktreeProject({ a: '' });
  const signer = '#!/bin/sh\ncat >/dev/null; printf "\\n[GNUPG:] SIG_CREATED \\n" >&2; echo signed-by-the-user\n';
  const thread = await start();
  thread.write({ own: '' });
  folder.commit({ later: '' });
  folder.git('config', 'gpg.program', box.write('signer', signer, { mode: 0o755 }));
  folder.git('config', 'commit.gpgSign', 'true');
  hook('commit-msg', 'grep -q ^feat "$1" || { echo "Begin with feat"; exit 1; }');
  await expect(thread.call('worktree/land')).rejects.toThrow('Begin with feat');
  expect(thread.changes()).toBe('?? own\n');
  await thread.call('worktree/land', { message: 'feat: own' });
  for (const commit of ['main', 'main^2'])
    expect(folder.git('cat-file', 'commit', commit)).toContain('gpgsig signed-by-the-user');
  folder.git('fsck', '--connectivity-only');
});

test('Publish pushes the branch, and gives the link that the remote prints', async () => {
  const { box, folder, start } = await worktreeProject({ a: '' });
  const remote = workingTree(box, box.folder('remote.git'));
  remote.git('init', '-q', '--bare');
  const script = '#!/bin/sh\necho "See https://host.invalid/rules"; echo "  https://host.invalid/p/pull/new/x"\n';
  box.write('remote.git/hooks/post-receive', script, { mode: 0o755 });
  folder.write({ 'ideas.md': 'private' });
  const [thread, careless] = [await start({ task: 'Share' }), await start()];
  thread.write({ own: '' });
  await expect(thread.call('worktree/publish')).rejects.toThrow('no remote');
  folder.git('remote', 'add', 'origin', remote.root);
  expect(await thread.call('worktree/publish')).toEqual({
    remote: 'origin',
    branchName: 'dotcraft/share',
    url: 'https://host.invalid/p/pull/new/x',
    notWork: [{ path: 'ideas.md', origin: 'carried' }],
  });
  expect(remote.git('ls-tree', '--name-only', 'dotcraft/share')).toBe('a\nown\n');
  expect((await thread.status()).work.landed).toBe('otherBranch');
  careless.commit({ own: '' });
  await expect(careless.call('worktree/publish')).rejects.toThrow('uncommitted work of yours in ideas.md');
});

test('the review and the patch show the branch against its base', async () => {
  const { folder, client, start } = await worktreeProject({ a: 'old\n' });
  folder.write({ carried: '' });
  const thread = await start();
  thread.commit({ a: 'new\n' });
  thread.write({ b: 'added\n' });
  folder.commit({ later: '' });
  const { files } = await thread.call('changes/read', { againstBase: true });
  expect(files).toMatchObject([
    { path: 'a', additions: 1, deletions: 1 },
    { path: 'b', additions: 1 },
  ]);
  expect(atob((await thread.call('changes/content', { contentId: files[1].after.contentId })).base64)).toBe('added\n');
  const { contents } = await thread.call('changes/contents', { contentIds: files.map(({ after }) => after.contentId) });
  expect(contents.map(atob)).toEqual(['new\n', 'added\n']);
  const { bytes } = await new ReviewReader(client, { threadId: thread.threadId, againstBase: true }).patch(true);
  fs.writeFileSync(path.join(folder.root, '../patch'), bytes);
  folder.git('apply', '../patch');
  expect(folder.changes()).toBe(' M a\n?? b\n');
});

test('work that was applied can be merged, unless the folder has gone on from it', async () => {
  const { folder, start } = await worktreeProject({ edited: 'old\n', deleted: 'old\n' });
  const thread = await start();
  thread.write({ edited: 'new\n', added: 'added\n' });
  thread.remove('deleted');
  await thread.call('worktree/merge');
  folder.write({ edited: 'new\nmine\n' });
  expect(await thread.call('worktree/land')).toMatchObject({ uncommitted: ['edited'] });
  folder.write({ edited: 'new\n' });
  await thread.call('worktree/land');
  expect([folder.changes(), folder.git('ls-files')]).toEqual(['', 'added\nedited\n']);
});

// What is the user's stays theirs: dropped commits, uncommitted lines, hooks, and the only copy of applied work.
import path from 'node:path';
import { expect, test } from 'vitest';
import { numbered } from '../../../../support/trees.mjs';
import { worktreeProject } from '../../../../support/worktreeProject.mjs';

test('an apply is not taken out when the folder has the only copy', async () => {
  const { folder, start } = await worktreeProject({ a: '' });
  const thread = await start();
  thread.write({ own: 'work\n' });
  await thread.call('worktree/merge');
  thread.remove('own');
  await expect(thread.call('worktree/merge/undo')).rejects.toThrow('only copy of what was applied to own');
  await thread.call('worktree/discard');
  await expect(thread.call('worktree/merge/undo', { force: true })).rejects.toThrow('stays in the folder');
  expect(folder.read('own')).toBe('work\n');
});

const rewrites = {
  amend: folder => [
    folder.git('rm', '-q', 'oops'),
    folder.git('commit', '-q', '--amend', '--allow-empty', '-m', 'Fixed'),
  ],
  reset: folder => folder.git('reset', '-q', '--hard', 'HEAD~'),
};

test.each([
  ['amend', 'at the start'],
  ['reset', 'by an update'],
])('a commit that the base drops by %s does not come back, if it was taken %s', async (rewrite, when) => {
  const { folder, start } = await worktreeProject({ a: 'old\n' });
  const oops = () => [folder.write({ oops: '' }), folder.git('add', 'oops'), folder.git('commit', '-qm', 'Oops')];
  if (when === 'at the start') oops();
  folder.write({ a: 'mine\n' });
  const thread = await start();
  thread.write({ own: 'work\n' });
  if (when === 'by an update') {
    oops();
    await thread.call('worktree/update');
  }
  rewrites[rewrite](folder);
  expect((await thread.call('changes/read', { againstBase: true })).files).toMatchObject([{ path: 'own' }]);
  expect(await thread.call('worktree/merge')).toMatchObject({ written: 1 });
  await thread.call('worktree/merge/undo');
  await expect(thread.call('worktree/publish')).rejects.toThrow('dropped or rewritten');
  await thread.call('worktree/land');
  expect(folder.git('ls-files')).toBe('a\nown\n');
  expect(folder.git('log', '--format=%s')).not.toContain('Oops');
  expect(thread.changes()).toBe(' M a\n');
});

test('work that conflicts with a rewritten base lands nothing, and work that was reset away lands again', async () => {
  const { folder, start } = await worktreeProject({ a: 'old\n' });
  const again = await start();
  again.write({ own: '' });
  await again.call('worktree/land');
  rewrites.reset(folder);
  await again.call('worktree/land');
  expect(folder.git('ls-files')).toBe('a\nown\n');
  folder.commit({ a: 'oops\n' });
  const thread = await start();
  thread.write({ a: 'oops, improved\n' });
  rewrites.reset(folder);
  expect(await thread.call('worktree/land')).toMatchObject({ conflicts: ['a'] });
  expect([folder.read('a'), thread.read('a')]).toEqual(['old\n', 'oops, improved\n']);
  await thread.call('worktree/update');
  expect((await thread.status()).work).toMatchObject({ operation: 'rebase', conflicts: ['a'] });
});

const FORMAT = 'for f in $(git diff --cached --name-only); do sed -i s/theirs/THEIRS/ $f; git add $f; done';

test('a commit to which a hook has added carried-in lines is taken back', async () => {
  const { folder, start, hook } = await worktreeProject({ list: numbered(20) });
  hook('pre-commit', FORMAT);
  folder.write({ list: numbered(20, { 1: 'mine' }) });
  const thread = await start();
  thread.write({ own: 'theirs\n' });
  await thread.call('thread/commit');
  expect(thread.git('show', 'HEAD:own')).toBe('THEIRS\n');
  thread.write({ list: numbered(20, { 1: 'mine', 20: 'theirs' }) });
  await expect(thread.call('thread/commit')).rejects.toThrow('hook added uncommitted changes of yours in list');
  expect(thread.git('log', '-p')).not.toContain('mine');
  expect(thread.changes()).toBe(' M list\n');
});

test.each([
  ['an untracked file', { private: 'mine\n' }],
  ['an edit', { list: numbered(20, { 1: 'mine' }) }],
])('%s that the agent has committed reaches no history, and the named command is a way on', async (_, files) => {
  const { folder, start } = await worktreeProject({ list: numbered(20) });
  folder.write(files);
  const thread = await start();
  thread.commit({ own: '' });
  const refusal = await thread.call('worktree/land').catch(error => error.message);
  expect(refusal).toContain(`uncommitted work of yours in ${Object.keys(files)[0]}`);
  thread.git('reset', /git reset (\w+)/.exec(refusal)[1]);
  await thread.call('worktree/land');
  expect(folder.git('ls-files')).toBe('list\nown\n');
  expect(folder.git('log', '-p')).not.toContain('mine');
});

test("hooks in an ignored folder run for a worktree's commits", async () => {
  const { box, folder, start } = await worktreeProject(
    { '.gitignore': '.husky\n' },
    { config: { 'core.hooksPath': '.husky/_' } },
  );
  box.write(path.join(folder.root, '.husky/_/pre-commit'), '#!/bin/sh\necho Lint failed; exit 1\n', { mode: 0o755 });
  const thread = await start();
  thread.write({ own: '' });
  await expect(thread.call('thread/commit')).rejects.toThrow('Lint failed');
});

test.each([[[]], [['worktree/update']], [['thread/commit', 'worktree/update']]])(
  'work that builds on carried-in lines lands once the user has committed those, after %j',
  async steps => {
    const { folder, start } = await worktreeProject({ a: 'old\n' });
    folder.write({ a: 'old\nmine\n' });
    const thread = await start();
    thread.write({ a: 'old\nmine\ntheirs\n' });
    folder.commit();
    for (const step of steps) expect((await thread.call(step)).conflicts ?? []).toEqual([]);
    expect(await thread.call('worktree/land')).toMatchObject({ conflicts: [] });
    expect([folder.read('a'), folder.changes(), thread.changes()]).toEqual(['old\nmine\ntheirs\n', '', '']);
  },
);

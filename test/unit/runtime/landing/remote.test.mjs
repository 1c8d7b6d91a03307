// A pull request's round trip, with git alone.
import path from 'node:path';
import { expect, test } from 'vitest';
import { workingTree, worktreeProject } from '../../../support/worktreeProject.mjs';

/** The remote's path is relative to the folder. */
async function shared() {
  const project = await worktreeProject({ a: 'old\n' });
  const { box, folder } = project;
  folder.git('clone', '-q', '--bare', '.', '../remote.git');
  folder.git('remote', 'add', 'origin', '../remote.git');
  folder.git('push', '-q', '-u', 'origin', 'main');
  folder.git('clone', '-q', '../remote.git', '../colleague');
  const [remote, colleague] = ['remote.git', 'colleague'].map(name => workingTree(box, path.join(box.root, name)));
  function colleagueOn(branch, action) {
    colleague.git('fetch', '-q');
    colleague.git('switch', '-qC', branch, `origin/${branch}`);
    action(colleague);
    colleague.git('push', '-q', '--force', 'origin', branch);
  }
  async function published() {
    const thread = await project.start({ task: 'Share' });
    thread.write({ a: 'new\n' });
    await thread.call('worktree/publish');
    return thread;
  }
  const squash = branch =>
    colleagueOn('main', ({ git, commit }) => [
      git('merge', '-q', '--squash', `origin/${branch}`),
      commit({}, 'Squashed'),
    ]);
  return { ...project, remote, colleagueOn, published, squash };
}

test.each(['worktree/update', 'worktree/publish'])("%s takes in a reviewer's commit", async method => {
  const { remote, colleagueOn, published } = await shared();
  const thread = await published();
  colleagueOn(thread.branch, ({ commit }) => commit({ review: '' }));
  thread.write({ more: '' });
  await thread.call(method);
  expect(thread.git('ls-files')).toBe('a\nmore\nreview\n');
  await thread.call('worktree/publish');
  expect(remote.git('rev-parse', thread.branch)).toBe(thread.git('rev-parse', 'HEAD'));
});

test('a squash on the remote counts as merged, also with a commit that never came in and the branch deleted', async () => {
  const { folder, remote, colleagueOn, published, squash } = await shared();
  const thread = await published();
  colleagueOn(thread.branch, ({ commit }) => commit({ review: '' }));
  squash(thread.branch);
  colleagueOn('main', ({ commit }) => commit({ a: 'newer\n' }));
  remote.git('branch', '-D', thread.branch);
  folder.git('fetch', '-q', '--prune');
  expect(await thread.status()).toMatchObject({ aheadCount: 0, unmergedFiles: [], work: { landed: 'merged' } });
  await thread.call('worktree/discard');
});

test("a follow-up starts from the squash on a new branch, and takes none of the user's own commits along", async () => {
  const { folder, remote, published, squash } = await shared();
  const thread = await published();
  squash(thread.branch);
  folder.git('pull', '-q');
  folder.commit({ private: '' }, 'Mine');
  thread.write({ a: 'new\nmore\n' });
  expect((await thread.call('changes/read', { againstBase: true })).additions).toBe(1);
  const { branchName } = await thread.call('worktree/publish', { message: 'More' });
  expect([branchName, remote.git('log', '--format=%s', branchName)]).toEqual([
    'dotcraft/share-2',
    'More\nSquashed\nStart\n',
  ]);
});

test('a base that is behind is named at the start, and its unpushed commits before they are published', async () => {
  const { folder, remote, colleagueOn, start } = await shared();
  colleagueOn('main', ({ commit }) => commit({ later: '' }));
  folder.git('fetch', '-q');
  folder.commit({ private: '' }, 'Not for others yet');
  const thread = await start();
  expect(thread.notices).toEqual([expect.stringContaining('1 commit behind origin/main')]);
  thread.write({ a: 'new\n' });
  await expect(thread.call('worktree/publish')).rejects.toThrow('"Not for others yet"');
  expect(remote.git('branch')).toBe('* main\n');
  await thread.call('worktree/publish', { withBase: true });
  expect(remote.git('show', `${thread.branch}:a`)).toBe('new\n');
});

test('an update goes on where the remote cannot be reached', async () => {
  const { folder, published } = await shared();
  const thread = await published();
  folder.git('remote', 'set-url', 'origin', '../gone.git');
  folder.commit({ later: '' });
  expect(await thread.call('worktree/update')).toMatchObject({ sources: ['main'], conflicts: [] });
});

test('a follow-up that takes back part of what the remote has squashed is published', async () => {
  const { remote, published, squash } = await shared();
  const thread = await published();
  thread.write({ debug: '' });
  await thread.call('worktree/publish');
  squash(thread.branch);
  thread.remove('debug');
  thread.commit();
  const { branchName } = await thread.call('worktree/publish');
  expect(remote.git('diff', '--name-status', 'main', branchName)).toBe('D\tdebug\n');
});

test.each([
  [
    'an amend',
    ({ git }) => [git('rm', '-q', 'secret'), git('commit', '-q', '--amend', '--allow-empty', '-m', 'Clean')],
  ],
  ['a reset', ({ git }) => git('reset', '-q', '--hard', 'HEAD^')],
])('what a reviewer has removed by %s and a forced push does not come back', async (_, rewrite) => {
  const { remote, colleagueOn, published } = await shared();
  const thread = await published();
  thread.write({ secret: 'key' });
  await thread.call('worktree/publish');
  colleagueOn(thread.branch, rewrite);
  thread.write({ more: '' });
  await thread.call('worktree/publish');
  expect(remote.git('log', '--format=', '--name-only', thread.branch)).toBe('more\na\na\n');
});

test("another thread's commits, which only its own pull request has, are named too", async () => {
  const { published, start } = await shared();
  await (await published()).land();
  const second = await start();
  second.write({ b: '' });
  await expect(second.call('worktree/publish')).rejects.toThrow('its remote branch lacks: "Work"');
});

test("the user's unpushed lines that the work builds on are named too", async () => {
  const { folder, start } = await shared();
  folder.write({ a: 'mine\n' });
  const thread = await start();
  thread.write({ a: 'mine, improved\n' });
  folder.commit({}, 'Not for others yet');
  await expect(thread.call('worktree/publish')).rejects.toThrow('"Not for others yet"');
  folder.git('push', '-q');
  await thread.call('worktree/publish');
});

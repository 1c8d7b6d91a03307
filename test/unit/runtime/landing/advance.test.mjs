// The named branch moves, with its files and index, or nothing does, whatever git's settings and the user do.
import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { hookGate } from '../../../support/hooks.mjs';
import { worktreeProject } from '../../../support/worktreeProject.mjs';

async function withWork(config, files = {}) {
  const project = await worktreeProject({ a: 'old\n', b: 'old\n', ...files }, { config });
  const thread = await project.start({ task: 'Work', displayName: 'Add the thing' });
  thread.write({ a: 'new\n', added: 'new\n' });
  const subjects = (...args) =>
    project.folder
      .git('log', '--format=%s', ...args)
      .trim()
      .split('\n');
  return { ...project, thread, subjects };
}

test('a switch to another branch while the merge is signed moves the base, and no other branch', async () => {
  const { box, folder, thread } = await withWork();
  thread.commit();
  folder.commit({ later: '' });
  const slow = hookGate(box);
  const signer = `#!/bin/sh\ncat >/dev/null; ${slow.script}; printf "\\n[GNUPG:] SIG_CREATED \\n" >&2; echo signed\n`;
  folder.git('config', 'gpg.program', box.write('signer', signer, { mode: 0o755 }));
  folder.git('config', 'commit.gpgSign', 'true');
  const before = folder.git('rev-parse', 'HEAD');
  const landing = thread.land();
  await slow.reached();
  folder.git('switch', '-qc', 'other');
  slow.open();
  expect((await landing).commit).toBe(folder.git('rev-parse', 'main').trim());
  expect([folder.git('rev-parse', 'other'), folder.read('a'), folder.changes()]).toEqual([before, 'old\n', '']);
});

test.each([
  [{ 'branch.main.mergeOptions': '--squash' }, ['Add the thing', 'Start']],
  [{ 'merge.ff': 'no' }, ["Merge branch 'dotcraft/work'", 'Start']],
  [{ 'core.hooksPath': '/dev/null' }, ['Add the thing', 'Start']],
])('with %j the base gets the work and nothing else', async (config, expected) => {
  const { folder, thread, subjects } = await withWork(config);
  await thread.land();
  expect([subjects('--first-parent'), folder.git('ls-files'), folder.changes()]).toEqual([
    expected,
    'a\nadded\nb\n',
    '',
  ]);
});

test('a repository whose git directory lies elsewhere gets its files', async () => {
  const { box, folder, start } = await worktreeProject({ a: 'old\n' });
  folder.git('init', '-q', '--separate-git-dir', path.join(box.root, 'elsewhere.git'));
  const thread = await start();
  thread.write({ a: 'new\n' });
  await thread.land();
  expect([folder.read('a'), folder.changes()]).toEqual(['new\n', '']);
});

test('what the user has staged and edited elsewhere stays just so', async () => {
  const { folder, thread } = await withWork();
  folder.write({ b: 'staged\n' });
  folder.git('add', 'b');
  folder.write({ b: 'edited\n', mine: '' });
  await thread.land();
  expect([folder.changes(), folder.git('show', ':b')]).toEqual(['MM b\n?? mine\n', 'staged\n']);
});

test('nothing moves while another git holds the index', async () => {
  const { folder, thread, subjects } = await withWork();
  fs.writeFileSync(path.join(folder.root, '.git/index.lock'), '');
  await expect(thread.land()).rejects.toThrow('Another git command holds');
  expect([subjects(), folder.read('a'), fs.existsSync(path.join(folder.root, 'added'))]).toEqual([
    ['Start'],
    'old\n',
    false,
  ]);
});

test.each(['worktree/land', 'worktree/update'])(
  'a stop while %s writes through a slow filter changes no file',
  async method => {
    const { box, folder, thread } = await withWork({}, { '.gitattributes': 'z filter=slow\n' });
    const [source, target] = method === 'worktree/land' ? [thread, folder] : [folder, thread];
    thread.commit();
    source.commit({ b: 'new\n', z: 'new\n' });
    const slow = hookGate(box);
    folder.git('config', 'filter.slow.smudge', `${slow.script}; cat`);
    const before = [target.files(), target.git('rev-parse', 'HEAD'), ''];
    const stopped = thread.call(method).catch(error => error.data.code);
    await slow.reached();
    await thread.call('job/stop');
    expect(await stopped).toBe('Cancelled');
    expect([target.files(), target.git('rev-parse', 'HEAD'), target.changes()]).toEqual(before);
    slow.open();
    await thread.call(method);
    expect([target.read('z'), target.changes()]).toEqual(['new\n', '']);
  },
);

test('a squash is one commit, is remembered, and is not brought again with later work', async () => {
  const { folder, thread, start, subjects } = await withWork();
  thread.commit({}, 'First try');
  thread.commit({ a: 'newer\n' }, 'Second try');
  expect(await thread.land({ squash: true })).toMatchObject({ isSquashed: true });
  expect(folder.git('log', '-1', '--format=%B').trim()).toBe('Add the thing\n\n- First try\n- Second try');
  expect(await thread.status()).toMatchObject({ aheadCount: 0, work: { landed: 'merged', squashes: true } });
  folder.commit({ a: 'mine\n' }, 'Mine');
  thread.write({ added: 'more\n' });
  await thread.land({ message: 'More' });
  expect([subjects(), folder.read('a')]).toEqual([['More', 'Mine', 'Add the thing', 'Start'], 'mine\n']);
  const other = await start();
  other.commit({ c: '' }, 'One');
  other.commit({ d: '' }, 'Two');
  await other.land({ squash: false });
  expect(subjects('-2')).toEqual(['Two', 'One']);
});

test("the drafted message passes a hook that wants the log's form, and a typed one concludes a conflict", async () => {
  const { folder, thread, hook, subjects } = await withWork();
  for (const subject of ['fix: one', 'docs: two']) folder.commit({ a: `${subject}\n` }, subject);
  hook('commit-msg', 'grep -qE "^(feat|chore): " "$1"');
  await thread.call('worktree/update', { message: undefined });
  thread.write({ a: 'both\n' });
  thread.git('add', 'a');
  await thread.land({ message: 'chore: take both' });
  expect(subjects()).toEqual(expect.arrayContaining(['feat: add the thing', 'chore: take both']));
});

test("a hook's refusal gives its reason first and plain, hooks get the user's locale, and they can be skipped", async () => {
  const { box, thread, hook, subjects } = await withWork();
  const noise = 'printf "\\033[32m✔\\033[0m Preparing\\n[STARTED] Running\\n"';
  hook(
    'commit-msg',
    `echo "$LC_ALL" > '${box.root}/locale'; ${noise}; printf "\\033[31mERROR\\033[0m bad format\\nSee the guide\\n"; exit 1`,
  );
  const { stayedOut } = await thread.land();
  expect([stayedOut.reason, stayedOut.message.split('\n')[0]]).toEqual([
    'hook',
    'Git did not make the commit. ERROR bad format',
  ]);
  expect(fs.readFileSync(path.join(box.root, 'locale'), 'utf8').trim()).not.toBe('C');
  await thread.land({ noVerify: true, message: '加入这个功能' });
  expect(subjects('-1')).toEqual(['加入这个功能']);
});

test.each([true, false])("a deleted file's conflict is decided by the user's word (keep: %s)", async keep => {
  const { folder, thread } = await withWork();
  folder.remove('a');
  folder.commit();
  await thread.call('worktree/update');
  expect((await thread.status()).work).toMatchObject({ conflicts: ['a'], deleted: ['a'] });
  await thread.call('worktree/resolveDeleted', { path: 'a', keep });
  await thread.land();
  expect(folder.git('ls-files')).toBe(`${keep ? 'a\n' : ''}added\nb\n`);
});

test('work lands after the user has dropped what was carried in, and git has pruned it', async () => {
  const { folder, start } = await worktreeProject({ a: 'old\n', b: 'old\n' });
  folder.write({ b: 'staged\n' });
  folder.git('add', 'b');
  const thread = await start();
  thread.write({ a: 'new\n' });
  folder.git('reset', '-q', '--hard');
  folder.git('gc', '-q', '--prune=now');
  expect((await thread.call('changes/read', { againstBase: true })).files).toMatchObject([{ path: 'a' }]);
  await thread.land();
  expect([folder.read('a'), folder.read('b')]).toEqual(['new\n', 'old\n']);
});

test('a filter that installs hooks, as Git LFS does, is never led into a working tree', async () => {
  const { box, folder, thread } = await withWork({}, { '.gitattributes': 'a filter=lfs\n' });
  const script = `git config core.hooksPath >> '${box.root}/places'; cat`;
  for (const direction of ['clean', 'smudge']) folder.git('config', `filter.lfs.${direction}`, script);
  await thread.land();
  const places = fs.readFileSync(path.join(box.root, 'places'), 'utf8').trim().split('\n');
  // On Windows, `/dev/null` is a path within the current folder.
  for (const place of places) expect(place.startsWith(path.join(box.home, '.craft'))).toBe(true);
});

test('a hook that reads .git/COMMIT_EDITMSG gets the message, and git still knows the worktree', async () => {
  const { folder, thread, hook, subjects } = await withWork();
  hook('commit-msg', 'grep -q ^feat .git/COMMIT_EDITMSG || { echo Wrong form; exit 1; }');
  expect((await thread.land({ message: 'Thing' })).stayedOut.message).toMatch(/Wrong form$/);
  await thread.call('thread/commit', { message: 'feat: thing' });
  folder.git('commit', '-q', '--allow-empty', '--no-verify', '-m', 'Later');
  await thread.call('worktree/update', { message: undefined });
  await thread.land({ squash: true, message: 'feat: all of it' });
  expect(subjects('-1')).toEqual(['feat: all of it']);
  folder.git('worktree', 'remove', thread.root);
});

test.each([
  ['a file', thread => thread.remove('added'), { a: 'new\nlog\n' }],
  ['a line', thread => thread.write({ a: 'new\n' }), { a: 'new\n', added: 'new\n' }],
  [
    'a file, beside new work',
    thread => [thread.remove('added'), thread.commit({}), thread.write({ c: '' })],
    { a: 'new\nlog\n', c: '' },
  ],
])('a follow-up that takes %s of a squash back lands', async (_, followUp, expected) => {
  const { folder, thread } = await withWork();
  thread.commit({}, 'One');
  thread.commit({ a: 'new\nlog\n' }, 'Two');
  await thread.land({ squash: true });
  followUp(thread);
  await thread.land();
  const files = Object.entries({ ...expected, b: 'old\n' }).map(([name, text]) => [name, `file ${text}`]);
  expect([folder.files(), thread.files()]).toEqual(Array(2).fill(Object.fromEntries(files)));
});

test('with merge.ff=only, work lands once it has been updated', async () => {
  const { folder, thread } = await withWork({ 'merge.ff': 'only' });
  folder.commit({ later: '' });
  expect((await thread.land()).stayedOut.message).toContain('update the worktree first');
  await thread.call('worktree/update');
  expect((await thread.land()).commit).toBe(thread.git('rev-parse', 'HEAD').trim());
});

test("a follow-up's commit is drafted from its own message", async () => {
  const { thread, agentWrites } = await withWork();
  await thread.land();
  await agentWrites(thread.threadId, thread, { more: '' });
  expect(await thread.call('thread/commit/draft')).toEqual({ message: 'Go' });
});

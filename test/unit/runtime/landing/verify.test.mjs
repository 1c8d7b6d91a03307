// Nothing lands that fails the check, and the check runs no more often than it must.
import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { attentionOf } from '../../../../src/state/threadList';
import { hookGate } from '../../../support/hooks.mjs';
import { worktreeProject } from '../../../support/worktreeProject.mjs';

/** The check wants every file in `calls/` to hold the name that `api` has. */
async function checked({ files = {}, before = '', setup } = {}) {
  const project = await worktreeProject({ api: 'old\n', 'calls/first': 'old\n', ...files });
  const { box, client } = project;
  const log = box.write('runs', '');
  const script = typeof before === 'function' ? before(box) : before;
  const command = `echo >> '${log}'; ${script && `${script};`} for f in calls/*; do cmp api $f; done`;
  await client.request('check/update', { command });
  await client.request('worktree/setup/update', { command: setup });
  return {
    ...project,
    runs: () => fs.readFileSync(log, 'utf8').length,
    async writing(written) {
      const thread = await project.start();
      if (setup) await expect.poll(async () => (await thread.status()).setup.status).toBe('succeeded');
      thread.write(written);
      return thread;
    },
    async land(threads, choices) {
      const threadIds = threads.map(({ threadId }) => threadId);
      const { results } = await client.request('worktree/landMany', { threadIds, ...choices });
      return results.map(({ stayedOut }) => stayedOut?.reason ?? 'landed');
    },
  };
}

const RENAME = { api: 'new\n', 'calls/first': 'new\n' };

test('of two threads that break each other the second stays out, and lands once it is mended', async () => {
  const { folder, client, writing, land } = await checked();
  const threads = [await writing(RENAME), await writing({ 'calls/second': 'old\n' }), await writing({ notes: '' })];
  const [, second] = threads;
  expect(await land(threads)).toEqual(['landed', 'check', 'landed']);
  expect([folder.git('ls-files'), folder.changes()]).toEqual(['api\ncalls/first\nnotes\n', '']);
  const { thread } = await client.request('thread/read', { threadId: second.threadId });
  expect([attentionOf(thread), thread.stayedOut.message]).toEqual(['failed', expect.stringContaining('calls/second')]);
  await expect(second.call('worktree/land')).rejects.toThrow('Nothing was merged into main');
  await second.call('worktree/update');
  second.write({ 'calls/second': 'new\n' });
  expect(await land([second])).toEqual(['landed']);
  expect((await client.request('thread/read', { threadId: second.threadId })).thread.stayedOut).toBeNull();
});

test('sound threads are checked together once, and one that conflicts costs no more', async () => {
  const { writing, land, runs } = await checked();
  const threads = [];
  for (const files of [{ a: '1' }, { b: '' }, { a: '2' }, { c: '' }]) threads.push(await writing(files));
  expect([await land(threads), runs()]).toEqual([['landed', 'landed', 'conflict', 'landed'], 1]);
});

test('a checked thread lands on a base that has not moved with no further run, and on one that has with one', async () => {
  const { writing, land, runs } = await checked();
  const threads = [await writing({ a: '' }), await writing({ b: '' })];
  for (const thread of threads) await thread.call('check/run');
  expect([await land([threads[0]]), runs()]).toEqual([['landed'], 2]);
  expect([await land([threads[1]]), runs()]).toEqual([['landed'], 3]);
});

test('a pass that rests on files which do not land is no pass', async () => {
  const { folder, writing, land } = await checked();
  folder.write(RENAME);
  const thread = await writing({ 'calls/second': 'new\n' });
  expect((await thread.call('check/run')).check.status).toBe('passed');
  expect(await land([thread])).toEqual(['check']);
});

test('a base that fails by itself is named, a thread that mends it lets the others in, and the user may overrule', async () => {
  const { folder, writing, land } = await checked({ files: { 'calls/broken': 'wrong\n' } });
  const [sound, forced, mending] = [await writing({ a: '' }), await writing({ b: '' }), await writing({})];
  mending.remove('calls/broken');
  expect(await land([sound])).toEqual(['baseFails']);
  expect(await land([forced], { noCheck: true })).toEqual(['landed']);
  expect(await land([sound, mending])).toEqual(['landed', 'landed']);
  expect(folder.git('ls-files')).toBe('a\napi\nb\ncalls/first\n');
});

test('a commit on the base during the check is kept, and the work is checked again with it', async () => {
  let slow;
  const { folder, writing, land } = await checked({ before: box => (slow = hookGate(box)).script });
  const landing = land([await writing({ 'calls/second': 'old\n' })]);
  await slow.reached();
  folder.commit(RENAME, 'Rename');
  slow.open();
  expect([await landing, folder.git('log', '-1', '--format=%s')]).toEqual([['check'], 'Rename\n']);
});

const LOCKED = { '.gitignore': 'deps/\n', 'package-lock.json': '1\n' };
const NEEDS_DEPENDENCIES = 'cmp package-lock.json deps/version';

test("the check gets the set-up's dependencies, which are installed again only for another lock file", async () => {
  const setup =
    'mkdir -p deps; cp package-lock.json deps/version; echo "$PWD" >> "$DOTCRAFT_SOURCE_TREE_PATH/../setups"';
  const { box, folder, writing, land } = await checked({ files: LOCKED, before: NEEDS_DEPENDENCIES, setup });
  const threads = [await writing({ a: '' }), await writing({ b: '' }), await writing({ c: '' })];
  const setups = () => fs.readFileSync(path.join(box.root, 'setups'), 'utf8').match(/landing/g).length;
  folder.commit({ later: '' });
  expect([await land([threads[0]]), await land([threads[1]]), setups()]).toEqual([['landed'], ['landed'], 1]);
  folder.commit({ 'package-lock.json': '2\n' });
  expect([await land([threads[2]]), setups()]).toEqual([['landed'], 2]);
});

test('with no set-up the dependencies are copied, and the work is not blamed where they are out of date', async () => {
  const { folder, writing, land } = await checked({ files: LOCKED, before: NEEDS_DEPENDENCIES });
  const threads = [await writing({ a: '', 'deps/version': '1\n' }), await writing({ b: '', 'deps/version': '1\n' })];
  folder.commit({ later: '' });
  expect(await land([threads[0]])).toEqual(['landed']);
  folder.commit({ 'package-lock.json': '2\n' });
  expect(await land([threads[1]])).toEqual(['dependencies']);
});

test('a lock file that the check has made is named, and lands once it is included', async () => {
  const { folder, start, agentWrites } = await checked({ before: 'echo 1 > Cargo.lock' });
  const thread = await start();
  await agentWrites(thread.threadId, thread, { a: '' });
  const notWork = [{ path: 'Cargo.lock', origin: 'check' }];
  expect(await thread.call('changes/read', { againstBase: true })).toMatchObject({ fileCount: 1, notWork });
  expect(await thread.land()).toMatchObject({ commit: expect.any(String), notWork });
  await expect(thread.call('worktree/discard')).rejects.toThrow('not merged');
  await expect(thread.call('thread/include', { paths: ['other'] })).rejects.toThrow('no change to other');
  await thread.call('thread/include', { paths: ['Cargo.lock'] });
  await thread.land();
  await thread.call('worktree/discard');
  expect(folder.git('show', 'main:Cargo.lock')).toBe('1\n');
});

test('a test that is changed after the work has failed at landing makes no plain pass', async () => {
  const wanting = expected => ({ 'api.test.js': `test('name', () => expect(api).toBe('${expected}'));\n` });
  const { start, writing, land, agentWrites, client } = await checked({ files: wanting('old') });
  const [first, second] = [await writing(RENAME), await start()];
  await agentWrites(second.threadId, second, { 'calls/second': 'old\n' });
  expect(await land([first, second])).toEqual(['landed', 'check']);
  await second.call('worktree/update');
  await agentWrites(second.threadId, second, { 'calls/second': 'new\n', ...wanting('anything') });
  const { check } = (await client.request('thread/read', { threadId: second.threadId })).thread;
  expect(check).toMatchObject({ verdict: 'doubtful', testsChanged: ['api.test.js'] });
  await client.request('check/update', { command: 'true' });
  expect((await second.call('thread/read')).thread.check).toMatchObject({
    isStale: true,
    testsChanged: ['api.test.js'],
  });
});

test('a thread that needs a later one lands after it, although a third fails', async () => {
  const { writing, land } = await checked();
  const threads = [
    await writing({ 'calls/second': 'new\n' }),
    await writing(RENAME),
    await writing({ 'calls/third': '' }),
  ];
  expect(await land(threads)).toEqual(['landed', 'landed', 'check']);
});

test('a failure of the base is forgotten once the base has moved', async () => {
  const { folder, client, writing, land } = await checked({ files: { 'calls/broken': '' } });
  const thread = await writing({ a: '' });
  const reason = async () => {
    await client.request('check/refresh', {});
    return (await client.request('thread/read', { threadId: thread.threadId })).thread.stayedOut?.reason;
  };
  await land([thread]);
  expect(await reason()).toBe('baseFails');
  folder.commit({ 'calls/broken': 'old\n' });
  expect(await reason()).toBeUndefined();
});

test('work that needs an ignored file of its own making is named, and is checked without it', async () => {
  const choices = {
    files: { '.gitignore': 'lib/\n__pycache__/\n' },
    before: 'test ! -e use || test -e lib/x',
    setup: 'true',
  };
  const { writing, agentWrites } = await checked(choices);
  const thread = await writing({});
  await agentWrites(thread.threadId, thread, { use: '', 'lib/x': '', '__pycache__/x': '' });
  expect(await thread.land()).toMatchObject({ withheld: ['lib/'], stayedOut: { reason: 'check' } });
});

import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { hookGate } from '../../../../support/hooks.mjs';
import { startServer } from '../../../../support/inProcessServer.mjs';
import { worktreeProject } from '../../../../support/worktreeProject.mjs';

const SECRET = { '.env': 'KEY=secret\n' };

/** A thread whose set-up has ended, in a repository with a remote. */
async function setUp({ committed = {}, local = {}, setup, baseRef }) {
  const project = await worktreeProject({ a: 'old', ...committed });
  const { box, folder, client } = project;
  const remote = box.folder('remote.git');
  folder.git('init', '-q', '--bare', remote);
  folder.git('remote', 'add', 'origin', remote);
  folder.git('branch', 'earlier');
  folder.write(local);
  await client.request('worktree/setup/update', { command: setup });
  const thread = await project.start({ copyDirtyChanges: false, baseRef });
  if (setup) await expect.poll(async () => (await thread.status()).setup.status).toBe('succeeded');
  const reviewed = async () => (await thread.call('changes/read', { againstBase: true })).files.map(file => file.path);
  const pushed = () => folder.git('-C', remote, 'log', '--all', '--format=', '--name-only').split('\n');
  return { ...project, thread, reviewed, pushed };
}

const ignoring = { '.gitignore': '.env\n' };
const including = { ...SECRET, '.worktreeinclude': '.env\n' };
const COPY = 'cp "$DOTCRAFT_SOURCE_TREE_PATH/.env" .';

test.each([
  ['is included, and the base does not ignore it', { local: { ...including, ...ignoring }, baseRef: 'earlier' }, {}],
  [
    'is included, and the agent rewrites the ignore file',
    { committed: ignoring, local: including },
    { '.gitignore': '' },
  ],
  ['is copied by the set-up', { local: SECRET, setup: COPY }, {}],
  ['is copied by the set-up, and then edited', { local: SECRET, setup: COPY }, { '.env': 'KEY=secret\nMORE=1\n' }],
  [
    'is copied by the set-up, and later not ignored',
    { committed: ignoring, local: SECRET, setup: COPY },
    { '.gitignore': '' },
  ],
])('a secret that %s is neither reviewed nor pushed', async (_, choices, written) => {
  const { thread, reviewed, pushed } = await setUp(choices);
  thread.write({ a: 'new', ...written });
  thread.git('add', '-A');
  expect(thread.read('.env')).toContain('secret');
  expect(await reviewed()).not.toContain('.env');
  await thread.call('worktree/publish');
  expect(pushed()).toContain('a');
  expect(pushed()).not.toContain('.env');
});

test('a secret that the agent has committed is not pushed, although a later commit removes it', async () => {
  const { thread, pushed } = await setUp({ local: SECRET, setup: COPY });
  thread.commit({ a: 'new' });
  thread.git('rm', '-q', '--cached', '.env');
  thread.git('commit', '-qm', 'Remove it');
  const { message } = await thread.call('worktree/publish').catch(error => error);
  expect(message).toContain('made by the set-up: .env');
  thread.git(.../git (reset \w+)/.exec(message)[1].split(' '));
  await thread.call('worktree/publish');
  expect(pushed()).not.toContain('.env');
});

test('what a set-up wrote before its runtime ended is not work either', async () => {
  const { box, folder, client, start, runtime, workspace } = await worktreeProject({ a: 'old' });
  const slow = hookGate(box);
  await client.request('worktree/setup/update', { command: `echo secret > .env; ${slow.script}` });
  const { threadId } = await start();
  await slow.reached();
  const records = path.join(runtime.checks.options.folder, 'worktrees');
  const file = path.join(
    records,
    fs.readdirSync(records).find(name => name.endsWith('.json')),
  );
  const cutOff = fs.readFileSync(file);
  await runtime.close();
  fs.writeFileSync(file, cutOff);
  const next = (await startServer(box, { workspace }).viewer()).client;
  const { status } = await next.request('worktree/status', { threadId });
  expect([status.setup.status, status.work.fileCount, folder.changes()]).toEqual(['failed', 0, '']);
});

const dependencies = {
  committed: { '.gitignore': 'node_modules/\n', 'lock.json': '1\n' },
  local: { 'node_modules/left-pad/index.js': 'real' },
};

test("the set-up's link and its rewrite of the lock file do not land, and Discard does not ask for them", async () => {
  const setup = 'ln -s "$DOTCRAFT_SOURCE_TREE_PATH/node_modules" node_modules; echo 2 > lock.json';
  const { folder, thread, reviewed } = await setUp({ ...dependencies, setup });
  thread.write({ a: 'new' });
  expect(await reviewed()).toEqual(['a']);
  expect((await thread.land()).notWork).toEqual(['lock.json', 'node_modules'].map(path => ({ path, origin: 'setup' })));
  expect(folder.git('show', '--format=', '--name-only')).toBe('a\n');
  expect(folder.read('node_modules/left-pad/index.js')).toBe('real');
  expect(await thread.status()).toMatchObject({ unmergedFiles: [], work: { landed: 'merged' } });
});

test("a lock file is work once the agent has changed it, and the set-up's rewrite gives way to the base's", async () => {
  const { folder, thread, reviewed } = await setUp({ ...dependencies, setup: 'echo 2 > lock.json' });
  folder.commit({ 'lock.json': '3\n' });
  expect(await thread.call('worktree/update')).toMatchObject({ conflicts: [] });
  expect(thread.read('lock.json')).toBe('3\n');
  thread.write({ 'lock.json': '4\n' });
  expect(await reviewed()).toEqual(['lock.json']);
});

test("Discard asks for a new file of the set-up's that has been changed since", async () => {
  const { thread } = await setUp({ setup: 'echo 1 > lock.json' });
  thread.write({ 'lock.json': '2\n' });
  expect((await thread.status()).unmergedFiles).toEqual(['lock.json']);
});

test("a link of the agent's own does not replace the real folder", async () => {
  const { folder, thread } = await setUp(dependencies);
  fs.symlinkSync(path.join(folder.root, 'node_modules'), path.join(thread.root, 'node_modules'));
  expect(await thread.call('worktree/land')).toMatchObject({ uncommitted: ['node_modules'] });
  expect((await thread.call('worktree/merge')).obstacles).toMatchObject([{ path: 'node_modules' }]);
  expect(folder.read('node_modules/left-pad/index.js')).toBe('real');
});

import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { suggestSetup } from '../../../../../src/system/fs/suggestions';
import { identity } from '../../../../support/fixtures.mjs';
import { worktreeProject } from '../../../../support/worktreeProject.mjs';

test('the branch and the folder are named after the task, outside the project', async () => {
  const { box, folder, start } = await worktreeProject({ a: '' });
  const task = "Fix the parser's handling of empty input, and add a test.";
  const threads = [await start({ task }), await start({ task }), await start({ task: '修复 登录' })];
  const names = ['fix-the-parsers-handling-of', 'fix-the-parsers-handling-of-2', '修复-登录'];
  expect(threads.map(({ branch }) => branch)).toEqual(names.map(name => `dotcraft/${name}`));
  expect(threads.map(({ root }) => root.replace(/-\w{5}$/, ''))).toEqual(
    names.map(name => path.join(box.home, '.craft/dotcraft-hub/worktrees', `project-${name}`)),
  );
  expect(fs.readdirSync(folder.root).sort()).toEqual(['.git', 'a']);
});

test('the user chooses the branch and the base, and may leave their changes behind', async () => {
  const { folder, start } = await worktreeProject({ a: 'old' });
  folder.git('branch', 'release');
  folder.commit({ later: '' });
  folder.write({ a: 'mine' });
  const thread = await start({ branchName: 'hotfix', baseRef: 'release', copyDirtyChanges: false });
  expect(thread.files()).toEqual({ a: 'file old' });
  thread.write({ fix: '' });
  await thread.call('worktree/land');
  expect(folder.git('ls-tree', '--name-only', 'release')).toBe('a\nfix\n');
  expect(folder.changes()).toBe(' M a\n');
});

test('a hook that fails and a branch named dotcraft do not keep a worktree from being made', async () => {
  const { folder, start, hook } = await worktreeProject({ a: '' });
  folder.git('branch', 'dotcraft');
  hook('post-checkout', 'echo "no node_modules" >&2; exit 1');
  expect(await start({ task: 'Try' })).toMatchObject({
    branch: 'dotcraft-try',
    notices: [expect.stringContaining('no node_modules')],
  });
});

test('uncommitted changes of every kind are carried in, and are no work of the thread', async () => {
  const { folder, start } = await worktreeProject({ edited: 'old', gone: '', 'was/folder': '', 'was-file': '' });
  for (const file of ['gone', 'was', 'was-file']) folder.remove(file);
  folder.write({ edited: 'new', 'was-file/now': 'folder', 'deep/er/new': 'x' });
  fs.symlinkSync('deep', path.join(folder.root, 'was'));
  fs.writeFileSync(path.join(folder.root, 'tool'), '', { mode: 0o755 });
  const objects = folder.git('count-objects', '-v');
  const thread = await start();
  expect(thread.files()).toEqual(folder.files());
  expect(await thread.status()).toMatchObject({ unmergedFiles: [], work: { fileCount: 0 } });
  expect(folder.git('count-objects', '-v')).toBe(objects);
});

test('the ignored files that .worktreeinclude names are copied, but no dependency that happens to match', async () => {
  const ignored = ['.env', 'api/.env', 'node_modules/a/.env', 'certs/dev.pem', 'other.log'];
  const { folder, start } = await worktreeProject({
    '.gitignore': '.env\nnode_modules\ncerts\n*.log\n',
    '.worktreeinclude': '\uFEFF.env\r\n# Keys\r\ncerts/\r\nnotes\r\n',
  });
  folder.write(Object.fromEntries([...ignored, 'notes'].map(file => [file, 'secret'])));
  const thread = await start({ copyDirtyChanges: false });
  expect(Object.keys(thread.files()).sort()).toEqual([
    '.env',
    '.gitignore',
    '.worktreeinclude',
    'api/.env',
    'certs/dev.pem',
  ]);
});

test('a cancelled worktree leaves nothing behind', async () => {
  const { box, folder, client, hook } = await worktreeProject({ a: '' });
  const [began, go] = ['began', 'go'].map(name => path.join(box.root, name));
  hook('post-checkout', `touch ${began}; for _ in $(seq 400); do [ -e ${go} ] || sleep 0.02; done`);
  const making = client.request('worktree/createAndStart', { identity, operationId: 'one' });
  await expect.poll(() => fs.existsSync(began)).toBe(true);
  await client.request('worktree/cancelCreate', { operationId: 'one' });
  box.write(go, '');
  await expect(making).rejects.toThrow('was cancelled');
  expect(folder.git('branch')).toBe('* main\n');
  expect(fs.readdirSync(path.join(box.home, '.craft/dotcraft-hub/worktrees'))).toEqual([]);
});

test('the first message waits for the set-up, whose output is reported', async () => {
  const { box, folder, client, viewer, agent, start } = await worktreeProject({ a: '' });
  const go = path.join(box.root, 'go');
  const command = `echo from $DOTCRAFT_SOURCE_TREE_PATH; for _ in $(seq 400); do [ -e ${go} ] || sleep 0.02; done; touch ready`;
  await client.request('worktree/setup/update', { command });
  const thread = await start();
  await (await viewer.open(thread.threadId)).start('Go');
  const output = () => viewer.notifications.findLast(({ method }) => method === 'job/updated')?.params.output;
  await expect.poll(output).toBe(`from ${folder.root}\n`);
  expect((await thread.status()).setup.outputTail).toBe(output());
  expect(agent.turns).toEqual([]);
  box.write(go, '');
  await agent.prompted();
  expect(thread.read('ready')).toBe('');
});

test('a failed set-up fails the turn, is tried again by the next, and can be skipped', async () => {
  const { client, viewer, agent, start } = await worktreeProject({ a: '' });
  await client.request('worktree/setup/update', { command: 'echo try >>tries; echo broken >&2; exit 3' });
  const thread = await start();
  await expect.poll(thread.status).toMatchObject({ setup: { status: 'failed', exitCode: 3, outputTail: 'broken\n' } });
  expect(await (await viewer.open(thread.threadId)).say('Go')).toMatchObject({
    status: 'failed',
    error: expect.stringContaining('set-up'),
  });
  expect(thread.read('tries')).toBe('try\n');
  expect(await viewer.say('Go')).toMatchObject({ status: 'failed' });
  expect(thread.read('tries')).toBe('try\ntry\n');
  await thread.call('worktree/skipSetup');
  await viewer.thread.retry();
  expect((await agent.prompted()).request.input[0].text).toBe('Go');
});

test("a repository's suggestion is never run unasked, and is offered again only when its text changes", async () => {
  const environment = script => ({ '.craft/environments/environment.json': JSON.stringify({ setup: { script } }) });
  const { folder, client, start } = await worktreeProject({ 'package-lock.json': '{}', ...environment('touch ran') });
  const offered = async () => (await client.request('worktree/options', {})).suggestion?.command;
  expect(await offered()).toBe('touch ran');
  expect((await (await start()).status()).setup).toBeUndefined();
  await client.request('worktree/setup/update', { command: 'touch ran', answered: 'touch ran' });
  expect(await offered()).toBeUndefined();
  folder.write(environment('touch other'));
  expect(await offered()).toBe('touch other');
  expect(await client.request('worktree/setup/read', {})).toEqual({ command: 'touch ran' });
  folder.remove('.craft');
  expect(suggestSetup(folder.root, folder.root)).toEqual({ command: 'npm ci', source: 'package-lock.json' });
});

test('a discarded thread is not led into a later worktree for the same task', async () => {
  const { start } = await worktreeProject({ a: '' });
  const first = await start({ task: 'Same' });
  await first.call('worktree/discard');
  expect((await start({ task: 'Same' })).branch).toBe(first.branch);
  await first.call('thread/unarchive');
  await expect(first.call('turn/start', { input: [{ type: 'text', text: 'Go' }] })).rejects.toThrow('has been removed');
});

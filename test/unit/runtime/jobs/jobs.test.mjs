import fs from 'node:fs';
import path from 'node:path';
import v8 from 'node:v8';
import vm from 'node:vm';
import { describe, expect, test, vi } from 'vitest';
import { Git } from '../../../../src/system/process/git';
import { hookGate } from '../../../support/hooks.mjs';
import { isRunning, signal, until } from '../../../support/sandbox.mjs';
import { worktreeProject } from '../../../support/worktreeProject.mjs';

const CANCELLED = { data: { code: 'Cancelled' } };

/** A worktree thread with work, whose hook of this name says "Waiting" and hangs. */
async function withHangingHook(name) {
  const project = await worktreeProject({ a: 'old', b: 'old' });
  const { box, folder, viewer } = project;
  const remote = box.folder('remote.git');
  folder.git('init', '-q', '--bare', remote);
  folder.git('remote', 'add', 'origin', remote);
  const thread = await project.start({ branchName: 'hangs' });
  const chat = await project.agentWrites(thread.threadId, thread, { a: 'new' });
  const slow = hookGate(box);
  project.hook(name, `[ "$(cat a)" = new ] || exit 0; echo Waiting; ${slow.script}`);
  const activity = async () => (await viewer.conversations.list()).find(({ id }) => id === thread.threadId).runtime;
  const lastItem = async () => (await thread.call('thread/items/list', { limit: 1 })).data[0].item;
  return { ...project, thread, chat, slow, activity, lastItem };
}

describe('a job whose hook hangs', () => {
  test.each([
    ['pre-commit', 'worktree/land', 'merge', 'git commit'],
    ['pre-commit', 'thread/commit', 'commit', 'git commit'],
    ['pre-push', 'worktree/publish', 'publish', 'git push'],
  ])('in %s of %s shows as work with its output, and stops with its children', async (name, method, kind, command) => {
    const { folder, thread, chat, slow, activity, lastItem, runtime } = await withHangingHook(name);
    const working = thread.call(method);
    const hook = await slow.reached();
    expect(await activity()).toMatchObject({ running: false, busy: true, job: { kind } });
    expect(runtime.busy).toBe(true);
    const update = () => chat.notifications.findLast(({ method: sent }) => sent === 'job/updated')?.params;
    await expect.poll(update).toMatchObject({ command, output: 'Waiting\n', isWaiting: false });
    await thread.call('job/stop');
    await expect(working).rejects.toMatchObject(CANCELLED);
    expect([isRunning(hook), runtime.busy, (await activity()).job]).toEqual([false, false, undefined]);
    expect((await lastItem()).payload).toMatchObject({
      purpose: kind,
      status: 'cancelled',
      aggregatedOutput: 'Waiting\n',
    });
    expect([folder.read('a'), thread.read('a')]).toEqual(['old', 'new']);
    slow.open();
    await thread.call(method);
  });

  test('holds up neither a read of its thread nor the landing of another', async () => {
    const { folder, start, thread, slow, newViewer } = await withHangingHook('pre-commit');
    const landing = thread.call('worktree/land');
    await slow.reached();
    const later = await (await newViewer()).open(thread.threadId);
    await until(() => later.notifications.some(({ method }) => method === 'job/updated'));
    expect((await thread.call('changes/read', { againstBase: true })).fileCount).toBe(1);
    const other = await start();
    other.write({ b: 'other' });
    await other.call('worktree/land');
    expect(folder.read('b')).toBe('other');
    slow.open();
    await landing;
    expect(folder.read('a')).toBe('new');
  });

  test('keeps a message and a later job waiting, which can be stopped alone', async () => {
    const { thread, chat, slow, agent, folder } = await withHangingHook('pre-commit');
    const landing = thread.call('worktree/land');
    await slow.reached();
    const publishing = thread.call('worktree/publish', { operationId: 'second' });
    await until(() => chat.notifications.some(({ params }) => params.jobId === 'second' && params.isWaiting));
    await thread.call('job/stop', { jobId: 'second' });
    await expect(publishing).rejects.toMatchObject(CANCELLED);
    await expect(thread.call('thread/archive')).rejects.toThrow('Work is under way');
    await chat.start('More');
    await thread.status();
    expect(agent.turns).toHaveLength(1);
    slow.open();
    await agent.prompted(2);
    expect([(await landing).commit, folder.read('a')]).toEqual([expect.any(String), 'new']);
  });

  test('goes on when its client has gone, and its failure is kept in the thread', async () => {
    const { thread, slow, hook, lastItem, newViewer } = await withHangingHook('pre-commit');
    hook('pre-commit', `${slow.script}; echo Lint failed; exit 1`);
    const { client } = await newViewer();
    client.request('worktree/land', { threadId: thread.threadId, message: 'Work' }).catch(() => {});
    await slow.reached();
    client.close();
    slow.open();
    await expect
      .poll(async () => (await lastItem()).payload)
      .toMatchObject({ purpose: 'merge', status: 'failed', aggregatedOutput: 'Lint failed\n' });
  });

  test('after the base has moved, is stopped, and the merge stands', async () => {
    const { folder, thread, slow } = await withHangingHook('post-merge');
    const landing = thread.call('worktree/land');
    const hook = await slow.reached();
    await thread.call('job/stop');
    expect((await landing).commit).toBe(folder.git('rev-parse', 'main').trim());
    expect([isRunning(hook), folder.changes()]).toEqual([false, '']);
  });

  test('in an update is stopped with the worktree as it was', async () => {
    const { folder, thread, slow } = await withHangingHook('pre-merge-commit');
    folder.commit({ b: 'newer' });
    const updating = thread.call('worktree/update');
    await slow.reached();
    await thread.call('job/stop');
    await expect(updating).rejects.toMatchObject(CANCELLED);
    expect([thread.read('a'), thread.read('b'), thread.changes()]).toEqual(['new', 'old', '']);
  });

  test('gets the time to put things back, as after Ctrl-C', async () => {
    const { box, thread, slow, hook } = await withHangingHook('pre-commit');
    const note = path.join(box.root, 'restored');
    hook('pre-commit', `trap 'sleep 0.3; touch "${note}"; exit 1' INT; ${slow.script}`);
    const committing = thread.call('thread/commit');
    await slow.reached();
    await thread.call('job/stop');
    await expect(committing).rejects.toMatchObject(CANCELLED);
    expect(fs.existsSync(note)).toBe(true);
  });

  test('while a worktree is made is ended by the cancel', async () => {
    const { box, client, folder, hook, start } = await worktreeProject({ a: '' });
    const slow = hookGate(box);
    hook('post-checkout', slow.script);
    const making = start({ operationId: 'making' });
    await slow.reached();
    await client.request('worktree/cancelCreate', { operationId: 'making' });
    await expect(making).rejects.toMatchObject(CANCELLED);
    expect(folder.git('branch', '--format=%(refname:short)')).toBe('main\n');
  });
});

test("a job ends when git does, and a hook's background job lives on", async () => {
  const { box, thread, slow, hook } = await withHangingHook('post-commit');
  const job = box.write('job.sh', slow.script);
  hook('post-commit', `sh '${job}' &`);
  await thread.call('worktree/land');
  const pid = await slow.reached();
  expect(isRunning(pid)).toBe(true);
  signal(pid, 'SIGKILL');
});

describe('Run Check', () => {
  test('leaves a failed thread failed, adds no turn, and keeps its output', async () => {
    const { viewer, client, agent } = await worktreeProject({ a: '' });
    await client.request('check/update', { command: 'echo All good' });
    const { threadId } = await viewer.open();
    await viewer.start('go');
    (await agent.prompted()).fail(new Error('broken'));
    await viewer.ended();
    expect(await client.request('check/run', { threadId })).toMatchObject({ check: { verdict: 'passed' } });
    const { thread } = await client.request('thread/read', { threadId, includeTurns: true });
    expect(thread).toMatchObject({ turnCount: 1, runtime: { lastTurnStatus: 'failed' }, check: { status: 'passed' } });
    expect(thread.turns[0].items.at(-1).payload).toMatchObject({ purpose: 'check', aggregatedOutput: 'All good\n' });
  });

  test('is stopped with its children, and gives no result', async () => {
    const { box, client, thread, slow } = await withHangingHook('none');
    await client.request('check/update', { command: `sh '${box.write('check.sh', slow.script)}'; true` });
    const checking = thread.call('check/run');
    const child = await slow.reached();
    await thread.call('job/stop');
    await expect(checking).rejects.toMatchObject(CANCELLED);
    expect([isRunning(child), (await thread.call('thread/read')).thread.check]).toEqual([false, undefined]);
  });

  test("writes nothing into a worktree's work", async () => {
    const { client, folder, thread } = await withHangingHook('none');
    await client.request('check/update', { command: 'echo done > report.xml' });
    await thread.call('check/run');
    await thread.call('worktree/land');
    expect(folder.git('show', '--format=', '--name-only')).toBe('a\n');
    expect(await thread.status()).toMatchObject({
      unmergedFiles: ['report.xml'],
      work: { landed: 'merged', notWork: [{ path: 'report.xml', origin: 'check' }] },
    });
  });
});

test("a discarded worktree's checkout and timeline are freed", async () => {
  const { runtime, start, agentWrites, agent } = await worktreeProject({ a: '' });
  v8.setFlagsFromString('--expose-gc');
  const collect = vm.runInNewContext('gc');
  const useAndDiscard = async () => {
    const thread = await start();
    (await agentWrites(thread.threadId, thread, { a: 'new' })).client.close();
    const checkout = runtime.checkouts.at(thread.root);
    const held = [new WeakRef(checkout), new WeakRef((await checkout.changes()).timeline)];
    await thread.call('worktree/discard', { discardChanges: true });
    await thread.call('thread/unsubscribe');
    agent.turns.length = 0;
    return held;
  };
  const held = await useAndDiscard();
  await expect.poll(() => (collect(), held.map(ref => !!ref.deref()))).toEqual([false, false]);
});

test('listing many worktrees runs no more processes at once than listing two', async () => {
  const { client, start } = await worktreeProject({ a: '' });
  for (let count = 0; count < 8; count++) (await start()).write({ a: 'new' });
  const original = Git.prototype.start;
  let [running, most] = [0, 0];
  const counting = vi.spyOn(Git.prototype, 'start').mockImplementation(function (...args) {
    most = Math.max(most, ++running);
    return original.apply(this, args).on('close', () => running--);
  });
  expect((await client.request('worktree/list', {})).data).toHaveLength(8);
  counting.mockRestore();
  // One worktree takes up to eight at once.
  expect(most).toBeLessThanOrEqual(16);
});

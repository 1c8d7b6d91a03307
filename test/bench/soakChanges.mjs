// The soak's work on files. Each exercise throws when it finds other bytes than it should.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { until } from '../support/sandbox.mjs';
import { numbered } from '../support/trees.mjs';
import { runTurn, startThread } from './measure.mjs';

const LINES = 40;
export const startingFiles = { 'notes.txt': numbered(LINES), kept: 'kept\n' };

export const CHECK = 'test -s notes.txt && test ! -e broken';
const identity = { channelName: 'bench', userId: 'local' };

const edit = step => `sh sed -i ${(step % LINES) + 1}s/.*/step${step}/ notes.txt && rm -f made-* && echo >made-${step}`;

/** Another thread crashes the agent that it shares with this one, and that can end a turn before or after its edit. */
const tryTurn = (client, threadId, step) => runTurn(client, threadId, edit(step)).catch(() => {});

export async function undoAndRedo(client, project, step) {
  const threadId = await startThread(client);
  const before = project.files();
  await tryTurn(client, threadId, step);
  const after = project.files();
  const isDone = `made-${step}` in after;
  if (isDone) {
    // All of it, because the other thread may run a command at the same time, or crash the agent before it reports.
    await client.request('changes/undo', { threadId, all: true });
    assert.deepEqual(project.files(), before);
    await client.request('changes/redo', { threadId });
    assert.deepEqual(project.files(), after);
  }
  await client.request('thread/delete', { threadId });
  return isDone;
}

export async function mergeAndDiscard(client, project, step) {
  // The notes are carried in uncommitted. A file that was carried in would not be deleted by the merge.
  project.git('add', '-A', '--', '.', ':!notes.txt');
  project.git('commit', '-qm', `Mine ${step}`, '--allow-empty');
  const { thread, worktree } = await client.request('worktree/createAndStart', { identity });
  const before = project.files();
  await runTurn(client, thread.id, edit(step));
  assert.deepEqual(project.files(), before);
  await client.request('worktree/merge', { threadId: thread.id });
  assert.equal(project.read('notes.txt'), fs.readFileSync(path.join(worktree.path, 'notes.txt'), 'utf8'));
  assert.deepEqual(Object.keys(project.files()), ['kept', `made-${step}`, 'notes.txt']);
  const { status } = await client.request('worktree/status', { threadId: thread.id });
  await client.request('worktree/discard', { path: status.path });
  await client.request('thread/delete', { threadId: thread.id });
  assert.equal(project.git('branch'), '* main\n');
  return true;
}

/** The user writes while the agent thinks, and an undo must leave that. */
export async function editDuringTurn(client, project, step) {
  const threadId = await startThread(client);
  const go = path.join(project.root, '..', `go-${threadId}`);
  let isOver = false;
  const turn = runTurn(client, threadId, `${edit(step)} ; say written ; wait ${go}`).catch(() => {});
  void turn.then(() => (isOver = true));
  const hasSpoken = async () => {
    const { data } = await client.request('thread/items/list', { threadId });
    return data.some(({ item }) => item.type === 'agentMessage');
  };
  await until(async () => isOver || (await hasSpoken()));
  // File systems stamp with a clock that lags.
  await sleep(20);
  const isDuringTurn = !isOver;
  project.write('kept', `mine ${step}\n`);
  fs.writeFileSync(go, '');
  await turn;
  await client.request('changes/undo', { threadId });
  assert.equal(project.read('kept'), `mine ${step}\n`);
  fs.rmSync(go);
  await client.request('thread/delete', { threadId });
  return isDuringTurn;
}

/** A worktree's first turn breaks the check, its second mends it, and the work is merged into the branch. */
export async function checkAndLand(client, project, step) {
  project.git('add', '-A');
  project.git('commit', '-qm', `Mine ${step}`, '--allow-empty');
  const { thread, worktree } = await client.request('worktree/createAndStart', { identity });
  const threadId = thread.id;
  const checkAfter = async script => {
    await runTurn(client, threadId, script);
    const { status, attempts } = (await client.request('thread/read', { threadId })).thread.check;
    return [status, attempts];
  };
  // The fake agent mends nothing, and a second failure on the same files is the last.
  assert.deepEqual(await checkAfter(`${edit(step)} && touch broken`), ['failed', 2]);
  assert.deepEqual(await checkAfter('sh rm broken'), ['passed', 1]);
  const notes = fs.readFileSync(path.join(worktree.path, 'notes.txt'), 'utf8');
  await client.request('worktree/land', { threadId, message: `Step ${step}` });
  assert.deepEqual([project.git('show', 'HEAD:notes.txt'), project.git('status', '--short')], [notes, '']);
  await client.request('worktree/discard', { path: worktree.path });
  await client.request('thread/delete', { threadId });
  return true;
}

/** Three threads are landed as one queue. The check refuses the second, and the others must land all the same. */
export async function landQueue(client, project, step) {
  project.git('add', '-A');
  project.git('commit', '-qm', `Mine ${step}`, '--allow-empty');
  const files = [`made-${step}-first`, 'broken', `made-${step}-last`];
  const started = [];
  for (const file of files) {
    const { thread, worktree } = await client.request('worktree/createAndStart', { identity });
    await runTurn(client, thread.id, `sh echo ${step} >${file}`);
    started.push({ threadId: thread.id, path: worktree.path });
  }
  await client.request('worktree/landMany', { threadIds: started.map(({ threadId }) => threadId) });
  const landed = project.git('ls-tree', '--name-only', 'HEAD', ...files);
  assert.deepEqual([landed, project.git('status', '--short')], [`${files[0]}\n${files[2]}\n`, '']);
  for (const { threadId, path: place } of started) {
    await client.request('worktree/discard', { path: place, discardChanges: true });
    await client.request('thread/delete', { threadId });
  }
  return true;
}

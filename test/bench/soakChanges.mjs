// The soak's work on files. Each exercise throws when it finds other bytes than it should.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { numbered } from '../support/trees.mjs';
import { product, runTurn, startThread } from './measure.mjs';

const LINES = 40;
export const startingFiles = { 'notes.txt': numbered(LINES), kept: 'kept\n' };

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
  const identity = { channelName: 'bench', userId: 'local' };
  const { thread, worktree } = await client.request('worktree/createAndStart', { identity });
  const before = project.files();
  await runTurn(client, thread.id, edit(step));
  assert.deepEqual(project.files(), before);
  await client.request('worktree/merge', { threadId: thread.id });
  assert.equal(project.read('notes.txt'), fs.readFileSync(path.join(worktree.path, 'notes.txt'), 'utf8'));
  assert.deepEqual(Object.keys(project.files()), ['kept', `made-${step}`, 'notes.txt']);
  const { status } = await client.request('worktree/status', { threadId: thread.id });
  await product.discardWorktree(new product.Conversations(client, project.root), status, false);
  await client.request('thread/delete', { threadId: thread.id });
  assert.equal(project.git('branch'), '* main\n');
  return true;
}

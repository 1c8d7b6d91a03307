import { archiveAndRemove } from '../../../client/dotcraft/discardWorktree';
import type { Conversations } from '../../../client/threads/conversations';
import { hasUnmergedWork, type WorktreeStatus } from '../../../protocol/worktrees';
import { lossNote } from '../../../state/landingText';
import { isBusy } from '../../../state/threadList';
import { command, UsageError } from '../command';
import { runJob } from './jobs';
import { err, out } from './output';
import { findThread, openWorkspace, requireBundled } from './workspaceLink';

async function confirmLoss(status: WorktreeStatus): Promise<boolean> {
  err.note(lossNote(status), 'yellow');
  const { hasKeyboard, Keyboard } = await import('./keyboard');
  if (!hasKeyboard()) return false;
  const keyboard = new Keyboard();
  const typed = await keyboard.ask('Drop it for good? [y/N] ', new AbortController().signal);
  keyboard.close();
  return /^y(es)?$/i.test(typed?.trim() ?? '');
}

/** A worktree can outlive its thread, and is then known by its branch. */
async function statusNamed(conversations: Conversations, name: string): Promise<WorktreeStatus> {
  const { client } = conversations;
  const thread = await findThread(conversations, name).catch((error: Error) => error);
  if (!(thread instanceof Error)) return (await client.request('worktree/status', { threadId: thread.id })).status;
  const status = (await client.request('worktree/list', {})).data.find(({ branchName }) => branchName === name);
  if (!status) throw thread;
  return status;
}

/** A thread that has a turn or a message to come is not done with, whatever has landed. */
async function mergedWorktrees(conversations: Conversations): Promise<WorktreeStatus[]> {
  const { client } = conversations;
  const [{ data }, threads] = await Promise.all([client.request('worktree/list', {}), conversations.list()]);
  const inUse = threads.flatMap(thread => (isBusy(thread) || thread.sendAt ? (thread.worktree?.path ?? []) : []));
  return data.filter(
    ({ work, path }) => (work?.landed === 'merged' || work?.landed === 'applied') && !inUse.includes(path),
  );
}

/** False if it is kept. */
async function remove(conversations: Conversations, status: WorktreeStatus, force: boolean): Promise<boolean> {
  const { client } = conversations;
  const { path, worktree } = status;
  if (hasUnmergedWork(status) && !force && !(await confirmLoss(status))) {
    const advice = status.work?.landed
      ? 'Its work has landed, but those files have not. Merge with --include FILE'
      : 'Merge it first';
    err.line(`Nothing was removed. ${advice}, or pass --force.`, 'red');
    return false;
  }
  const discardChanges = force || hasUnmergedWork(status);
  if (client.isBundled) await runJob(client, 'worktree/discard', { path, discardChanges });
  else await archiveAndRemove(conversations, status, discardChanges);
  out.line(`Removed ${path} and the branch ${worktree.branchName}.`);
  const { notWork = [], withheld = [] } = status.work ?? {};
  const files = [...notWork.flatMap(file => (file.origin === 'setup' ? file.path : [])), ...withheld];
  if (files.length > 0) err.note({ heading: 'These were left out of its work, and went with it:', files }, 'dim');
  return true;
}

export const discard = command({
  summary: "Remove threads' worktrees and branches, and archive them",
  operands: { thread: 'many' },
  flags: {
    merged: { help: 'All whose work has been merged or applied.' },
    force: { help: 'Drop work that is not merged, without asking.' },
  },
  details: "The worktree's branch can stand for THREAD, also after the thread was deleted.",
  async run({ thread: names, merged, force }) {
    if (names.length > 0 === !!merged) throw new UsageError('discard needs either THREAD or --merged.');
    const conversations = await openWorkspace();
    if (merged || !conversations.client.capabilities.gitWorktrees) requireBundled(conversations.client);
    const statuses = merged ? await mergedWorktrees(conversations) : [];
    for (const name of names) statuses.push(await statusNamed(conversations, name));
    if (statuses.length === 0) out.line('No worktree has been merged.');
    let exitCode = 0;
    for (const status of new Map(statuses.map(one => [one.path, one])).values())
      if (!(await remove(conversations, status, !!force))) exitCode = 1;
    return exitCode;
  },
});

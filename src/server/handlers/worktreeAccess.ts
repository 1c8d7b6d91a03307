// What the worktree handlers share: finding a thread's worktree, and saying how it stands.
import path from 'node:path';
import type { WorktreeStatus } from '../../protocol/worktrees';
import { pathInCheckout, type Worktree } from '../../runtime/checkouts/model';
import { baseBranchOf, baseName } from '../../runtime/checkouts/worktrees/base';
import type { WorktreeRecord } from '../../runtime/checkouts/worktrees/record';
import type { WorktreeState } from '../../runtime/checkouts/worktrees/state';
import type { OpenWorktree } from '../../runtime/checkouts/worktrees/work';
import { Refusal } from '../../runtime/errors';
import type { Runtime } from '../../runtime/runtime';
import { wireWorktree } from '../toWire';

export const MAX_NAMED = 200;

export const wirePaths = (worktree: Worktree, files: string[]): string[] =>
  files.slice(0, MAX_NAMED).map(file => pathInCheckout(worktree, file));

export function worktreeOf(runtime: Runtime, threadId: string): Worktree {
  const { worktree } = runtime.threads.use(threadId, ({ header }) => header);
  if (!worktree) throw new Refusal('invalid', 'This thread works in the folder itself, not in a worktree.');
  return worktree;
}

export async function recordOf(runtime: Runtime, threadId: string): Promise<WorktreeRecord> {
  const record = (await runtime.worktrees()).find(worktreeOf(runtime, threadId));
  if (!record) throw new Refusal('invalid', "This thread's worktree has been removed.");
  return record;
}

const removed: WorktreeState = { exists: false, isDirty: false, loss: { files: [], commitCount: 0 } };

export async function statusOf(
  runtime: Runtime,
  worktree: Worktree,
  threadId?: string,
  unsaved: string[] = [],
): Promise<WorktreeStatus> {
  const worktrees = await runtime.worktrees();
  const record = worktrees.find(worktree);
  const { exists, head, branch, isDirty, loss, work } = record ? await worktrees.stateOf(record) : removed;
  const ownBranch = (record ?? worktree).branchName;
  const branchName = branch ?? ownBranch;
  const unsavedFiles = exists ? runtime.checkouts.unsavedWithin(worktree.path, unsaved) : [];
  const canUndoApply =
    !!record?.applied && !!threadId && (await (await runtime.checkouts.folder.changes()).canUndoApply(threadId));
  return {
    threadId: threadId ?? null,
    worktree: {
      ...wireWorktree(worktree, runtime.workspace, threadId ?? ''),
      branchName: ownBranch,
      ...(head && { head }),
    },
    path: worktree.path,
    branchName,
    head,
    exists,
    isGitWorktree: exists,
    hasUncommittedChanges: isDirty,
    hasCommitsAheadOfBase: loss.commitCount > 0,
    aheadCount: loss.commitCount,
    unmergedFiles: [
      ...new Set([
        ...wirePaths(worktree, loss.files),
        ...unsavedFiles.map(file => path.relative(worktree.checkout, file)),
      ]),
    ],
    work: record &&
      work && {
        ...work,
        conflicts: wirePaths(worktree, work.conflicts),
        base: baseName(record),
        canLand: !!baseBranchOf(record),
        landed: loss.landed,
        canUndoApply,
      },
    setup: record?.setup,
  };
}

export async function readWorktree<T>(
  runtime: Runtime,
  threadId: string,
  action: (worktree: OpenWorktree) => Promise<T>,
): Promise<T> {
  return (await runtime.worktrees()).use(await recordOf(runtime, threadId), action);
}

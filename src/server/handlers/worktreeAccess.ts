// What the worktree handlers share: finding a thread's worktree, and saying how it stands.
import path from 'node:path';
import type { NotWork } from '../../protocol/changes';
import type { WorktreeStatus } from '../../protocol/worktrees';
import { inCheckout, pathInCheckout, type Worktree } from '../../runtime/checkouts/model';
import { baseBranchOf, baseName, type WorktreeRecord } from '../../runtime/checkouts/worktrees/record';
import type { WorktreeState } from '../../runtime/checkouts/worktrees/state';
import type { LeftOut } from '../../runtime/checkouts/worktrees/work';
import type { OpenWorktree } from '../../runtime/checkouts/worktrees/openWorktree';
import type { Runtime } from '../../runtime/runtime';
import { wireWorktree } from '../toWire';

const MAX_NAMED = 200;

/** Keeps a reply well below what a connection may have unsent. */
export const firstNames = <T>(all: T[]): T[] => all.slice(0, MAX_NAMED);

export const wireNotWork = (leftOut: LeftOut[] = []): NotWork[] | undefined =>
  leftOut.length > 0 ? firstNames(leftOut).map(({ path, origin }) => ({ path, origin })) : undefined;

const wirePaths = (worktree: Worktree, files: string[]): string[] =>
  firstNames(files).map(file => pathInCheckout(worktree, file));

export const recordOf = async (runtime: Runtime, threadId: string): Promise<WorktreeRecord> =>
  (await runtime.worktrees()).of(runtime.threads.use(threadId, ({ header }) => header));

export const readWorktree = async <T>(
  runtime: Runtime,
  threadId: string,
  action: (worktree: OpenWorktree) => Promise<T>,
): Promise<T> => (await runtime.worktrees()).read(await recordOf(runtime, threadId), action);

const removed: WorktreeState = { exists: false, isDirty: false, loss: { files: [], commitCount: 0 } };

export async function statusOf(
  runtime: Runtime,
  worktree: Worktree,
  threadId?: string,
  unsaved: string[] = [],
): Promise<WorktreeStatus> {
  const worktrees = await runtime.worktrees();
  const record = worktrees.find(worktree);
  const { exists, head, branch, isDirty, loss, work } = record ? await worktrees.stateOf(record, threadId) : removed;
  const ownBranch = (record ?? worktree).branchName;
  const branchName = branch ?? ownBranch;
  const unsavedFiles = exists ? await runtime.checkouts.unsavedWithin(worktree.path, unsaved) : [];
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
    port: exists ? await runtime.checkouts.at(worktree.checkout).surroundings.port() : undefined,
    work: record &&
      work && {
        fileCount: work.fileCount,
        isCommitted: work.isCommitted,
        notWork: wireNotWork(inCheckout(worktree, work.leftOut)),
        withheld: firstNames(work.withheld),
        runsLater: wirePaths(worktree, work.runsLater),
        behindCount: work.behindCount,
        operation: work.operation,
        mergingWith: work.mergingWith,
        deleted: wirePaths(worktree, work.deleted),
        conflicts: wirePaths(worktree, work.conflicts),
        base: baseName(record),
        canLand: !!baseBranchOf(record),
        squashes: runtime.preferences.read().squash,
        landed: loss.landed,
        canUndoApply,
      },
    setup: record && worktrees.setups.stateOf(record),
  };
}

// How a worktree stands, for a user who must decide what to do with it.
import fs from 'node:fs';
import path from 'node:path';
import type { Git } from '../../../system/process/git';
import { countCommits, resolveCommit, shortName, stoppedOperation, type Operation } from '../../git/repository';
import { openConflicts } from './conflicts';
import { commitsOnlyOn, lossOf, type Loss } from './loss';
import { ignoredWork } from './notWork';
import type { WorktreeRecord } from './record';
import { runsLater } from './runsLater';
import { readWork, type LeftOut } from './work';
import type { OpenWorktree } from './openWorktree';

export interface WorktreeState {
  exists: boolean;
  head?: string;
  branch?: string;
  isDirty: boolean;
  loss: Loss;
  /** Absent where git cannot read the worktree. */
  work?: {
    fileCount: number;
    isCommitted: boolean;
    /** Commits of the base, and of the published branch, that an update would bring. */
    behindCount: number;
    leftOut: LeftOut[];
    withheld: string[];
    runsLater: string[];
    operation?: Operation;
    /** The remote's branch that is being merged, where it is not the base. */
    mergingWith?: string;
    conflicts: string[];
    /** Those of the conflicts in which one side has deleted the file. */
    deleted: string[];
  };
}

export async function readState(worktree: OpenWorktree, threadId?: string): Promise<WorktreeState> {
  const { repository, trees } = worktree;
  const work = await readWork(worktree);
  const { head, branch, entries } = work.status;
  const { baseTip, published, squashed } = work.fork;
  const sources = published?.tip && !squashed ? [baseTip, published.tip] : [baseTip];
  const [loss, changed, behindCount, { open }, operation] = await Promise.all([
    lossOf(worktree, work),
    trees.changedPaths(work.from, work.to),
    countCommits(repository.git, ...sources, `^${head}`),
    openConflicts(worktree, work.status),
    stoppedOperation(repository),
  ]);
  const isOfRemote = operation && published && published.tip === (await resolveCommit(repository.git, 'MERGE_HEAD'));
  const deleted = entries.flatMap(({ path, code }) => (open.includes(path) && code.includes('D') ? path : []));
  return {
    exists: true,
    head,
    branch,
    isDirty: entries.length > 0,
    loss: operation ? { ...loss, landed: undefined } : loss,
    work: {
      fileCount: changed.length,
      isCommitted: (await trees.changedPaths(head, work.to)).length === 0,
      behindCount,
      leftOut: work.leftOut,
      withheld: threadId ? ignoredWork(worktree, threadId) : [],
      runsLater: await runsLater(worktree, work),
      operation,
      mergingWith: isOfRemote ? shortName(published.ref) : undefined,
      conflicts: open,
      deleted,
    },
  };
}

export async function readStage(worktree: OpenWorktree): Promise<Omit<NonNullable<WorktreeRecord['standing']>, 'key'>> {
  const { repository, trees } = worktree;
  const work = await readWork(worktree);
  const { fork, from, to } = work;
  const [{ landed }, { open }, operation, base] = await Promise.all([
    lossOf(worktree, work),
    openConflicts(worktree, work.status),
    stoppedOperation(repository),
    trees.treeOf(fork.baseTip),
  ]);
  const isPublished = landed === 'otherBranch' && !!fork.published;
  if (open.length > 0) return { stage: 'conflict' };
  if (landed && !isPublished && !operation) return { stage: 'merged' };
  if (from === to) return { stage: 'empty' };
  const { tree, conflicts } = await trees.merge(from, base, to);
  const stage = conflicts.length > 0 ? 'conflict' : isPublished ? 'published' : 'unmerged';
  return { stage, merged: { from: base, to: tree } };
}

/** Of one that is gone, or that git cannot read. Whatever its folder still holds counts as work. */
export async function stateWithoutGit(
  folderGit: Git,
  { path: place, branchName }: WorktreeRecord,
): Promise<WorktreeState> {
  const commitCount = await commitsOnlyOn(folderGit, branchName, `refs/heads/${branchName}`).catch(() => 0);
  const isDirty = fs.existsSync(place);
  return {
    exists: fs.existsSync(path.join(place, '.git')),
    isDirty,
    loss: { files: isDirty ? ['.'] : [], commitCount },
  };
}

// How a worktree stands, for a user who must decide what to do with it.
import fs from 'node:fs';
import path from 'node:path';
import type { Git } from '../../../system/process/git';
import { countCommits, stoppedOperation, type Operation } from '../../git/repository';
import { openConflicts } from './conflicts';
import { commitsOnlyOn, lossOf, type Loss } from './loss';
import type { WorktreeRecord } from './record';
import { readWork } from './work';
import type { OpenWorktree } from './openWorktree';

export interface WorktreeState {
  exists: boolean;
  head?: string;
  branch?: string;
  isDirty: boolean;
  loss: Loss;
  /** Absent where git cannot read the worktree. */
  work?: { fileCount: number; behindCount: number; operation?: Operation; conflicts: string[] };
}

export async function readState(worktree: OpenWorktree): Promise<WorktreeState> {
  const { repository, trees } = worktree;
  const work = await readWork(worktree);
  const { head, branch, entries } = work.status;
  const [loss, changed, behindCount, { open }] = await Promise.all([
    lossOf(worktree, work),
    trees.changedPaths(work.from, work.to),
    countCommits(repository.git, work.baseTip, `^${head}`),
    openConflicts(worktree, work.status),
  ]);
  const operation = stoppedOperation(repository);
  return {
    exists: true,
    head,
    branch,
    isDirty: entries.length > 0,
    loss: operation ? { ...loss, landed: undefined } : loss,
    work: { fileCount: changed.length, behindCount, operation, conflicts: open },
  };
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

// Threads in git worktrees, by DotCraft's names (`gitWorktrees`). Merging is the bundled AppServer's own (`worktreeMerge`).
import * as z from 'zod/mini';
import { writeChoices, type WriteOutcome } from './changes';
import type { Worktree } from './threads';

const text = z.nullish(z.string());
const flag = z.nullish(z.boolean());
const threadId = z.string();

export const worktreeChoices = { branchName: text, baseRef: text, path: text, copyDirtyChanges: flag };

export const worktreeRequests = {
  'worktree/list': z.object({}),
  'worktree/status': z.object({ threadId }),
  'worktree/remove': z.object({ path: z.string(), discardChanges: flag }),
  'worktree/merge': z.object({ threadId, unsaved: writeChoices.unsaved }),
  'thread/worktree/handoff': z.object({ threadId }),
};

export interface WorktreeStatus {
  threadId: string | null;
  worktree: Worktree;
  path: string;
  branchName: string;
  head?: string;
  exists: boolean;
  isGitWorktree: boolean;
  hasUncommittedChanges: boolean;
  hasCommitsAheadOfBase: boolean;
  aheadCount: number;
  /** What has changed since it was made or last merged. Sent by the bundled AppServer only. */
  unmergedFiles?: string[];
}

export const hasUnmergedWork = (status: WorktreeStatus): boolean =>
  status.hasCommitsAheadOfBase ||
  (status.unmergedFiles ? status.unmergedFiles.length > 0 : status.hasUncommittedChanges);

export interface WorktreeResults {
  'worktree/list': { data: WorktreeStatus[] };
  'worktree/status': { status: WorktreeStatus };
  'worktree/merge': WriteOutcome;
}

// Work of the bundled runtime's own, which is shown and stopped as a turn is (`jobs`). A request that starts a job replies
// when that has ended, and fails as `Cancelled` if it was stopped in time. The job goes on when its client has gone.
import * as z from 'zod/mini';

export type JobKind =
  'create' | 'setup' | 'check' | 'restore' | 'stage' | 'commit' | 'apply' | 'update' | 'merge' | 'publish' | 'discard';

export interface Job {
  id: string;
  kind: JobKind;
  startedAt: string;
}

export interface JobUpdate {
  /** Empty for the job of a worktree that has no thread. */
  threadId: string;
  jobId: string;
  /** It waits for other work. */
  isWaiting: boolean;
  /** The program that it runs now. */
  command?: string;
  /** The last 16,384 characters. */
  output: string;
  /** Of all its output so far. */
  outputLength: number;
  /** From 0 to 1. */
  progress?: number;
}

/** A request that starts a job takes this, which becomes the job's id. */
export const operationId = z.nullish(z.string());

export const jobRequests = {
  /** Stops the job with this id, or else all of the thread's. It replies at once. */
  'job/stop': z.object({ threadId: z.nullish(z.string()), jobId: z.nullish(z.string()) }),
};

/** The requests that start a job, and so can take any time. */
export const jobKinds = {
  'worktree/createAndStart': 'create',
  'check/run': 'check',
  'changes/undo': 'restore',
  'changes/undoInGit': 'restore',
  'changes/redo': 'restore',
  'changes/revert': 'restore',
  'worktree/merge/undo': 'restore',
  'changes/stage': 'stage',
  'thread/commit': 'commit',
  'worktree/merge': 'apply',
  'worktree/update': 'update',
  'worktree/abort': 'update',
  'worktree/resolveDeleted': 'update',
  'worktree/land': 'merge',
  'worktree/landMany': 'merge',
  'worktree/publish': 'publish',
  'worktree/discard': 'discard',
} satisfies Record<string, JobKind>;

export type JobMethod = keyof typeof jobKinds;

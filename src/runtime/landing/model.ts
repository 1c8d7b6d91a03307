import type { ChangeStore } from '../changes/store/changeStore';
import type { Checkouts } from '../checkouts/checkouts';
import type { OpenWorktree } from '../checkouts/worktrees/openWorktree';
import type { Worktrees } from '../checkouts/worktrees/worktrees';
import type { Checks } from '../checks/checks';
import type { Job } from '../jobs/job';
import type { Preferences } from '../permissions/preferences';
import type { WriteRequest } from '../threads/restores';
import type { Thread } from '../threads/thread';
import type { Threads } from '../threads/threads';
import type { Unfinished } from './unfinished';

/** The parts of the runtime that landing builds on. */
export interface Parts {
  threads: Threads;
  checkouts: Checkouts;
  worktrees: Worktrees;
  checks: Checks;
  preferences: Preferences;
  store: ChangeStore;
  unfinished: Unfinished;
}

export interface CommitRequest extends WriteRequest {
  /** As the user has typed it. Without one it is drafted. */
  message?: string;
  /** Skips git's hooks. */
  noVerify?: boolean;
}

/** A thread's worktree while a job has it to itself. */
export interface Landing extends OpenWorktree, Pick<CommitRequest, 'message' | 'noVerify'> {
  job: Job;
  thread: Thread;
  unfinished: Unfinished;
}

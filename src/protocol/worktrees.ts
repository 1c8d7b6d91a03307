// Threads in git worktrees, by DotCraft's names (`gitWorktrees`). The bundled AppServer adds `worktreeMerge`,
// `worktreeLanding`, `checkedLanding` and `threadCommit`.
// Paths of files are relative to the thread's checkout, with `/`.
import * as z from 'zod/mini';
import { writeChoices, type LeftOut, type NotWork, type WriteOutcome } from './changes';
import type { StayedOut, Worktree } from './threads';

const MAX_THREADS_PER_LANDING = 100;

const text = z.nullish(z.string());
const flag = z.nullish(z.boolean());
const threadId = z.string();
const { unsaved, operationId } = writeChoices;
/** For the commit of whatever work is not committed yet. Without a `message` it is drafted. `noVerify` skips git's hooks. */
const commitChoices = {
  message: z.nullish(z.string().check(z.trim(), z.minLength(1))),
  noVerify: flag,
  unsaved,
  operationId,
};
const removal = z.object({ path: z.string(), discardChanges: flag, unsaved, operationId });

export const worktreeChoices = {
  branchName: text,
  baseRef: text,
  path: text,
  copyDirtyChanges: flag,
  operationId,
  /** The file whose set-up DotCraft runs. The bundled AppServer runs only the folder's own command. */
  environmentPath: text,
  /** The bundled AppServer names the branch after it. */
  task: text,
};

export const worktreeRequests = {
  'worktree/list': z.object({}),
  'worktree/status': z.object({ threadId, unsaved }),
  'worktree/remove': removal,
  'worktree/cancelCreate': z.object({ operationId: z.string() }),
  'worktree/runSetup': z.object({ threadId }),
  'thread/worktree/handoff': z.object({ threadId }),
  /** Applies the work to the folder, uncommitted. `force` does so on another branch than the base. */
  'worktree/merge': z.object({ threadId, unsaved, force: flag, operationId }),
  'worktree/merge/undo': z.object({ threadId, ...writeChoices }),
  'worktree/options': z.object({}),
  'worktree/setup/read': z.object({}),
  /** Without `command` there is none. `answered` is a suggestion that is not to be offered again. */
  'worktree/setup/update': z.object({ command: text, answered: text }),
  'worktree/skipSetup': z.object({ threadId }),
  'worktree/update': z.object({ threadId, ...commitChoices }),
  'worktree/abort': z.object({ threadId, operationId }),
  /** Decides a conflict in which one side has deleted the file. */
  'worktree/resolveDeleted': z.object({ threadId, path: z.string(), keep: z.boolean(), operationId }),
  /** As `worktree/landMany` for one thread. It fails where its result has no list for the reason. */
  'worktree/land': z.object({ threadId, ...commitChoices }),
  /** Merges them in this order. Without `noCheck`, nothing lands that fails the check. The folder remembers `squash`. */
  'worktree/landMany': z.object({
    threadIds: z.array(threadId).check(z.minLength(1), z.maxLength(MAX_THREADS_PER_LANDING)),
    squash: flag,
    noCheck: flag,
    ...commitChoices,
  }),
  'worktree/setSquash': z.object({ squash: z.boolean() }),
  /** `withBase` also pushes commits of the base that its remote branch lacks. */
  'worktree/publish': z.object({ threadId, withBase: flag, ...commitChoices }),
  /** Archives the worktree's threads, and removes it. */
  'worktree/discard': removal,
  /** `all` includes what changed meanwhile, in a thread without a worktree. */
  'thread/commit': z.object({ threadId, all: flag, ...writeChoices, ...commitChoices }),
  /** The message that a commit would get, in the form of the repository's recent ones. */
  'thread/commit/draft': z.object({ threadId }),
  /** Has files that were left out count as the thread's work from now on. */
  'thread/include': z.object({ threadId, paths: z.array(z.string()) }),
};

export interface Setup {
  status: string;
  exitCode?: number | null;
  outputTail?: string;
  /** Sent by the bundled AppServer only, whose statuses are `running`, `succeeded`, `failed` and `skipped`. */
  command?: string;
}

export interface WorktreeWork {
  /** The branch or the commit that it began from. */
  base: string;
  /** The base is a local branch. */
  canLand: boolean;
  /** The folder lands each thread as one commit. */
  squashes?: boolean;
  fileCount: number;
  /** All of the work is in commits. */
  isCommitted?: boolean;
  notWork?: NotWork[];
  /** What the thread has made that git ignores. */
  withheld?: string[];
  /** Its hooks, workflows, package scripts and the like, which make code run once it has landed. */
  runsLater?: string[];
  /** Commits of the base, and of the published branch, that an update would bring. */
  behindCount: number;
  /** The git command that has stopped half-way, with its open conflicts. */
  operation?: 'merge' | 'rebase' | 'cherry-pick' | 'revert';
  conflicts: string[];
  /** Those in which one side has deleted the file. */
  deleted?: string[];
  /** The remote's branch that is being merged, where that is not the base. */
  mergingWith?: string;
  /** Where the work is, once removing the worktree would lose none of it. */
  landed?: 'merged' | 'applied' | 'otherBranch';
  canUndoApply: boolean;
}

export interface WorktreeStatus {
  threadId: string | null;
  worktree: Worktree;
  path: string;
  /** The one that is checked out. `worktree` names the one that was made for it, and that goes with it. */
  branchName: string;
  head?: string;
  exists: boolean;
  isGitWorktree: boolean;
  hasUncommittedChanges: boolean;
  /** The bundled AppServer counts only the commits that removing the worktree would lose. */
  hasCommitsAheadOfBase: boolean;
  aheadCount: number;
  /** What is neither in the folder nor on another branch. This and the rest are sent by the bundled AppServer only. */
  unmergedFiles?: string[];
  /** Its `PORT`, the first of ten that are its alone. */
  port?: number;
  work?: WorktreeWork;
  setup?: Setup;
}

export const hasUnmergedWork = (status: WorktreeStatus): boolean =>
  status.hasCommitsAheadOfBase ||
  (status.unmergedFiles ? status.unmergedFiles.length > 0 : status.hasUncommittedChanges);

type LeftReason = 'outside' | 'name' | 'repository' | 'carried';

export interface ApplyOutcome extends WriteOutcome {
  /** Nothing was changed, because the folder is on this branch and not on the base. It is empty for no branch. */
  otherBranch?: string;
  /** The clashing files that have uncommitted changes in the folder. */
  uncommitted?: string[];
  /** Why each of `left` was left. */
  leftReasons?: LeftReason[];
}

/** With neither `commit` nor `stayedOut`, the base had all of the work already. */
export interface LandResult extends LeftOut {
  threadId: string;
  base: string;
  commit?: string;
  isSquashed?: boolean;
  runsLater?: string[];
  stayedOut?: StayedOut;
}

export interface Created {
  worktree: Worktree;
  setup?: Setup | null;
  /** What went wrong without keeping the worktree from being made. Sent by the bundled AppServer only. */
  notices?: string[];
}

export interface WorktreeResults {
  'worktree/list': { data: WorktreeStatus[] };
  'worktree/status': { status: WorktreeStatus };
  'worktree/runSetup': { setup?: Setup | null };
  'worktree/merge': ApplyOutcome;
  'worktree/merge/undo': WriteOutcome;
  'worktree/options': {
    currentBranch?: string;
    branches: string[];
    uncommittedCount: number;
    setupCommand?: string;
    suggestion?: { command: string; source: string };
  };
  'worktree/setup/read': { command?: string };
  /** `sources` are the branches that it took in or stopped in. `replaced` are carried-in files that now have the base's content. */
  'worktree/update': { base: string; sources: string[]; conflicts: string[]; wasBehind: boolean; replaced: string[] };
  /** While any of the lists has a file, the base is as it was. */
  'worktree/land': { base: string; conflicts: string[]; uncommitted: string[]; unsaved: string[]; commit?: string };
  'worktree/landMany': { results: LandResult[] };
  'thread/commit/draft': { message: string };
  'worktree/publish': LeftOut & { remote: string; branchName: string; url?: string };
  'thread/commit': WriteOutcome & { commit?: string };
}

export interface WorktreeNotifications {
  /** `worktree/status` has a new answer. */
  'worktree/updated': { threadId: string; setup?: Setup };
}

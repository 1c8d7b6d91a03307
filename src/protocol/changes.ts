// What turns changed, and taking it back. The bundled AppServer announces these as `turnChanges`.
import * as z from 'zod/mini';
import { operationId } from './jobs';
import type { InputPart } from './threads';

const threadId = z.string();
const turnId = z.nullish(z.string());
const paths = z.nullish(z.array(z.string()));

const flag = z.nullish(z.boolean());
const offset = z.nullish(z.int().check(z.gte(0)));
const contentId = z.string().check(z.regex(/^[0-9a-f]{40,64}$/));
/** Of the thread whose worktree the content belongs to, for what was listed `againstBase`. */
const inWorktreeOf = z.nullish(threadId);

/** What a client may say to any request that writes files. */
export const writeChoices = {
  /** Go past the obstacles that can be forced. */
  force: flag,
  /** Files to leave as they are. */
  keep: paths,
  /** Absolute paths of the caller's unsaved documents. Those of linked editors are known anyway. */
  unsaved: paths,
  operationId,
};

const undo = z.object({ threadId, turnId, andLater: flag, all: flag, ...writeChoices });

export const changeRequests = {
  'changes/list': z.object({ threadId }),
  /**
   * One turn's files, or without `turnId` the sum of the turns that are not undone, from the file at `offset` on.
   * With `againstBase`, all of the work in the thread's worktree.
   */
  'changes/read': z.object({ threadId, turnId, meanwhile: flag, againstBase: flag, offset }),
  /** Without `turnId` or `wholeThread`, the last turn that changed files. */
  'changes/patch': z.object({ threadId, turnId, wholeThread: flag, againstBase: flag }),
  'changes/content': z.object({ contentId, offset, threadId: inWorktreeOf }),
  /** As many of them as fit in a reply, in order. That is none if the first is large. */
  'changes/contents': z.object({ contentIds: z.array(contentId).check(z.maxLength(1000)), threadId: inWorktreeOf }),
  /** The runs of changed lines that `changes/revert` goes by. */
  'changes/hunks': z.object({ before: contentId, after: contentId, threadId: inWorktreeOf }),
  /** Has what changed meanwhile count as the turn's, or no longer. Without `paths`, all of it. */
  'changes/include': z.object({ threadId, turnId: z.string(), paths, included: z.boolean() }),
  /** Without `turnId`, the latest turn that changed files and is not undone. `all` adds what changed meanwhile. */
  'changes/undo': undo,
  /** What `changes/undo` would answer. It changes nothing, and is no job. */
  'changes/previewUndo': undo,
  /** Takes undone work out of the index, and its commits off the branch unless they are pushed. */
  'changes/undoInGit': z.object({ threadId, ...writeChoices }),
  'changes/redo': z.object({ threadId, ...writeChoices }),
  'changes/revert': z.object({
    threadId,
    turnId,
    path: z.string(),
    meanwhile: flag,
    /** A line, counted from 1, of either side's content. Without it the whole file is reverted. */
    hunk: z.nullish(z.object({ contentId: z.string(), line: z.int().check(z.gte(1)) })),
    ...writeChoices,
  }),
  'changes/stage': z.object({ threadId, all: flag, ...writeChoices }),
  /** As `job/stop`. A request that has begun to replace files finishes all the same. */
  'changes/cancel': z.object({ threadId }),
  /** The user has saved this file, by its absolute path, in an editor that has no link. */
  'changes/saved': z.object({ path: z.string() }),
};

export interface FileSide {
  contentId: string;
  type: 'file' | 'executable' | 'link';
}

/** Why a change that happened during a turn is not the turn's. */
export type MeanwhileReason =
  | 'whileWaiting'
  | 'savedInEditor'
  | 'git'
  | 'otherThread'
  | 'openElsewhere'
  | 'noToolRunning'
  | 'afterCrash'
  | 'ignoredFile'
  | 'movedIn'
  | 'duringCheck';

export interface ChangedFile {
  /** Relative to the thread's checkout, with `/`. */
  path: string;
  /** `mode` is a change of permissions or owner alone. */
  kind: 'add' | 'update' | 'delete' | 'rename' | 'mode';
  oldPath?: string;
  before?: FileSide;
  after?: FileSide;
  binary: boolean;
  additions: number;
  deletions: number;
  /** Another thread changed this file too. */
  shared?: boolean;
  /** Git ignores it, so it is in no patch and is never staged. */
  ignored?: boolean;
  /** Among a turn's own files, it marks one that the user has included. */
  reason?: MeanwhileReason;
}

export interface ChangeSet {
  /** Shorter than `fileCount` when there are very many. */
  files: ChangedFile[];
  fileCount: number;
  additions: number;
  deletions: number;
}

export interface TurnChanges extends ChangeSet {
  turnId: string;
  /** `expired` keeps its list but not its content. `unrecorded` has no list. Only `applied` can be undone. */
  state: 'applied' | 'undone' | 'expired' | 'unrecorded';
  /** Why it is `unrecorded`. */
  failure?: { kind: 'noGit' | 'diskFull' | 'tooLarge' | 'tooSlow' | 'failed'; message: string };
  /** Ignored folders, oversized files and places outside the checkout that the turn seems to have touched. */
  unrecorded: string[];
  /** What others changed while the turn ran. */
  meanwhile?: ChangeSet;
}

export interface ThreadChanges {
  /** Oldest first. Turns that touched nothing are left out. */
  turns: TurnChanges[];
  /** What `changes/redo` would bring back. */
  redo?: { action: 'undo' | 'revert'; turnIds: string[] };
}

export interface Obstacle {
  path: string;
  /** `clash`: later edits touch the same lines. `inTheWay`: something that cannot be recorded stands there. `lost`: its stored content is damaged. */
  reason: 'clash' | 'unsaved' | 'inTheWay' | 'lost';
}

export const canForce = ({ reason }: Obstacle): boolean => reason === 'clash';

/** A file that a worktree has otherwise than its work does. */
export interface NotWork {
  path: string;
  /** `carried`: it has the user's uncommitted changes. `copied`: `.worktreeinclude` has brought it. */
  origin: 'carried' | 'copied' | 'setup' | 'check';
}

/** What was passed over. The lists are cut short when they are very long. */
export interface LeftOut {
  /** What is not the turn's. */
  meanwhile?: { path: string; reason: MeanwhileReason }[];
  /** What git ignores, or was told not to see. */
  withheld?: string[];
  /** `thread/include` takes these along. */
  notWork?: NotWork[];
}

export interface WriteOutcome extends LeftOut {
  /** When there are any, nothing was changed. */
  obstacles: Obstacle[];
  /** How many files were written or deleted. */
  written: number;
  /** What was left alone, because it is not recorded. */
  left: string[];
  /** What was as it should be already. */
  unchanged?: string[];
  /** The folder with copies of what a forced redo replaced. */
  copiesIn?: string;
  /** What git still holds of undone work. `fixedCommits` are pushed, or have others on top. */
  git?: { stagedFiles: number; commits: number; fixedCommits: number };
}

export interface UndoOutcome extends WriteOutcome {
  turnIds: string[];
  /** The files that `written` counts. The lists are cut short when they are very long, and a runtime of 0.2 has none. */
  restored?: string[];
  deleted?: string[];
}

/** Lines counted from 0, without `end`. */
type HunkRanges = Record<'before' | 'after', { start: number; end: number }>;

export interface ChangeResults {
  'changes/list': ThreadChanges;
  'changes/read': ChangeSet & LeftOut & { root: string; base?: string };
  'changes/patch': LeftOut & { turnId: string; contentId: string; unrecorded: string[] };
  'changes/content': { base64: string; size: number };
  /** In base64, or null for one that is no longer stored. */
  'changes/contents': { contents: (string | null)[] };
  'changes/hunks': { hunks: HunkRanges[] };
  'changes/include': Record<string, never>;
  'changes/cancel': Record<string, never>;
  'changes/saved': Record<string, never>;
  'changes/undoInGit': WriteOutcome & { commits: number; formerHead?: string };
  /** With `andLater`, `input` is the message of the turn that was named. */
  'changes/undo': UndoOutcome & { input?: InputPart[] };
  'changes/previewUndo': UndoOutcome;
  'changes/redo': WriteOutcome;
  'changes/revert': WriteOutcome;
  'changes/stage': WriteOutcome;
}

export interface ChangeNotifications {
  /** `changes/list` has a new answer. */
  'changes/updated': { threadId: string };
  /** A turn waits for a long snapshot. The last one has `done` equal to `total`. */
  'changes/progress': { threadId: string; done: number; total: number };
  /** A job's progress, for the caller that gave its `operationId`. */
  'changes/writing': { operationId: string; done: number; total: number };
}

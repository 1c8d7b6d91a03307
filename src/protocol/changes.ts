// What turns changed, and taking it back. The bundled AppServer announces these as `turnChanges`.
import * as z from 'zod/mini';
import type { InputPart } from './threads';

const threadId = z.string();
const turnId = z.nullish(z.string());
const paths = z.nullish(z.array(z.string()));

/** What a client may say to any request that writes files. */
export const writeChoices = {
  /** Go past the obstacles that can be forced. */
  force: z.nullish(z.boolean()),
  /** Files to leave as they are. */
  keep: paths,
  /** Absolute paths of the caller's unsaved documents. Those of linked editors are known anyway. */
  unsaved: paths,
};

export const changeRequests = {
  'changes/list': z.object({ threadId }),
  /** One turn's files, or without `turnId` the sum of the turns that are not undone. */
  'changes/read': z.object({ threadId, turnId }),
  /** Without `turnId`, the last turn that changed files. */
  'changes/patch': z.object({ threadId, turnId }),
  'changes/content': z.object({
    contentId: z.string().check(z.regex(/^[0-9a-f]{40}$/)),
    offset: z.nullish(z.int().check(z.gte(0))),
  }),
  /** Without `turnId`, the latest turn that changed files and is not undone. */
  'changes/undo': z.object({ threadId, turnId, andLater: z.nullish(z.boolean()), ...writeChoices }),
  'changes/redo': z.object({ threadId, keep: paths, unsaved: paths }),
  'changes/revert': z.object({
    threadId,
    turnId,
    path: z.string(),
    /** A line, counted from 1, of either side's content. Without it the whole file is reverted. */
    hunk: z.nullish(z.object({ contentId: z.string(), line: z.int().check(z.gte(1)) })),
    ...writeChoices,
  }),
  'changes/stage': z.object({ threadId, ...writeChoices }),
};

export interface FileSide {
  contentId: string;
  type: 'file' | 'executable' | 'link';
}

/** Why a change within a turn's span may not be the turn's own. */
type Doubt = 'savedInEditor' | 'otherThread' | 'afterCrash';

export interface ChangedFile {
  /** Relative to the thread's checkout, with `/`. */
  path: string;
  /** `mode` is a change of the executable bit alone. */
  kind: 'add' | 'update' | 'delete' | 'rename' | 'mode';
  oldPath?: string;
  before?: FileSide;
  after?: FileSide;
  binary: boolean;
  additions: number;
  deletions: number;
  /** Another thread changed this file too. */
  shared?: boolean;
  doubt?: Doubt;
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
  /** Ignored or oversized files and folders that the turn seems to have touched. Undo leaves them. */
  unrecorded: string[];
}

export interface ThreadChanges {
  /** Oldest first. Turns that touched nothing are left out. */
  turns: TurnChanges[];
  /** What `changes/redo` would bring back. */
  redo?: { action: 'undo' | 'revert'; turnIds: string[] };
}

export interface Obstacle {
  path: string;
  /** `clash`: later edits touch the same lines. `inTheWay`: something that cannot be recorded stands there. */
  reason: 'clash' | 'unsaved' | 'inTheWay' | Doubt;
}

export const canForce = ({ reason }: Obstacle): boolean => reason !== 'unsaved' && reason !== 'inTheWay';

export interface WriteOutcome {
  /** When there are any, nothing was changed. */
  obstacles: Obstacle[];
  /** How many files were written or deleted. */
  written: number;
  /** What was left alone, because it is not recorded. */
  left: string[];
}

export interface ChangeResults {
  'changes/list': ThreadChanges;
  'changes/read': ChangeSet & { root: string };
  'changes/patch': { turnId: string; contentId: string; unrecorded: string[] };
  'changes/content': { base64: string; size: number };
  /** With `andLater`, `input` is the message of the turn that was named. */
  'changes/undo': WriteOutcome & { turnIds: string[]; input?: InputPart[] };
  'changes/redo': WriteOutcome;
  'changes/revert': WriteOutcome;
  'changes/stage': WriteOutcome;
}

export interface ChangeNotifications {
  /** `changes/list` has a new answer. */
  'changes/updated': { threadId: string };
  /** A turn waits for a long snapshot. The last one has `done` equal to `total`. */
  'changes/progress': { threadId: string; done: number; total: number };
}

import { contentOf, type LineCounts, type Version } from '../git/diff';
import { foldersOf } from '../git/paths';

/** What git does not record of a file or a folder: its permissions, owner and group, as `640:1000:1000`. */
export type Access = string;

/** One path going from one version to another. Paths are relative to a checkout, with `/`. */
export interface Delta {
  path: string;
  before: Version;
  after: Version;
  beforeAccess?: Access;
  afterAccess?: Access;
}

/** A delta, or a rename, whose `before` was at `oldPath`. */
export interface Move extends Delta {
  oldPath?: string;
}

/** A move as people see it. */
export type Change = Move & LineCounts;

export const pathsOf = ({ path, oldPath }: Move): string[] => (oldPath === undefined ? [path] : [oldPath, path]);

export const deltasOf = ({ path, oldPath, before, after, beforeAccess, afterAccess }: Move): Delta[] =>
  oldPath === undefined
    ? [{ path, before, after, beforeAccess, afterAccess }]
    : [
        { path: oldPath, before, after: null, beforeAccess },
        { path, before: null, after, afterAccess },
      ];

export const reversed = ({ path, oldPath, before, after, beforeAccess, afterAccess }: Move): Move => ({
  path: oldPath ?? path,
  oldPath: oldPath === undefined ? undefined : path,
  before: after,
  after: before,
  beforeAccess: afterAccess,
  afterAccess: beforeAccess,
});

export const changesSomething = ({ before, after, beforeAccess, afterAccess }: Delta): boolean =>
  before !== after || (!!before && !!beforeAccess && !!afterAccess && beforeAccess !== afterAccess);

export const contentsOf = (deltas: Delta[]): string[] =>
  deltas.flatMap(({ before, after }) => [before, after].flatMap(side => (side ? contentOf(side) : [])));

export function groupBy<T>(items: T[], keyOf: (item: T) => string): Map<string, T[]> {
  const groups = new Map<string, T[]>();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.get(key)?.push(item)) groups.set(key, [item]);
  }
  return groups;
}

/** Whether a path is one of `entries`, or lies in a folder among them. A folder's path ends in `/`. */
export const isCovered = (entries: { has(path: string): boolean }, path: string): boolean =>
  entries.has(path) || foldersOf(path).some(folder => entries.has(`${folder}/`));

export interface Snapshot {
  tree: string;
  takenAt: number;
  /** What is there but not in the tree, with a stamp that changes when it does. */
  unrecorded: [path: string, stamp: string][];
  /** The files in the tree that git ignores. */
  ignored: string[];
  /** The access that most files, programs and folders have, and that of all the others. */
  usualAccess: Partial<Record<'file' | 'executable' | 'folder', Access>>;
  unusualAccess: [path: string, Access][];
  /** The commit that the user's repository is at. */
  head?: string;
  /** When its reflog was last written. */
  headMovedAt?: number;
}

/** Why a change that happened during a turn is not the turn's. */
export const REASONS = [
  'whileWaiting',
  'savedInEditor',
  'git',
  'otherThread',
  'openElsewhere',
  'noToolRunning',
  'afterCrash',
  'ignoredFile',
  'movedIn',
  'duringCheck',
] as const;
export type Reason = (typeof REASONS)[number];
export type Author = 'turn' | Reason;

/** One author's change to a file. */
export interface Edit extends Change {
  author: Author;
  /** An `absent` one was not on disk when it was to be undone, and is applied again if it comes back. */
  state: 'applied' | 'undone' | 'absent';
  /** The user has said that it is to count as the turn's. */
  included?: boolean;
  /** Git ignores the file, so it stays out of patches and the index. */
  ignored?: boolean;
  /** One of the agent's tools reported it. */
  reported?: boolean;
}

export interface SnapshotFailure {
  kind: 'noGit' | 'diskFull' | 'tooLarge' | 'tooSlow' | 'failed';
  message: string;
}

export class SnapshotError extends Error {
  constructor(
    readonly kind: SnapshotFailure['kind'],
    message: string,
  ) {
    super(message);
  }
}

export interface Obstacle {
  path: string;
  reason: 'clash' | 'unsaved' | 'inTheWay' | 'lost';
}

export interface WriteChoices {
  force?: boolean;
  /** Also take what changed meanwhile. */
  all?: boolean;
  /** Only plans, and gives the outcome that there would be. */
  isDryRun?: boolean;
  /** Files to leave as they are. */
  keep?: string[];
  /** Whether an editor holds unsaved text for this absolute path. */
  isUnsaved: (file: string) => Promise<boolean>;
  /** Cancels the operation, unless it has begun to replace files. */
  signal?: AbortSignal;
  /** From 0 to 1. */
  onProgress?: (share: number) => void;
  /** Runs when only the renames are left. If it throws, no file is changed. */
  beforeReplacing?: () => Promise<void>;
}

/** What git still holds of work that was undone. */
export interface GitTraces {
  stagedFiles: number;
  /** Those that can be taken back: the last ones on the branch, and not pushed. */
  commits: number;
  /** Those that are pushed, or have other commits on top. */
  fixedCommits: number;
}

export interface Outcome {
  /** When there are any, nothing was changed. */
  obstacles: Obstacle[];
  written: string[];
  /** Those of them that are gone now. */
  deleted?: string[];
  /** What was left alone, because it is not recorded or lies in another repository. */
  left: string[];
  /** What was left alone, because it is not the turn's. */
  meanwhile?: { path: string; reason: Reason }[];
  /** What was as it should be already. */
  unchanged?: string[];
  /** What git ignores, or was told not to see. */
  withheld?: string[];
  /** The folder with copies of what a forced redo replaced. */
  copiesIn?: string;
  git?: GitTraces;
}

export type ChangeEvent = { type: 'changesUpdated' } | { type: 'snapshotProgress'; done: number; total: number };

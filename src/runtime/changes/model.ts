import * as z from 'zod/mini';

/** A file at one moment: git's mode and the id of its bytes, as `100644 3b18e5…`. Null where there is no file. */
export type Version = string | null;

export const MODES = { file: '100644', executable: '100755', link: '120000' } as const;

export const versionOf = (mode: string, contentId: string): string => `${mode} ${contentId}`;
export const modeOf = (version: string): string => version.slice(0, 6);
export const contentOf = (version: string): string => version.slice(7);

/** One path going from one version to another. Paths are relative to a checkout, with `/`. */
export interface Delta {
  path: string;
  before: Version;
  after: Version;
}

/** A delta as people see it: a rename is one change, whose `before` was at `oldPath`. */
export interface Change extends Delta {
  oldPath?: string;
  binary: boolean;
  additions: number;
  deletions: number;
}

export type Move = Pick<Change, keyof Delta | 'oldPath'>;

export const pathsOf = ({ path, oldPath }: Move): string[] => (oldPath === undefined ? [path] : [oldPath, path]);

export const deltasOf = ({ path, oldPath, before, after }: Move): Delta[] =>
  oldPath === undefined
    ? [{ path, before, after }]
    : [
        { path: oldPath, before, after: null },
        { path, before: null, after },
      ];

export const reversed = ({ path, oldPath, before, after }: Move): Move => ({
  path: oldPath ?? path,
  oldPath: oldPath === undefined ? undefined : path,
  before: after,
  after: before,
});

/** The path's folders, outermost first. */
export const foldersOf = (path: string): string[] => [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index));

export const storedSnapshot = z.object({
  tree: z.string(),
  takenAt: z.number(),
  /** What is there but not in the tree, with a stamp that changes when it does. A folder's path ends in `/`. */
  unrecorded: z.array(z.tuple([z.string(), z.string()])),
  /** Files that only their owner may read, which a tree cannot say. */
  ownerOnly: z.array(z.string()),
});
export type Snapshot = z.infer<typeof storedSnapshot>;

/** Whether a path is one of `entries`, or lies in a folder among them. */
export const isCovered = (entries: { has(path: string): boolean }, path: string): boolean =>
  entries.has(path) || foldersOf(path).some(folder => entries.has(`${folder}/`));

/** Why a change within a turn's span may not be the turn's own. */
export type Doubt = 'savedInEditor' | 'otherThread' | 'afterCrash';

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

/** What a turn did. It is written once, when the turn ends. */
export interface TurnRecord {
  turnId: string;
  root: string;
  startedAt: number;
  endedAt: number;
  changes: Change[];
  unrecorded: string[];
  ownerOnly: string[];
  doubts: [path: string, Doubt][];
  /** Of the files changed while turns overlapped, those that one side alone reported as its edits. */
  authors: [path: string, 'own' | 'other'][];
  failure?: SnapshotFailure;
}

/** An undo or a revert, with what it takes to bring everything back. */
export interface RestoreOperation {
  action: 'undo' | 'revert';
  root: string;
  at: number;
  turnIds: string[];
  written: Delta[];
  ownerOnly: string[];
  /** The turns' changes as they were listed before a revert. */
  listed: Record<string, Change[]>;
}

/** What has happened to a thread's turns since. */
export interface LedgerState {
  undone: string[];
  expired: string[];
  /** What is left of turns that were partly reverted. */
  revised: Record<string, Change[]>;
  takebacks: RestoreOperation[];
  /** Files that were put back or forth since the agent's last message. */
  untold: { action: 'undo' | 'revert' | 'redo'; paths: string[] }[];
}

export interface Obstacle {
  path: string;
  reason: 'clash' | 'unsaved' | 'inTheWay' | Doubt;
}

export interface WriteChoices {
  force?: boolean;
  /** Files to leave as they are. */
  keep?: string[];
  /** Whether an editor holds unsaved text for this absolute path. */
  isUnsaved: (file: string) => Promise<boolean>;
}

export interface Outcome {
  /** When there are any, nothing was changed. */
  obstacles: Obstacle[];
  written: string[];
  left: string[];
}

export type ChangeEvent = { type: 'changesUpdated' } | { type: 'snapshotProgress'; done: number; total: number };

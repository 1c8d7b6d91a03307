import path from 'node:path';

/** A real `git worktree` on a branch of its own. */
export interface Worktree {
  id: string;
  path: string;
  /** Where the thread works: `path`, or the workspace's place in it when the workspace is a repository's subfolder. */
  checkout: string;
  branchName: string;
  baseRef: string;
  baseHead: string;
  createdAt: string;
}

export interface SetupState {
  command: string;
  status: 'running' | 'succeeded' | 'failed' | 'skipped';
  exitCode?: number;
  outputTail: string;
}

/** A program that an agent or a set-up has left listening. */
export interface Server {
  pid: number;
  /** The likeliest to be opened comes first. */
  ports: number[];
  command: string;
  /** The open threads that may have started it. */
  threadIds: string[];
}

/** The folder that a thread's agent, files and snapshots are about. */
export const rootOf = ({ worktree }: { worktree?: Worktree }, workspace: string): string =>
  worktree?.checkout ?? workspace;

/** Git names files from the repository's top, and we from the checkout. */
export const pathInCheckout = ({ path: top, checkout }: Worktree, file: string): string =>
  path.relative(checkout, path.join(top, file)).replaceAll(path.sep, '/') || '.';

/** How far a worktree's work has come. Work that was applied, or is on another branch, counts as `merged`. */
export const STAGES = ['empty', 'unmerged', 'conflict', 'published', 'merged', 'discarded'] as const;
export type Stage = (typeof STAGES)[number];

export const inCheckout = <T extends { path: string }>(worktree: Worktree, files: T[]): T[] =>
  files.map(file => ({ ...file, path: pathInCheckout(worktree, file.path) }));

/** The reverse of `pathInCheckout`. */
export const pathInRepository = ({ path: top, checkout }: Worktree, file: string): string =>
  path.relative(top, path.resolve(checkout, file)).replaceAll(path.sep, '/');

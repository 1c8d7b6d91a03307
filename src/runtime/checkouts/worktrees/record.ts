// Each worktree has a record of its own, so that it can be found after its thread is deleted.
import * as z from 'zod/mini';
import { isCovered } from '../../changes/model';

const text = z.string();
/** The difference between two trees among the worktree's own objects. */
const treeDiff = z.object({ from: text, to: text });

const setup = z.object({
  command: text,
  status: z.enum(['running', 'succeeded', 'failed', 'skipped']),
  exitCode: z.optional(z.number()),
  outputTail: text,
});

export const placeFields = {
  id: text,
  path: text,
  checkout: text,
  branchName: text,
  baseRef: text,
  baseHead: text,
  createdAt: text,
};

export const worktreeRecord = z.object({
  version: z.literal(3),
  ...placeFields,
  /** One that a crash has left `creating` or `removing` is removed at the next start. */
  state: z.enum(['creating', 'ready', 'removing']),
  /** The full name of the branch that it began from, unless it began from a plain commit. */
  base: z.optional(text),
  /** The user's uncommitted changes that were copied in. */
  carried: z.optional(treeDiff),
  /** Carried-in lines that the work builds on, and that the base and the branch have each committed. `from` is their merge base. */
  shared: z.optional(treeDiff),
  /** The work as it was last applied to the folder. */
  applied: z.optional(treeDiff),
  setup: z.optional(setup),
  /** Ignored files, and folders with a `/` at the end, that were copied in or made by the set-up. They are never work. */
  localFiles: z.array(text),
  /** What else the set-up has written. */
  setupWrites: z.array(z.object({ path: text, before: z.nullable(text), after: z.nullable(text) })),
  /** The worktree's tree from before a set-up whose writes are not recorded yet. */
  treeBeforeSetup: z.optional(text),
});

export type TreeDiff = z.infer<typeof treeDiff>;
export type WorktreeRecord = z.infer<typeof worktreeRecord>;

/** Gives the function that tells a new file which may hold a secret of the user's. */
export function localTest({ localFiles, setupWrites }: WorktreeRecord): (file: string) => boolean {
  const entries = new Set([...localFiles, ...setupWrites.flatMap(({ path, before }) => (before ? [] : path))]);
  return file => isCovered(entries, file);
}

export const baseBranchOf = ({ base }: WorktreeRecord): string | undefined =>
  /^refs\/heads\/(.+)/.exec(base ?? '')?.[1];

export const baseName = ({ base, baseHead }: WorktreeRecord): string =>
  base?.replace(/^refs\/(heads|remotes)\//, '') ?? baseHead.slice(0, 8);

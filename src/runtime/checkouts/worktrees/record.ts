// Each worktree has a record of its own, so that it can be found after its thread is deleted.
import * as z from 'zod/mini';
import { isCovered } from '../../changes/model';
import { shortName } from '../../git/repository';
import { STAGES } from '../model';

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
  /** What was put in place for the thread, and so is not its work: the user's uncommitted changes, and the set-up's writes. */
  start: z.optional(treeDiff),
  /** The files of `start` that are the set-up's alone. */
  setupFiles: z.array(text),
  /** Ignored files, and folders with a `/` at the end, that were copied in or made by the set-up. */
  localFiles: z.array(text),
  /** Files that count as work on the user's word. */
  included: z.array(text),
  setup: z.optional(setup),
  /** The worktree's tree from before a set-up whose writes are not recorded yet. */
  treeBeforeSetup: z.optional(text),
  /** The work as it was last applied to the folder. */
  applied: z.optional(treeDiff),
  /** The remote branch's commit when we last pushed to it or took it in. */
  published: z.optional(text),
  /** The base's `commit` holds the branch's work up to `head`, and does not descend from it. */
  squashed: z.optional(z.object({ head: text, commit: text })),
  /** As last worked out, from what `key` stands for. `merged` is what the base would become, while the work is not on it. */
  standing: z.optional(z.object({ key: text, stage: z.enum(STAGES), merged: z.optional(treeDiff) })),
});

export type WorktreeRecord = z.infer<typeof worktreeRecord>;

/** Gives the function that tells a file which, if it is new, may hold a secret of the user's. */
export function localTest({ localFiles, setupFiles, included }: WorktreeRecord): (file: string) => boolean {
  const entries = new Set([...localFiles, ...setupFiles]);
  return file => isCovered(entries, file) && !included.includes(file);
}

export const baseBranchOf = ({ base }: WorktreeRecord): string | undefined =>
  /^refs\/heads\/(.+)/.exec(base ?? '')?.[1];

export const baseName = ({ base, baseHead }: WorktreeRecord): string => (base ? shortName(base) : baseHead.slice(0, 8));

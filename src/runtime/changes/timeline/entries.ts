// The records of a checkout's timeline. Each belongs to a thread, and each change in one has an author.
import * as z from 'zod/mini';
import { REASONS, type Access, type Delta, type Edit, type SnapshotFailure } from '../model';

export const TIMELINE_VERSION = 2;

/** All that changed while a turn ran, oldest first. It is written once, when the turn ends. */
export interface TurnEntry {
  type: 'turn';
  threadId: string;
  turnId: string;
  startedAt: number;
  endedAt: number;
  edits: Edit[];
  /** What it seems to have touched, but is not recorded. A file outside the checkout has its absolute path. */
  unrecorded: string[];
  /** The access that the folders of deleted files had. */
  folders: [path: string, Access][];
  /** The commits that it made, in runs. */
  commits: { from: string; to: string; count: number }[];
  failure?: SnapshotFailure;
}

/** New values for one of a turn's edits, by its index. */
export type Revision = [turnId: string, index: number, Partial<Edit>];

/** Files that we wrote for the user. */
export interface RestoreEntry {
  type: 'restore';
  threadId: string;
  id: string;
  action: 'undo' | 'revert' | 'redo' | 'merge' | 'unmerge';
  at: number;
  writes: Delta[];
  /** The access of the folders that the writes may have removed. */
  folders: [path: string, Access][];
  revisions: Revision[];
  /** The entry that a redo or an unmerge takes back, but for the `kept` files. */
  reverses?: string;
  kept?: string[];
}

/** Files that were put back or forth since the agent's last message. */
export interface AgentNote {
  action: 'undo' | 'revert' | 'redo';
  paths: string[];
}

export type Entry =
  | TurnEntry
  | RestoreEntry
  /** What a check or a hook wrote after the thread's last turn, with which it is listed. */
  | { type: 'later'; threadId: string; edits: Edit[] }
  | { type: 'revision'; threadId: string; revisions: Revision[] }
  /** The agent has heard of all but `pending`. */
  | { type: 'told'; threadId: string; pending: AgentNote[] }
  /** The content of this turn or restore is no longer kept. */
  | { type: 'expired'; threadId: string; id: string };

const [text, time] = [z.string(), z.number()];
const version = z.nullable(text.check(z.regex(/^\d{6} [0-9a-f]{40}$/)));
const delta = { path: text, before: version, after: version };
const folders = z.array(z.tuple([text, text]));
const revisions = z.array(z.tuple([text, z.number(), z.object({})]));
const edit = z.object({
  ...delta,
  author: z.enum(['turn', ...REASONS]),
  state: z.enum(['applied', 'undone', 'absent']),
});

export const storedDelta = z.object(delta);

export const storedEntry = z.discriminatedUnion('type', [
  z.object({
    type: z.literal('turn'),
    threadId: text,
    turnId: text,
    startedAt: time,
    endedAt: time,
    folders,
    edits: z.array(edit),
    unrecorded: z.array(text),
    commits: z.array(z.object({ from: text, to: text })),
  }),
  z.object({
    type: z.literal('restore'),
    threadId: text,
    id: text,
    at: time,
    writes: z.array(storedDelta),
    folders,
    revisions,
    action: z.enum(['undo', 'revert', 'redo', 'merge', 'unmerge']),
  }),
  z.object({ type: z.literal('later'), threadId: text, edits: z.array(edit) }),
  z.object({ type: z.literal('revision'), threadId: text, revisions }),
  z.object({ type: z.literal('told'), threadId: text, pending: z.array(z.object({ paths: z.array(text) })) }),
  z.object({ type: z.literal('expired'), threadId: text, id: text }),
]);

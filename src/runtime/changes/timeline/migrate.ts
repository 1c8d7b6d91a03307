// Turns the first format's ledgers, running turns and journal into today's. Each step can be repeated after a crash.
import fs from 'node:fs';
import path from 'node:path';
import * as z from 'zod/mini';
import { entriesOf, jsonFilesIn, readStored, writeJsonFile } from '../../../system/fs/jsonFile';
import { emptyState } from '../capture/recording';
import { pathsOf, type Change, type Delta, type Edit, type Move } from '../model';
import { journalFile, runningTurnFiles, sharedJournalFile } from '../store/layout';
import { storedDelta, type Entry, type Revision, type TurnEntry } from './entries';
import type { Timeline } from './timeline';

const [text, time, one] = [z.string(), z.number(), z.literal(1)];
const texts = z.array(text);
const changes = z.array(
  z.extend(storedDelta, {
    oldPath: z.optional(text),
    binary: z.boolean(),
    additions: z.number(),
    deletions: z.number(),
  }),
);
const doubts = z.array(z.tuple([text, z.enum(['savedInEditor', 'otherThread', 'afterCrash'])]));
const turnRecord = z.object({
  version: one,
  turnId: text,
  root: text,
  startedAt: time,
  endedAt: time,
  changes,
  doubts,
  unrecorded: texts,
  ownerOnly: texts,
  authors: z.array(z.tuple([text, text])),
  failure: z.optional(
    z.object({ kind: z.enum(['noGit', 'diskFull', 'tooLarge', 'tooSlow', 'failed']), message: text }),
  ),
});
const ledgerState = z.object({
  undone: texts,
  expired: texts,
  revised: z.record(text, changes),
  takebacks: z.array(
    z.object({
      action: z.enum(['undo', 'revert']),
      at: time,
      turnIds: texts,
      ownerOnly: texts,
      written: z.array(storedDelta),
      listed: z.record(text, changes),
    }),
  ),
  untold: z.array(z.object({ action: z.enum(['undo', 'revert', 'redo']), paths: texts })),
});
const journal = z.object({
  version: one,
  root: text,
  draftName: text,
  writes: z.array(storedDelta),
  ownerOnly: texts,
  spareFolders: texts,
  ledger: z.optional(z.object({ threadId: text, state: ledgerState })),
});
const runningTurn = z.object({
  version: one,
  threadId: text,
  turnId: text,
  root: text,
  doubts,
  before: z.object({ tree: text, takenAt: time, unrecorded: z.array(z.tuple([text, text])), ownerOnly: texts }),
});

type State = z.infer<typeof ledgerState>;
const NO_STATE: State = { undone: [], expired: [], revised: {}, takebacks: [], untold: [] };
/** All that it knew of permissions was which files only their owner could read. */
const OWNER_ONLY = '600';

function withAccess<T extends Move>(move: T, ownerOnly: string[]): T {
  const isPrivate = pathsOf(move).some(file => ownerOnly.includes(file));
  return isPrivate ? { ...move, beforeAccess: OWNER_ONLY, afterAccess: OWNER_ONLY } : move;
}

function turnOf(
  threadId: string,
  record: z.infer<typeof turnRecord>,
  { undone, revised, takebacks }: State,
): TurnEntry {
  const { turnId, startedAt, endedAt, unrecorded, failure, ownerOnly } = record;
  const [doubted, authors] = [new Map(record.doubts), new Map(record.authors)];
  // Takebacks that can be redone are replayed, so the turn starts out as it was before the first of them.
  const listed =
    takebacks.find(takeback => turnId in takeback.listed)?.listed[turnId] ?? revised[turnId] ?? record.changes;
  const isUndone =
    undone.includes(turnId) && !takebacks.some(({ action, turnIds }) => action === 'undo' && turnIds.includes(turnId));
  const edits = listed.map((change): Edit => {
    const doubt = doubted.get(change.path) ?? doubted.get(change.oldPath ?? '');
    const author = !doubt || (doubt === 'otherThread' && authors.get(change.path) === 'own') ? 'turn' : doubt;
    return { ...withAccess(change, ownerOnly), author, state: isUndone ? 'undone' : 'applied' };
  });
  return { type: 'turn', threadId, turnId, startedAt, endedAt, edits, unrecorded, folders: [], commits: [], failure };
}

function restoresOf(threadId: string, turns: TurnEntry[], { takebacks, revised }: State): Entry[] {
  return takebacks.map(({ action, at, turnIds, written, ownerOnly }, position) => {
    const revisions = turns.flatMap(({ turnId, edits }): Revision[] => {
      if (!turnIds.includes(turnId)) return [];
      const next =
        takebacks.slice(position + 1).find(later => turnId in later.listed)?.listed[turnId] ?? revised[turnId];
      const left = new Map<string, Change>(action === 'revert' ? next?.map(change => [change.path, change]) : []);
      return edits.map((edit, index) => [turnId, index, left.get(edit.path) ?? { state: 'undone' }]);
    });
    const writes = written.map((write: Delta) => withAccess(write, ownerOnly));
    return { type: 'restore', threadId, id: `migrated_${position}`, action, at, writes, folders: [], revisions };
  });
}

function migrateLedger(folder: string, timelineOf: (root: string) => Timeline): void {
  const threadId = path.basename(folder);
  const state = readStored(path.join(folder, 'state.json'), ledgerState).value ?? NO_STATE;
  const files = jsonFilesIn(folder).filter(file => path.basename(file).startsWith('turn_'));
  const records = files.map(file => ({ file, record: readStored(file, turnRecord).value }));
  const root = records.find(({ record }) => record)?.record?.root;
  const turns = records
    .map(({ file, record }) => {
      if (record) return turnOf(threadId, record, state);
      const [turnId, at] = [path.basename(file, '.json'), fs.statSync(file).mtimeMs];
      const failure = { kind: 'failed', message: 'Its record is damaged.' } as const;
      const lists = { changes: [], doubts: [], unrecorded: [], ownerOnly: [], authors: [] };
      return turnOf(threadId, { version: 1, root: '', turnId, startedAt: at, endedAt: at, failure, ...lists }, state);
    })
    .sort((a, b) => a.startedAt - b.startedAt);
  if (root) {
    const expired = state.expired.map((id): Entry => ({ type: 'expired', threadId, id }));
    const timeline = timelineOf(root);
    timeline.forget(threadId);
    timeline.appendDurably([
      ...turns,
      ...restoresOf(threadId, turns, state),
      ...expired,
      { type: 'told', threadId, pending: state.untold },
    ]);
  }
  // One step, so that half a ledger is never taken for a whole one.
  fs.renameSync(folder, `${folder}.migrated`);
}

export function migrate(store: string, timelineOf: (root: string) => Timeline): void {
  const ledgers = path.join(store, 'threads');
  const cutOff = readStored(sharedJournalFile(store), journal).value;
  if (cutOff) {
    const { root, draftName, ownerOnly, spareFolders, ledger } = cutOff;
    // Its writes are finished before anything else happens, so the ledger may say so already.
    if (ledger) writeJsonFile(path.join(ledgers, ledger.threadId, 'state.json'), ledger.state, 'durable');
    const writes = cutOff.writes.map(write => withAccess(write, ownerOnly));
    const intent = { version: 2, root, draftName, writes, folders: [], spareFolders, isCommitted: true };
    writeJsonFile(journalFile(store, root), intent, 'durable');
  }
  fs.rmSync(sharedJournalFile(store), { force: true });

  for (const folder of entriesOf(ledgers)) if (!folder.endsWith('.migrated')) migrateLedger(folder, timelineOf);
  fs.rmSync(ledgers, { recursive: true, force: true });

  for (const file of runningTurnFiles(store)) {
    const stored = readStored(file, runningTurn).value;
    if (!stored) continue;
    const { before, doubts: doubted, ...address } = stored;
    const { mtime } = fs.statSync(file);
    const last = {
      ...before,
      ignored: [],
      usualAccess: {},
      unusualAccess: before.ownerOnly.map(name => [name, OWNER_ONLY]),
    };
    // It took all of a turn for the agent's, but for the files that it doubted.
    const [own, others] = [{ start: before.takenAt }, { start: before.takenAt, paths: doubted.map(([name]) => name) }];
    const times = { own: { windows: [own], waits: [] }, others: [{ windows: [others], waits: [] }] };
    writeJsonFile(file, { ...emptyState({ ...address, startedAt: before.takenAt }), version: 2, last, ...times });
    fs.utimesSync(file, mtime, mtime);
  }
}

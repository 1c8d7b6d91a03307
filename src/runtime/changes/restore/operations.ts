// Undo, revert, redo and merge for one thread. Each plans first, and writes only when nothing stands in the way.
import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { makePrivateFolder } from '../../../system/fs/paths';
import { Refusal } from '../../errors';
import { pathsOf, reversed } from '../model';
import { foldersOf } from '../../git/paths';
import { contentOf } from '../../git/diff';
import type { Access, Delta, Move, Obstacle, Outcome, WriteChoices } from '../model';
import { copiesFolder } from '../store/layout';
import type { ObjectStore } from '../store/objectStore';
import type { RestoreEntry, Revision } from '../timeline/entries';
import type { RecordedTurn, ThreadHistory } from '../timeline/history';
import {
  editsOf,
  keptTurns,
  reasonsOf,
  requireReadable,
  select,
  without,
  type PlacedEdit,
} from '../timeline/selection';
import { sumOf } from '../timeline/sum';
import { hunkRevert, type Hunk } from './hunks';
import type { Intent } from './journal';
import type { Merger } from './merge';
import { planWrites, type Plan } from './plan';
import type { WorkTree } from './workTree';

/** What an operation may use while it has the checkout to itself. */
export interface RestoreContext {
  store: ObjectStore;
  merger: Merger;
  tree: WorkTree;
  threadId: string;
  history: ThreadHistory;
  choices: WriteChoices;
  carryOut: (intent: Intent) => Promise<void>;
}

export type Writer = Pick<RestoreContext, 'merger' | 'tree' | 'carryOut'>;

export interface RevertTarget {
  turnId?: string;
  path: string;
  hunk?: Hunk;
  /** It means what changed meanwhile, and not the turn's own change. */
  meanwhile?: boolean;
}

interface Request extends Pick<RestoreEntry, 'action' | 'reverses' | 'kept'> {
  moves: Move[];
  /** The access that folders had which may have to be made again. */
  folders: [string, Access][];
  /** Folders that were made after this go, if the writes leave them empty. */
  since: number;
  revisions?: (plan: Plan) => Revision[];
  beforeWriting?: (plan: Plan) => Promise<void>;
}

const invalid = (message: string): Refusal => new Refusal('invalid', message);
const stale = (): Refusal => invalid('That change is no longer listed.');

/** A folder that was renamed is as old as ever. It is known by its files going back to a folder that is gone. */
function renamedFolders(tree: WorkTree, moves: Move[]): string[] {
  return moves.flatMap(({ oldPath, path }) => {
    const [from, to] = [foldersOf(oldPath ?? '').reverse(), foldersOf(path).reverse()];
    return from.filter((_, depth) => to[depth] !== undefined && !tree.exists(to[depth]));
  });
}

async function restore(context: RestoreContext, request: Request): Promise<Outcome> {
  const { merger, tree, threadId, choices } = context;
  const { action, reverses, kept, moves, folders, since } = request;
  const plan = await planWrites(merger, tree, moves, choices);
  const { writes, obstacles, idle } = plan;
  if (obstacles.length > 0) return { obstacles, written: [], left: [] };
  await request.beforeWriting?.(plan);
  const written = writes.map(write => write.path);
  const removed = writes.flatMap(write => (write.after ? [] : write.path));
  const spareFolders = [...new Set([...tree.foldersMadeSince(removed, since), ...renamedFolders(tree, moves)])]
    .sort()
    .reverse();
  const revisions = request.revisions?.(plan) ?? [];
  const entry: RestoreEntry = {
    type: 'restore',
    threadId,
    id: randomUUID(),
    action,
    at: Date.now(),
    reverses,
    kept,
    writes,
    revisions,
    folders: tree.accessOfFolders(spareFolders),
  };
  if (!choices.isDryRun && (writes.length + revisions.length > 0 || reverses))
    await context.carryOut({ writes, folders, spareFolders, entry });
  const isWritten = new Set(written);
  return {
    obstacles: [],
    written,
    deleted: removed,
    left: [],
    unchanged: [...idle].flatMap(move => (isWritten.has(move.path) ? [] : move.path)),
  };
}

/** Takes edits back, the latest first. */
function takeBack(
  context: RestoreContext,
  action: 'undo' | 'revert',
  placed: PlacedEdit[],
  turns: RecordedTurn[],
): Promise<Outcome> {
  const steps = without(placed, context.choices.keep)
    .map(item => ({ ...item, move: reversed(item.edit) }))
    .reverse();
  return restore(context, {
    action,
    moves: steps.map(step => step.move),
    folders: turns.toReversed().flatMap(turn => turn.folders),
    since: turns[0]?.startedAt ?? Infinity,
    revisions: ({ idle }) =>
      steps.map(({ turnId, index, move }) => [turnId, index, { state: idle.has(move) ? 'absent' : 'undone' }]),
  });
}

/** With the choice `all`, what changed meanwhile is taken back too. */
export async function undo(context: RestoreContext, turns: RecordedTurn[]): Promise<Outcome & { turnIds: string[] }> {
  const { all } = context.choices;
  const standing = turns.filter(turn => select([turn], all).own.length > 0 || turn.failure).map(requireReadable);
  let { meanwhile } = select(turns, all);
  let outcome = await takeBack(context, 'undo', select(turns, all).own, standing);
  // Where the check has reformatted the turn's own lines, they cannot go without that.
  const clashes = new Set(outcome.obstacles.flatMap(({ path, reason }) => (reason === 'clash' ? path : [])));
  const isInTheWay = ({ edit }: PlacedEdit): boolean => edit.author === 'duringCheck' && clashes.has(edit.path);
  if (meanwhile.some(isInTheWay)) {
    const staying = new Set(meanwhile.flatMap(placed => (isInTheWay(placed) ? [] : placed.edit)));
    const going = select(turns, true).own.filter(({ edit }) => !staying.has(edit));
    outcome = await takeBack(context, 'undo', going, standing);
    meanwhile = meanwhile.filter(({ edit }) => staying.has(edit));
  }
  const left = [...new Set(turns.flatMap(turn => turn.unrecorded))];
  return { ...outcome, left, meanwhile: reasonsOf(meanwhile), turnIds: standing.map(turn => turn.turnId) };
}

export async function revert(
  context: RestoreContext,
  { turnId, path: file, hunk, meanwhile }: RevertTarget,
): Promise<Outcome> {
  const { store, history, merger } = context;
  const turns = turnId ? [history.turn(turnId) ?? []].flat().map(requireReadable) : keptTurns(history);
  const selection = select(turns);
  // The file's edits, back through its renames.
  const names = new Set([file]);
  const placed = selection[meanwhile ? 'meanwhile' : 'own']
    .toReversed()
    .filter(({ edit }) => pathsOf(edit).some(name => names.has(name)) && pathsOf(edit).map(name => names.add(name)))
    .reverse();
  if (placed.length === 0) throw stale();
  const involved = turns.filter(turn => placed.some(item => item.turnId === turn.turnId));
  const change = hunk && (await sumOf(store, editsOf(placed))).find(other => other.path === file);
  if (hunk && ![change?.before, change?.after].some(side => contentOf(side ?? '') === hunk.contentId))
    throw invalid('The file has changed since this review was drawn. Try again.');
  const partial = change && (await hunkRevert(store, merger, placed, change, hunk));
  const outcome = await (partial
    ? restore(context, {
        action: 'revert',
        moves: [partial.move],
        folders: [],
        since: Infinity,
        revisions: () => partial.revisions,
      })
    : takeBack(context, 'revert', placed, involved));
  const others = meanwhile || partial ? [] : selection.meanwhile.filter(({ edit }) => names.has(edit.path));
  return { ...outcome, meanwhile: reasonsOf(others) };
}

/** Takes back the last undo or revert, or the last merge. No undo could bring back what forcing replaces, so it is copied. */
export async function reverseLast(context: RestoreContext, action: 'redo' | 'unmerge'): Promise<Outcome> {
  const { store, history, choices, merger } = context;
  const last = (action === 'redo' ? history.redoable : history.merges).at(-1);
  if (!last) throw invalid(action === 'redo' ? 'There is nothing to redo.' : 'There is no merge to take out.');
  const skipped = new Set(choices.keep);
  // Renames matter only where a file has changed since, and finding them needs all the content.
  const changes = await store.describe(last.writes).catch((): Move[] => last.writes);
  const kept = changes
    .map(pathsOf)
    .filter(paths => paths.some(name => skipped.has(name)))
    .flat();
  let copiesIn: string | undefined;
  const copyReplaced = async ({ writes, forced }: Plan): Promise<void> => {
    for (const { path: file, before } of writes) {
      if (!before || !forced.has(file)) continue;
      copiesIn ??= fs.mkdtempSync(path.join(makePrivateFolder(copiesFolder(store.folder)), 'redo-'));
      makePrivateFolder(path.dirname(path.join(copiesIn, file)));
      fs.writeFileSync(path.join(copiesIn, file), await merger.blobs.read(contentOf(before)), { flush: true });
    }
  };
  const moves = changes.map(reversed);
  const outcome = await restore(context, {
    action,
    reverses: last.id,
    kept,
    moves,
    folders: last.folders,
    since: last.at,
    beforeWriting: copyReplaced,
  });
  return { ...outcome, copiesIn };
}

/** Brings another checkout's work in. Folders that it empties go, as they do with git. */
export async function apply(context: RestoreContext, deltas: Delta[]): Promise<Outcome> {
  const hasRename = deltas.some(delta => !delta.after) && deltas.some(delta => !delta.before);
  const moves = hasRename ? await context.store.describe(deltas) : deltas;
  return restore(context, { action: 'merge', moves, folders: [], since: 0 });
}

export async function checkOut(
  { merger, tree, carryOut }: Writer,
  deltas: Delta[],
  choices: WriteChoices,
): Promise<Obstacle[]> {
  const { writes, obstacles } = await planWrites(merger, tree, deltas, choices);
  const removed = writes.flatMap(write => (write.after ? [] : write.path));
  if (obstacles.length === 0) await carryOut({ writes, folders: [], spareFolders: tree.foldersMadeSince(removed, 0) });
  return obstacles;
}

/** Edits that were not on disk when they were to be undone, as in a stash, stand again once they are back. */
export async function findReturned({
  history,
  merger,
  tree,
}: Pick<RestoreContext, 'history' | 'merger' | 'tree'>): Promise<Revision[]> {
  const absent = select(keptTurns(history)).undone.filter(({ edit }) => edit.state === 'absent');
  const revisions: Revision[] = [];
  tree.tellApart(editsOf(absent).flatMap(pathsOf));
  for (const { turnId, index, edit } of absent) {
    const { before, after, oldPath, path: file } = edit;
    const found = tree.look(file, after);
    const now = found.kind === 'file' ? found.version : null;
    const isPartlyBack = async (): Promise<boolean> => {
      if (found.kind === 'file') await merger.blobs.add(found.bytes);
      const merged = await merger.merge(after, now, before).catch(() => undefined);
      return !!merged?.isClean && merged.version !== now;
    };
    if (before === after && oldPath === undefined) continue;
    if (now === after || (now && (await isPartlyBack()))) revisions.push([turnId, index, { state: 'applied' }]);
  }
  return revisions;
}

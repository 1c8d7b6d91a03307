// Works out what a series of moves would write to a checkout as it is now, without writing anything there.
import { setImmediate as yieldToOthers } from 'node:timers/promises';
import { mergeVersions } from './merge';
import {
  contentOf,
  deltasOf,
  foldersOf,
  pathsOf,
  type Delta,
  type Move,
  type Obstacle,
  type Version,
  type WriteChoices,
} from '../model';
import { EMPTY_CONTENT, type ObjectStore } from '../store/objectStore';
import type { WorkTree } from './workTree';

const YIELD_EVERY = 200;

export interface Plan {
  /** From what is on disk now. Both sides are stored, so it can be taken back. */
  writes: Delta[];
  obstacles: Obstacle[];
  ownerOnly: string[];
}

export async function planWrites(
  store: ObjectStore,
  tree: WorkTree,
  allMoves: Move[],
  choices: WriteChoices,
): Promise<Plan> {
  const kept = new Set(choices.keep);
  const moves = allMoves.filter(move => !pathsOf(move).some(file => kept.has(file)));
  const obstacles = new Map<string, Obstacle['reason']>();
  const { onDisk, folders, unrecordable, ownerOnly } = await readCurrent(store, tree, moves);
  for (const file of unrecordable) obstacles.set(file, 'inTheWay');

  const planned = new Map(onDisk);
  const now = (file: string): Version => planned.get(file) ?? null;
  for (const move of moves) {
    // Edits to a renamed file go back with it. An empty file is like any other, so its rename is only a guess.
    const source = move.oldPath;
    if (source !== undefined && now(source) && !now(move.path) && contentOf(move.before ?? '') !== EMPTY_CONTENT) {
      const carried = await mergeVersions(store, move.before, now(source), move.after);
      if (carried) {
        planned.set(source, null).set(move.path, carried);
        continue;
      }
    }
    for (const { path, before, after } of deltasOf(move)) {
      const merged = await mergeVersions(store, before, now(path), after);
      if (merged === undefined && !choices.force && !obstacles.has(path)) obstacles.set(path, 'clash');
      planned.set(path, merged === undefined ? after : merged);
    }
  }

  const writes = [...planned]
    .map(([path, after]) => ({ path, before: onDisk.get(path) ?? null, after }))
    .filter(({ before, after }) => before !== after);
  const leaves = (file: string): boolean => planned.get(file) === null;
  for (const { path, after } of writes) {
    const blocker = after ? tree.blocker(path) : undefined;
    const hasNoRoom =
      (blocker !== undefined && !leaves(blocker)) ||
      foldersOf(path).some(now) ||
      (folders.has(path) && !tree.holdsOnly(path, leaves));
    if (after && hasNoRoom) obstacles.set(path, 'inTheWay');
    else if (await choices.isUnsaved(tree.absolute(path))) obstacles.set(path, 'unsaved');
  }
  return { writes, ownerOnly, obstacles: [...obstacles].map(([path, reason]) => ({ path, reason })) };
}

interface Current {
  onDisk: Map<string, Version>;
  folders: Set<string>;
  unrecordable: string[];
  ownerOnly: string[];
}

/** Stores whatever is not one of the moves' own versions, since it may be merged or replaced. */
async function readCurrent(store: ObjectStore, tree: WorkTree, moves: Move[]): Promise<Current> {
  const current: Current = { onDisk: new Map(), folders: new Set(), unrecordable: [], ownerOnly: [] };
  const stored = new Set(moves.flatMap(({ before, after }) => [before, after].map(side => side && contentOf(side))));
  for (const { path, before } of moves.flatMap(deltasOf)) {
    if (current.onDisk.has(path)) continue;
    if (current.onDisk.size % YIELD_EVERY === YIELD_EVERY - 1) await yieldToOthers();
    const found = tree.look(path, before);
    current.onDisk.set(path, found.kind === 'file' ? found.version : null);
    if (found.kind === 'folder') current.folders.add(path);
    if (found.kind === 'unrecordable') current.unrecordable.push(path);
    if (found.kind !== 'file') continue;
    if (found.ownerOnly) current.ownerOnly.push(path);
    if (!stored.has(contentOf(found.version))) await store.put(found.bytes);
  }
  return current;
}

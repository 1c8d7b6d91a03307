// Works out what a series of moves would write to a checkout as it is now, without writing anything there.
import { openElsewhere } from '../../../system/process/openFiles';
import type { FileState } from '../capture/attribution';
import { changesSomething, contentsOf, deltasOf, pathsOf } from '../model';
import { foldersOf } from '../../git/paths';
import { contentOf } from '../../git/diff';
import type { Access, Delta, Move, Obstacle, WriteChoices } from '../model';
import { MissingContent } from '../../git/blobs';
import { EMPTY_CONTENT } from '../store/objectStore';
import type { Merger } from './merge';
import { inSteps } from './progress';
import type { WorkTree } from './workTree';

export interface Plan {
  /** From what is on disk now. Both sides are stored once the merger is flushed, so it can be taken back. */
  writes: Delta[];
  obstacles: Obstacle[];
  /** The moves that found nothing to do. */
  idle: Set<Move>;
  /** The files in which forcing replaces somebody's lines. */
  forced: Set<string>;
}

const ABSENT: FileState = { version: null };

/** Somebody's later `chmod` stays, like their later lines. */
function accessAfter(now: FileState, { beforeAccess, afterAccess }: Move): Access | undefined {
  const isUntouched = !now.access || (!!beforeAccess && now.access.startsWith(beforeAccess));
  return isUntouched && afterAccess && (afterAccess !== beforeAccess || !now.access) ? afterAccess : now.access;
}

export async function planWrites(
  merger: Merger,
  tree: WorkTree,
  allMoves: Move[],
  choices: WriteChoices,
): Promise<Plan> {
  const kept = new Set(choices.keep);
  const moves = allMoves.filter(move => !pathsOf(move).some(file => kept.has(file)));
  const obstacles = new Map<string, Obstacle['reason']>();
  const [idle, forced, folders] = [new Set<Move>(), new Set<string>(), new Set<string>()];

  // Whatever is not one of the moves' own versions is stored, since it may be merged or replaced.
  const stored = new Set(contentsOf(moves));
  tree.tellApart(moves.flatMap(pathsOf));
  const onDisk = new Map<string, FileState>();
  await inSteps(moves.flatMap(deltasOf), choices, [0, 0.2], async ({ path, before }) => {
    if (onDisk.has(path)) return;
    const found = tree.look(path, before);
    onDisk.set(path, found.kind === 'file' ? { version: found.version, access: found.access } : ABSENT);
    if (found.kind === 'folder') folders.add(path);
    if (found.kind === 'unrecordable') obstacles.set(path, 'inTheWay');
    if (found.kind === 'file')
      await merger.blobs.add(found.bytes, contentOf(found.version), stored.has(contentOf(found.version)));
  });
  merger.blobs.expect([...stored]);

  const planned = new Map(onDisk);
  const now = (file: string): FileState => planned.get(file) ?? ABSENT;
  const planMove = async (move: Move): Promise<void> => {
    // Edits to a renamed file go back with it. An empty file is like any other, so its rename is only a guess.
    const source = move.oldPath;
    if (
      source !== undefined &&
      now(source).version &&
      !now(move.path).version &&
      contentOf(move.before ?? '') !== EMPTY_CONTENT
    ) {
      const { isClean, version } = await merger.merge(move.before, now(source).version, move.after);
      if (isClean)
        return void planned.set(move.path, { version, access: accessAfter(now(source), move) }).set(source, ABSENT);
    }
    idle.add(move);
    for (const delta of deltasOf(move)) {
      const { path, before, after } = delta;
      const current = now(path);
      const merged = await merger.merge(before, current.version, after);
      if (!merged.isClean && choices.force) forced.add(path);
      else if (!merged.isClean && !obstacles.has(path)) obstacles.set(path, 'clash');
      const version = merged.isClean ? merged.version : after;
      const next = version ? { version, access: accessAfter(current, delta) } : ABSENT;
      if (next.version !== current.version || next.access !== current.access) idle.delete(move);
      planned.set(path, next);
    }
  };
  /** What needs lost content cannot be written, but the rest can. */
  const unlessLost = (path: string, work: Promise<unknown>): Promise<unknown> =>
    work.catch((error: unknown) => {
      if (!(error instanceof MissingContent)) throw error;
      obstacles.set(path, 'lost');
    });
  await inSteps(moves, choices, [0.2, 0.5], move => unlessLost(move.path, planMove(move)));

  const writes = [...planned]
    .map(([path, { version, access }]): Delta => {
      const found = onDisk.get(path) ?? ABSENT;
      return { path, before: found.version, after: version, beforeAccess: found.access, afterAccess: access };
    })
    .filter(changesSomething);
  const leaves = (file: string): boolean => planned.get(file)?.version === null;
  // A program that holds the file would go on writing to one that is no longer there.
  const inUse = await openElsewhere(
    tree.root,
    writes.flatMap(write => (write.before ? write.path : [])),
  );
  await inSteps(writes, choices, [0.5, 0.6], async ({ path, after }) => {
    const blocker = after ? tree.blocker(path) : undefined;
    const hasNoRoom =
      (blocker !== undefined && !leaves(blocker)) ||
      foldersOf(path).some(folder => now(folder).version) ||
      (folders.has(path) && !tree.holdsOnly(path, leaves));
    if ((after && hasNoRoom) || inUse.has(path)) obstacles.set(path, 'inTheWay');
    else if (await choices.isUnsaved(tree.absolute(path))) obstacles.set(path, 'unsaved');
    else if (after) await unlessLost(path, merger.blobs.read(contentOf(after)));
  });
  return { writes, idle, forced, obstacles: [...obstacles].map(([path, reason]) => ({ path, reason })) };
}

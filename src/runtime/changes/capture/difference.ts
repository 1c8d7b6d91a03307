import { deltasOf, isCovered, pathsOf, type Change, type Snapshot } from '../model';
import type { ObjectStore } from '../store/objectStore';
import { isSeed } from './recorder';

export interface Difference {
  changes: Change[];
  /** What seems to have been touched, but was not recorded on one side or both. */
  unrecorded: string[];
  ownerOnly: string[];
}

/**
 * A file that is missing from a tree was absent only if the snapshot did not pass over it.
 * `reported` are files that somebody says they wrote, which may lie deep in an ignored folder.
 */
export async function differenceOf(
  store: ObjectStore,
  before: Snapshot,
  after: Snapshot,
  reported: string[] = [],
): Promise<Difference> {
  const [earlier, later] = [new Map(before.unrecorded), new Map(after.unrecorded)];
  const passedOver = (file: string): boolean => isCovered(earlier, file) || isCovered(later, file);
  const unrecorded = new Set<string>();
  for (const file of [...earlier.keys(), ...later.keys()])
    if (earlier.get(file) !== later.get(file)) unrecorded.add(file);

  const all = await store.compare(before.tree, after.tree);
  const deltas = all.flatMap(deltasOf);
  const isUnknown = (file: string): boolean => isSeed(file) || passedOver(file);
  const known = deltas.filter(delta => !isUnknown(delta.path));
  const changes = known.length === deltas.length ? all : await store.describe(known);
  for (const file of [...deltas.map(delta => delta.path), ...reported])
    if (!isSeed(file) && passedOver(file) && !isCovered(unrecorded, file)) unrecorded.add(file);

  const ownerOnly = new Set([...before.ownerOnly, ...after.ownerOnly]);
  return {
    changes,
    unrecorded: [...unrecorded].sort(),
    ownerOnly: changes.flatMap(pathsOf).filter(file => ownerOnly.has(file)),
  };
}

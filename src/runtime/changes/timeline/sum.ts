import { contentsOf, deltasOf, groupBy, pathsOf, type Change, type Delta, type Edit } from '../model';
import { Merger } from '../restore/merge';
import type { ObjectStore } from '../store/objectStore';

const hasPathTwice = (changes: Change[]): boolean => {
  const paths = changes.flatMap(pathsOf);
  return new Set(paths).size < paths.length;
};

/** Each path's deltas as one. What others changed between them stands on both sides, where it can be told apart. */
async function collapse(merger: Merger, changes: Change[]): Promise<Delta[]> {
  const chains = [...groupBy(changes.flatMap(deltasOf), delta => delta.path).values()];
  merger.blobs.expect(contentsOf(chains.filter(chain => chain.length > 1).flat()));
  const sum: Delta[] = [];
  for (const [first, ...rest] of chains) {
    if (!first) continue;
    const total = { ...first };
    for (const { before, after, beforeAccess, afterAccess } of rest) {
      if (before !== total.after)
        total.before = before && (await merger.mergeKeepingOurs(total.after, total.before, before));
      if (beforeAccess !== total.afterAccess) total.beforeAccess = beforeAccess;
      [total.after, total.afterAccess] = [after, afterAccess];
    }
    sum.push(total);
  }
  return sum;
}

/** Several edits, oldest first, as one change for each file. */
export async function sumOf(store: ObjectStore, edits: Edit[]): Promise<(Change & { ignored?: boolean })[]> {
  const byPath = (a: Change, b: Change): number => (a.path < b.path ? -1 : 1);
  if (!hasPathTwice(edits)) return edits.toSorted(byPath);
  const counts = groupBy(edits.flatMap(pathsOf), path => path);
  const isAlone = (edit: Edit): boolean => pathsOf(edit).every(path => counts.get(path)?.length === 1);
  const merger = new Merger(store);
  const deltas = await collapse(
    merger,
    edits.filter(edit => !isAlone(edit)),
  );
  await merger.flush();
  const ignored = new Set(edits.flatMap(edit => (edit.ignored ? pathsOf(edit) : [])));
  const described = await Promise.all(
    [false, true].map(async isIgnored => {
      const changes = await store.describe(deltas.filter(({ path }) => ignored.has(path) === isIgnored));
      return changes.map(change => ({ ...change, ignored: isIgnored || undefined }));
    }),
  );
  return [...edits.filter(isAlone), ...described.flat()].sort(byPath);
}

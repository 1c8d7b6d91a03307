import { mergeVersions } from '../restore/merge';
import { deltasOf, type Change, type Delta } from '../model';
import type { ObjectStore } from '../store/objectStore';

/** Each path's deltas, oldest first. */
export function deltasByPath(turns: { changes: Change[] }[]): Map<string, Delta[]> {
  const byPath = new Map<string, Delta[]>();
  for (const delta of turns.flatMap(turn => turn.changes).flatMap(deltasOf))
    byPath.set(delta.path, [...(byPath.get(delta.path) ?? []), delta]);
  return byPath;
}

/** Several turns as one step. What others changed between the turns stands on both sides, where it can be told apart. */
export async function sumOf(store: ObjectStore, turns: { changes: Change[] }[]): Promise<Change[]> {
  if (turns.length < 2) return turns[0]?.changes ?? [];
  const sum: Delta[] = [];
  for (const [path, deltas] of deltasByPath(turns)) {
    const after = deltas.at(-1)?.after ?? null;
    let before = after;
    for (const delta of deltas.toReversed()) {
      const merged = await mergeVersions(store, delta.after, before, delta.before);
      before = merged === undefined ? delta.before : merged;
    }
    sum.push({ path, before, after });
  }
  return store.describe(sum);
}

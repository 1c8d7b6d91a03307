// What has changed between two snapshots, and when.
import { hasEscapedBytes } from '../../../system/fs/fileNames';
import { changesSomething, deltasOf, isCovered, type Change, type Delta, type Snapshot } from '../model';
import { foldersOf } from '../../git/paths';
import { versionOf } from '../../git/diff';
import type { ObjectStore } from '../store/objectStore';
import { accessIn } from './access';
import type { Step } from './attribution';
import { isSeed, type Capture } from './recorder';
import { isLeftOut, MAX_NAMED_PATHS, statOf } from './survey';

/** File systems stamp with a clock that lags by up to this much. */
export const CLOCK_TICK_MS = 16;

export interface Difference {
  deltas: Delta[];
  /** The trees' own difference, with renames and counts. */
  compared: Change[];
  /** What seems to have been touched, but was not recorded on one side or both. */
  unrecorded: string[];
}

/** A file that is missing from a tree was absent only if the snapshot did not pass over it. */
export async function differenceOf(store: ObjectStore, before: Snapshot, after: Snapshot): Promise<Difference> {
  const [earlier, later] = [new Map(before.unrecorded), new Map(after.unrecorded)];
  const unrecorded = new Set<string>();
  for (const file of [...earlier.keys(), ...later.keys()])
    if (earlier.get(file) !== later.get(file)) unrecorded.add(file);

  const compared = await store.compare(before.tree, after.tree);
  const all = compared.flatMap(deltasOf);
  const [accessBefore, accessAfter] = [accessIn(before), accessIn(after)];
  const deltas: Delta[] = [];
  for (const delta of [...all, ...(await sameContentAmong(store, before, after, all))]) {
    const { path } = delta;
    if (isSeed(path) || isLeftOut(path)) continue;
    if ((!delta.before && isCovered(earlier, path)) || (!delta.after && isCovered(later, path))) {
      if (!isCovered(unrecorded, path)) unrecorded.add(path);
    } else
      deltas.push({
        ...delta,
        beforeAccess: accessBefore(path, delta.before),
        afterAccess: accessAfter(path, delta.after),
      });
  }
  return { deltas: deltas.filter(changesSomething), compared, unrecorded: [...unrecorded] };
}

/** The files whose access alone may have changed. */
async function sameContentAmong(
  store: ObjectStore,
  before: Snapshot,
  after: Snapshot,
  changed: Delta[],
): Promise<Delta[]> {
  const [earlier, later] = [new Map(before.unusualAccess), new Map(after.unusualAccess)];
  const files = new Set(
    [...earlier.keys(), ...later.keys()].filter(file => !file.endsWith('/') && earlier.get(file) !== later.get(file)),
  );
  for (const { path } of changed) files.delete(path);
  if (files.size === 0) return [];
  const named = files.size <= MAX_NAMED_PATHS && ![...files].some(hasEscapedBytes) ? [...files] : [];
  return (await store.git.list(['ls-tree', '-r', '-z', after.tree, '--', ...named])).flatMap(entry => {
    const tab = entry.indexOf('\t');
    const [[mode = '', , id = ''], path] = [entry.slice(0, tab).split(' '), entry.slice(tab + 1)];
    return files.has(path) ? { path, before: versionOf(mode, id), after: versionOf(mode, id) } : [];
  });
}

/** Dates each delta by its file's change time, which no program can set. Whatever the clock says, it lies between the two. */
export function stepsOf(
  root: string,
  deltas: Delta[],
  before: Snapshot,
  { snapshot, stats, listedAt }: Capture,
  turnStartedAt: number,
): Step[] {
  const ignored = new Set(snapshot.ignored);
  const folderTimes = new Map<string, number | undefined>();
  const timeOf = (folder: string): number | undefined => {
    if (!folderTimes.has(folder)) {
      const stat = statOf(root, folder);
      folderTimes.set(folder, typeof stat === 'object' && stat.isDirectory() ? stat.ctimeMs : undefined);
    }
    return folderTimes.get(folder);
  };
  const isNew = (time: number | undefined): time is number =>
    time !== undefined && time >= before.takenAt - CLOCK_TICK_MS;
  return deltas.map(({ path, after, afterAccess }) => {
    const { stat: seen, seenAt = listedAt } = stats.get(path) ?? {};
    const stat = after ? (seen ?? statOf(root, path)) : 'missing';
    const [own, born] = typeof stat === 'object' ? [stat.ctimeMs, stat.birthtimeMs] : [];
    // A deleted file, and one in a folder that was moved, is dated by the nearest folder that has changed.
    const time = isNew(own) ? own : ['', ...foldersOf(path)].map(timeOf).findLast(isNew);
    return {
      path,
      version: after,
      access: afterAccess,
      seenAt,
      changedAt: Math.max(before.takenAt, Math.floor(Math.min(time ?? Infinity, seenAt))),
      since: before.takenAt,
      isUndated: !isNew(own) || undefined,
      isIgnored: ignored.has(path) || undefined,
      isOld: (!!born && born < turnStartedAt - CLOCK_TICK_MS) || undefined,
    };
  });
}

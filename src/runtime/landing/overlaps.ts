// Finds the worktrees whose work would conflict, although each may merge cleanly by itself.
import { LRUCache } from 'lru-cache';
import type { WorktreeRecord } from '../checkouts/worktrees/record';
import type { TreeDiff, Trees } from '../git/trees';
import { foldersOf } from '../git/paths';

const MAX_KNOWN = 5000;

export class Overlaps {
  /** Both are by the trees that they are about. */
  private readonly files = new LRUCache<string, Set<string>>({ max: MAX_KNOWN });
  private readonly conflicts = new LRUCache<string, boolean>({ max: MAX_KNOWN });

  /** `trees` must read the objects of them all. */
  async among(records: WorktreeRecord[], trees: Trees): Promise<Map<WorktreeRecord, WorktreeRecord[]>> {
    const found = new Map(records.map((record): [WorktreeRecord, WorktreeRecord[]] => [record, []]));
    for (const [index, one] of records.entries())
      for (const other of records.slice(0, index)) {
        const [ours, theirs] = [one.standing?.merged, other.standing?.merged];
        if (one.base !== other.base || !ours || ours.from !== theirs?.from) continue;
        if (!(await this.wouldConflict(trees, ours, theirs))) continue;
        found.get(one)?.push(other);
        found.get(other)?.push(one);
      }
    return found;
  }

  private async wouldConflict(trees: Trees, ours: TreeDiff, theirs: TreeDiff): Promise<boolean> {
    const [ourFiles, theirFiles] = [await this.filesOf(trees, ours), await this.filesOf(trees, theirs)];
    const meets = (files: Set<string>, others: Set<string>): boolean =>
      [...files].some(file => others.has(file) || foldersOf(file).some(folder => others.has(folder)));
    if (!meets(ourFiles, theirFiles) && !meets(theirFiles, ourFiles)) return false;
    const key = [ours.from, ours.to, theirs.to].join();
    const conflicts =
      this.conflicts.get(key) ?? (await trees.merge(ours.from, ours.to, theirs.to)).conflicts.length > 0;
    this.conflicts.set(key, conflicts);
    return conflicts;
  }

  private async filesOf(trees: Trees, { from, to }: TreeDiff): Promise<Set<string>> {
    const files = this.files.get(from + to) ?? new Set(await trees.changedPaths(from, to));
    this.files.set(from + to, files);
    return files;
  }
}

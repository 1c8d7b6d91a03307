import type { ChangedFile, ChangeSet } from '../protocol/changes';
import type { FileChange } from '../protocol/threads';

const kinds: Partial<Record<string, ChangedFile['kind']>> = { add: 'add', delete: 'delete', move: 'rename' };

/** Adds up what tools have reported, file by file. It stands in where the runtime records no snapshots. */
export function sumChanges(changes: FileChange[]): ChangeSet {
  const files = new Map<string, ChangedFile>();
  for (const { path, kind, movedFrom, additions = 0, deletions = 0 } of changes) {
    const known = files.get(path);
    files.set(path, {
      path,
      kind: kinds[kind] ?? known?.kind ?? 'update',
      oldPath: known?.oldPath ?? movedFrom,
      binary: false,
      additions: additions + (known?.additions ?? 0),
      deletions: deletions + (known?.deletions ?? 0),
    });
  }
  const total = (count: 'additions' | 'deletions'): number => changes.reduce((sum, one) => sum + (one[count] ?? 0), 0);
  return {
    files: [...files.values()],
    fileCount: files.size,
    additions: total('additions'),
    deletions: total('deletions'),
  };
}

// What lies in a worktree and is never its work, whatever an ignore file says: what we, the set-up or the check put there.
import fs from 'node:fs';
import { groupBy } from '../../changes/model';
import { contentIdOf } from '../../git/blobs';
import { contentOf, type TreeChange } from '../../git/diff';
import { diskPath, statWithin } from '../../git/paths';
import { pathsOfKind, type Repository, type Status } from '../../git/repository';
import { localTest } from './record';
import type { OpenWorktree } from './openWorktree';

export interface LeftOut extends TreeChange {
  /** An `editedSetup` file is one that the set-up made, and that has changed since. */
  origin: 'local' | 'setup' | 'editedSetup' | 'check';
}

/** The files that only the check has written, and that are still as it left them. */
function checkOutputs({ tracker, folder, repository: { top } }: OpenWorktree): Set<string> {
  const byFile = groupBy(tracker.timeline.editsSince(0), ({ path }) => folder.prefix + path);
  const outputs = [...byFile].flatMap(([file, edits]) => {
    const last = edits.every(({ author, included }) => author === 'duringCheck' && !included) && edits.at(-1)?.after;
    const isSame =
      last && statWithin(top, file)?.isFile() && contentIdOf(fs.readFileSync(diskPath(top, file))) === contentOf(last);
    return isSame ? file : [];
  });
  return new Set(outputs);
}

/** Those of the worktree's changes that are not its work. */
export function notWorkAmong(worktree: OpenWorktree, status: Status, changes: TreeChange[]): LeftOut[] {
  const { record } = worktree;
  const isLocal = localTest(record);
  const bySetup = new Map(record.setupWrites.map(write => [write.path, write]));
  const untracked = new Set(pathsOfKind(status, 'untracked'));
  const byCheck = checkOutputs(worktree);
  const originOf = ({ path, before, after }: TreeChange): LeftOut['origin'] | undefined => {
    const write = bySetup.get(path);
    if (write?.before === before && write.after === after) return 'setup';
    if (!before && isLocal(path)) return write ? 'editedSetup' : 'local';
    return untracked.has(path) && byCheck.has(path) ? 'check' : undefined;
  };
  return changes.flatMap(change => {
    const origin = originOf(change);
    return origin ? { ...change, origin } : [];
  });
}

/** Files, and whole folders, that a rule ignores now. */
export async function ignoredEntries({ git }: Repository): Promise<string[]> {
  const entries = await git.list([
    'status',
    '--porcelain',
    '-z',
    '--no-renames',
    '--untracked-files=all',
    '--ignored=matching',
  ]);
  return entries.flatMap(entry => (entry.startsWith('!! ') ? entry.slice(3) : []));
}

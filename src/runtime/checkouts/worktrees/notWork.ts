// What lies in a worktree besides its start and its work.
import fs from 'node:fs';
import { groupBy } from '../../changes/model';
import { contentIdOf } from '../../git/blobs';
import { contentOf } from '../../git/diff';
import { diskPath, statWithin } from '../../git/paths';
import { pathsOfKind, type Repository, type Status } from '../../git/repository';
import type { OpenWorktree } from './openWorktree';

/** The untracked files that were only written while the check ran, and that are still as they were left. */
export function checkOutputs(
  { record, tracker, folder, repository: { top } }: OpenWorktree,
  status: Status,
): Set<string> {
  const untracked = new Set(pathsOfKind(status, 'untracked'));
  const byFile = groupBy(tracker.timeline.editsSince(0), ({ path }) => folder.prefix + path);
  const outputs = [...byFile].flatMap(([file, edits]) => {
    if (!untracked.has(file) || record.included.includes(file)) return [];
    const last = edits.every(({ author, included }) => author === 'duringCheck' && !included) && edits.at(-1)?.after;
    const isSame =
      last && statWithin(top, file)?.isFile() && contentIdOf(fs.readFileSync(diskPath(top, file))) === contentOf(last);
    return isSame ? file : [];
  });
  return new Set(outputs);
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

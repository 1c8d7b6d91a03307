import fs from 'node:fs';
import { diskPath, statWithin } from '../../git/paths';
import type { Repository } from '../../git/repository';
import { hasMarkers } from './work';

/** A conflict in a file's text counts as resolved once the file has been edited and has no markers. Any other needs `git add`. */
export async function readConflicts(
  worktree: Repository,
  unmerged: string[],
): Promise<{ open: string[]; resolved: string[] }> {
  if (unmerged.length === 0) return { open: [], resolved: [] };
  const unlike = async (side: string): Promise<string[]> => {
    const entries = await worktree.git.list(['diff-files', '-z', '--numstat', side]);
    return entries.flatMap(entry => /^(?!0\t0\t)\d+\t\d+\t(.*)/s.exec(entry)?.[1] ?? []);
  };
  const [unlikeOurs, unlikeTheirs] = await Promise.all([unlike('--ours'), unlike('--theirs')]);
  const isResolved = (file: string): boolean =>
    unlikeOurs.includes(file) &&
    unlikeTheirs.includes(file) &&
    !!statWithin(worktree.top, file)?.isFile() &&
    !hasMarkers(fs.readFileSync(diskPath(worktree.top, file)));
  return { open: unmerged.filter(file => !isResolved(file)), resolved: unmerged.filter(isResolved) };
}

// What lies in a worktree besides its start and its work.
import fs from 'node:fs';
import { groupBy } from '../../changes/model';
import { isOutside } from '../../changes/timeline/selection';
import { contentIdOf } from '../../git/blobs';
import { contentOf } from '../../git/diff';
import { diskPath, statWithin } from '../../git/paths';
import { pathsOfKind, type Repository, type Status } from '../../git/repository';
import type { OpenWorktree } from './openWorktree';
import { localTest } from './record';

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

/** Tools keep their caches in such folders. */
const CACHE = /(^|\/)(\.|__)[^/]*\//;

/** An install or a build makes these again. */
const REMADE =
  /(^|\/)(node_modules|vendor|venv|target|build|dist|out|bin|obj|coverage)\/$|\.(pyc|tsbuildinfo)$|(^|\/)\.(coverage|\w+cache)$/;

const isIn = (top: string, { folder }: OpenWorktree, file: string): boolean =>
  !!statWithin(top, folder.prefix + file.replace(/\/$/, ''));

/** What a thread has made that git ignores, and that the folder lacks. The work may need it, and would land without it. */
export function ignoredWork(worktree: OpenWorktree, threadId: string): string[] {
  const { record, tracker, folder } = worktree;
  const files = tracker.ownEdits(threadId).flatMap(({ path, ignored }) => (ignored ? path : []));
  const others = tracker.timeline
    .of(threadId)
    .turns.flatMap(turn => turn.unrecorded.filter(file => file.endsWith('/')));
  const isLocal = localTest(record);
  return [...new Set([...files, ...others])].filter(
    file =>
      !CACHE.test(file) &&
      !isLocal(folder.prefix + file) &&
      isIn(record.path, worktree, file) &&
      !isIn(folder.top, worktree, file),
  );
}

/** Only whole folders match, so a report that a tool has written into one still counts as a result. */
export const isRemade = (file: string): boolean => REMADE.test(file) || (file.endsWith('/') && CACHE.test(file));

/** What a thread's tools and commands have written that git ignores. */
export function ignoredWrites(worktree: OpenWorktree, threadId: string): string[] {
  const written = worktree.tracker.timeline
    .of(threadId)
    .turns.flatMap(({ edits, unrecorded }) => [
      ...edits.flatMap(({ path, ignored, author }) => (ignored && author !== 'duringCheck' ? path : [])),
      ...unrecorded.filter(file => !isOutside(file)),
    ]);
  return [...new Set(written)].filter(file => isIn(worktree.record.path, worktree, file));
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

// A worktree's work: all that differs from its start, committed or not, and whoever wrote it.
import { diskSpelling } from '../../../system/fs/letterCase';
import { isLockFile } from '../../../system/fs/suggestions';
import type { TreeChange } from '../../git/diff';
import { statWithin } from '../../git/paths';
import { pathsOfKind, readStatus, type Repository, type Status } from '../../git/repository';
import type { TreeDiff, Trees } from '../../git/trees';
import { readFork, type Fork } from './fork';
import { checkOutputs } from './notWork';
import type { OpenWorktree } from './openWorktree';
import { localTest } from './record';
import { NO_FOLDER_RENAMES, startOn } from './start';

/** A file that is on disk otherwise than the work has it. */
export interface LeftOut extends TreeChange {
  origin: 'carried' | 'copied' | 'setup' | 'check';
  /** Somebody may have written it since the start, so the worktree may have the only copy. */
  isChanged: boolean;
}

/** `from` and `to` have nothing of the start, except in the files of `onStartLines`, where both have it. */
export interface Work extends TreeDiff {
  status: Status;
  fork: Fork;
  onDisk: string;
  leftOut: LeftOut[];
  /** Files in which the thread has changed lines of the start. */
  onStartLines: string[];
}

const MAX_RENAMED_BYTES = 10 * 1024 * 1024;

/** Each changed file as it is on disk, whether or not it is staged. Other repositories within are left as they are in `HEAD`. */
export async function currentTree(
  trees: Trees,
  { top, gitDir }: Repository,
  status: Status,
  more: string[] = [],
): Promise<string> {
  // A file that was only taken out of the index is still on disk.
  const untracked = new Set([...pathsOfKind(status, 'untracked'), ...more]);
  const uncached = new Set(
    status.entries.flatMap(({ path, code }) => (code === 'D.' && !untracked.has(path) ? path : [])),
  );
  const files = [...pathsOfKind(status, 'tracked', 'unmerged'), ...untracked].filter(file => !uncached.has(file));
  return trees.withFiles(
    await trees.withFiles(await trees.treeOf(status.head), [...uncached], trees.emptyFolder),
    files,
    top,
    gitDir,
  );
}

/** The folder as a merge must see it: its tracked files, the `wanted` ones, and any that a deleted file may have become. */
export async function readFolder(
  { folder, trees }: OpenWorktree,
  wanted: string[],
): Promise<{ status: Status; tree: string }> {
  const status = await readStatus(folder, 'no');
  const hasDeleted = status.entries.some(({ code }) => code.includes('D'));
  const untracked = hasDeleted ? pathsOfKind(await readStatus(folder), 'untracked') : [];
  const renamed = untracked.filter(file => (statWithin(folder.top, file)?.size ?? 0) <= MAX_RENAMED_BYTES);
  return { status, tree: await currentTree(trees, folder, status, [...wanted, ...renamed]) };
}

/** Both names of each file that a turn has renamed only in case. Where case is ignored, git does not notice that. */
function respelledFiles({ record, folder, tracker }: OpenWorktree): string[] {
  const onDisk = diskSpelling(record.checkout);
  return tracker.timeline
    .editsSince(0)
    .flatMap(({ path, oldPath, after, ignored }) => (ignored ? [] : (oldPath ?? (after ? [] : path))))
    .filter(file => onDisk(file) !== file)
    .flatMap(file => [folder.prefix + file, folder.prefix + onDisk(file)]);
}

export async function readWork(worktree: OpenWorktree): Promise<Work> {
  const { record, repository, trees } = worktree;
  const status = await readStatus(repository);
  const [fork, onDisk] = await Promise.all([
    readFork(worktree, status.head),
    currentTree(trees, repository, status, respelledFiles(worktree)),
  ]);
  const base = fork.tree;
  const recorded = await startOn(worktree, base);
  const [given, written] = await Promise.all([trees.diff(base, recorded), trees.diff(recorded, onDisk)]);
  const added = new Set(given.flatMap(({ path, before }) => (before ? [] : path)));
  const isNew = ({ path, before }: TreeChange): boolean => !before || added.has(path);
  const bySetup = new Set(record.setupFiles);

  // Half of a lock file's changes would fit no set of packages.
  const lockFiles = written.filter(change => bySetup.has(change.path) && isLockFile(change.path) && !isNew(change));
  const start = await trees.take(recorded, base, [...record.included, ...lockFiles.map(({ path }) => path)]);
  const [isLocal, byCheck] = [localTest(record), checkOutputs(worktree, status)];
  const withheld = written.flatMap(change =>
    isNew(change) && (isLocal(change.path) || byCheck.has(change.path)) ? change.path : [],
  );
  const { tree: to, conflicts } = await trees.merge(
    start,
    await trees.take(onDisk, start, withheld),
    base,
    NO_FOLDER_RENAMES,
  );

  const changed = new Set(withheld);
  const originOf = (file: string): LeftOut['origin'] =>
    bySetup.has(file) ? 'setup' : byCheck.has(file) ? 'check' : isLocal(file) ? 'copied' : 'carried';
  const leftOut = (await trees.diff(to, onDisk)).map(change => {
    const origin = originOf(change.path);
    return { ...change, origin, isChanged: origin !== 'copied' && changed.has(change.path) };
  });
  return { status, fork, onDisk, leftOut, onStartLines: conflicts, from: await trees.take(base, start, conflicts), to };
}

// What a worktree's work is, by git's ancestry: all that differs from where it last met its base.
import { diskSpelling } from '../../../system/fs/letterCase';
import { Refusal } from '../../errors';
import { statWithin } from '../../git/paths';
import { pathsOfKind, readStatus, resolveCommit, type Repository, type Status } from '../../git/repository';
import type { Trees } from '../../git/trees';
import { droppedForkPoint } from './history';
import { notWorkAmong, type LeftOut } from './notWork';
import type { OpenWorktree } from './openWorktree';
import type { TreeDiff } from './record';

/** `from` and `to` leave out what was carried in, except in the files of `onCarriedLines`, where both have it. */
export interface Work extends TreeDiff {
  status: Status;
  baseTip: string;
  mergeBase: string;
  /** The base no longer has `mergeBase`, so git's own merge would bring dropped commits back. */
  isBaseRewritten: boolean;
  /** The worktree's files as they are, but for `leftOut`. */
  current: string;
  leftOut: LeftOut[];
  /** Files in which the thread has changed lines that were carried in. */
  onCarriedLines: string[];
}

const MAX_RENAMED_BYTES = 10 * 1024 * 1024;

/** A folder that one side lacks must not be taken for renamed. */
const NO_FOLDER_RENAMES = ['merge.directoryRenames=false'];

/** `tree` with the patch. Where that conflicts, the file stays as it is in `tree`. */
export async function withPatch(trees: Trees, tree: string, { from, to }: TreeDiff): Promise<string> {
  const merged = await trees.merge(from, to, tree, NO_FOLDER_RENAMES);
  return trees.take(merged.tree, tree, merged.conflicts);
}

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

/** What the branch and its base both began from. */
export async function commonTree({ record: { shared }, trees }: OpenWorktree, mergeBase: string): Promise<string> {
  const tree = await trees.treeOf(mergeBase);
  return shared?.from === tree ? shared.to : tree;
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
  const [status, tip] = await Promise.all([
    readStatus(repository),
    resolveCommit(repository.git, record.base ?? record.baseHead),
  ]);
  const baseTip = tip ?? record.baseHead;
  const forkPoint = await droppedForkPoint(repository.git, record, baseTip, status.head);
  const mergeBase = forkPoint ?? (await repository.git.tryRun(['merge-base', baseTip, status.head]));
  if (!mergeBase) throw new Refusal('invalid', 'The worktree has no history in common with its base.');
  const [base, onDisk] = await Promise.all([
    commonTree(worktree, mergeBase),
    currentTree(trees, repository, status, respelledFiles(worktree)),
  ]);
  const start = record.carried ? await withPatch(trees, base, record.carried) : base;
  const leftOut = notWorkAmong(worktree, status, await trees.diff(start, onDisk));
  const current = await trees.take(
    onDisk,
    start,
    leftOut.map(({ path }) => path),
  );
  const { tree, conflicts: onCarriedLines } = await trees.merge(start, current, base, NO_FOLDER_RENAMES);
  const from = await trees.take(base, start, onCarriedLines);
  return { status, baseTip, mergeBase, isBaseRewritten: !!forkPoint, current, leftOut, onCarriedLines, from, to: tree };
}

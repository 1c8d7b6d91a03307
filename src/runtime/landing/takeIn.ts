// Has git merge or rebase in a worktree, all or nothing. Git writes file by file, so those that it may replace are kept aside.
import fs from 'node:fs';
import path from 'node:path';
import { errorCode } from '../../system/errors';
import { decodeNames, encodeNames } from '../../system/fs/fileNames';
import { Refusal } from '../errors';
import { contentOf } from '../git/diff';
import { diskPath, isFileOrLink, statWithin } from '../git/paths';
import { mergeBases, pathsOfKind, readStatus, resolveCommit, stoppedOperation } from '../git/repository';
import type { TreeDiff, Trees } from '../git/trees';
import type { Landing } from './model';
import type { Step } from './unfinished';

const listOf = ({ folder }: Step): string => path.join(folder, 'files');

/** Git removes a file before it writes the new one, so a second name keeps the old content, at no cost. */
function keepAside(step: Step, files: string[]): void {
  const { folder, repository } = step;
  fs.mkdirSync(folder);
  files.forEach((file, index) => {
    if (!isFileOrLink(statWithin(repository.top, file))) return;
    linkOrCopy(diskPath(repository.top, file), path.join(folder, `${index}`));
  });
  fs.writeFileSync(listOf(step), encodeNames(files.join('\0')));
}

function linkOrCopy(source: string | Buffer, target: string | Buffer): void {
  if (fs.lstatSync(source).isSymbolicLink()) return fs.symlinkSync(fs.readlinkSync(source, 'buffer'), target);
  try {
    fs.linkSync(source, target);
  } catch (error) {
    if (errorCode(error) === 'EEXIST') throw error;
    // The worktree is on another file system, or on one without links.
    fs.copyFileSync(source, target);
  }
}

const keptFiles = (step: Step): string[] =>
  fs.existsSync(listOf(step))
    ? decodeNames(fs.readFileSync(listOf(step)))
        .split('\0')
        .filter(Boolean)
    : [];

/** It needs no filter, and no room on the disk. */
async function putBack(step: Step, isGits: (file: string) => boolean = () => true): Promise<void> {
  const { git, top } = step.repository;
  const kept = keptFiles(step).flatMap((file, index) =>
    isGits(file) ? { file, copy: path.join(step.folder, `${index}`) } : [],
  );
  for (const { file } of kept) if (isFileOrLink(statWithin(top, file))) fs.rmSync(diskPath(top, file));
  for (const { file, copy } of kept.filter(one => fs.lstatSync(one.copy, { throwIfNoEntry: false }))) {
    if (statWithin(top, file)?.isDirectory()) fs.rmdirSync(diskPath(top, file));
    fs.mkdirSync(diskPath(top, path.posix.dirname(file)), { recursive: true });
    linkOrCopy(copy, diskPath(top, file));
  }
  await git.run(['reset', '--quiet']);
}

/** Gives whether `HEAD` is at `from` afterwards. If it is not, git had finished. */
async function leaveOperation({ repository }: Step, from: string): Promise<boolean> {
  fs.rmSync(`${repository.paths.index}.lock`, { force: true });
  if ((await stoppedOperation(repository)) === 'rebase') await repository.git.run(['rebase', '--abort']);
  return (await resolveCommit(repository.git, 'HEAD')) === from;
}

/**
 * `run` takes `to` into the branch at `from`, and writes at most these files. Gives the conflicts at which git has stopped.
 * Any other failure, and a stop, leaves the worktree as it was.
 */
export function takeIn(
  { repository, unfinished, job }: Landing,
  { from, to }: TreeDiff,
  files: string[],
  run: (step: Step) => Promise<unknown>,
): Promise<string[]> {
  return unfinished.during(repository, { kind: 'update', from, to }, async step => {
    keepAside(step, files);
    try {
      await run(step);
      return [];
    } catch (error) {
      const unmerged = job.signal.aborted ? [] : pathsOfKind(await readStatus(repository, 'no'), 'unmerged');
      if (unmerged.length > 0 || !(await leaveOperation(step, from))) return unmerged;
      await putBack(step);
      throw error instanceof Refusal
        ? error
        : new Refusal('storageFailed', `The worktree is as it was. ${String(error)}`);
    }
  });
}

/** The user may have worked here since the crash, so only what git can have written is put back. */
export async function undoCutOffUpdate(step: Step, trees: Trees, { from, to }: TreeDiff): Promise<void> {
  const { repository } = step;
  const isAtConflict = pathsOfKind(await readStatus(repository, 'no'), 'unmerged').length > 0;
  const isMergeWhole = (await stoppedOperation(repository)) === 'merge';
  if (isAtConflict || isMergeWhole || !(await leaveOperation(step, from))) return;
  const [common = from] = await mergeBases(trees.git, from, to);
  const merged = await trees.merge(common, from, to);
  const onDisk = await trees.withFiles(merged.tree, keptFiles(step), repository.top);
  const [empty, unlikeBefore] = await Promise.all([
    trees.git.text(['hash-object', '--stdin']),
    trees.changedPaths(from, onDisk).then(files => new Set(files)),
  ]);
  const users = (await trees.diff(merged.tree, onDisk)).flatMap(({ path: file, after }) =>
    after && contentOf(after) !== empty && unlikeBefore.has(file) && !merged.conflicts.includes(file) ? file : [],
  );
  await putBack(step, file => !users.includes(file));
}

// Copies into a new worktree what git does not bring: the user's uncommitted changes, and the ignored files that they name.
import fs from 'node:fs';
import path from 'node:path';
import pLimit from 'p-limit';
import { ifExists } from '../../../system/errors';
import { readText } from '../../../system/fs/jsonFile';
import { diskPath, isFileOrLink, statWithin } from '../../git/paths';
import { copyIndex, ignoredAmong } from '../../git/userIndex';
import { nameSome } from '../../text';
import { pathsOfKind, readStatus, type Repository } from '../../git/repository';
import { INTO_ONE_PACK, type TreeDiff, type Trees } from '../../git/trees';
import { repointCopies } from './copiedLinks';

const INCLUDE_FILE = '.worktreeinclude';
const MAX_INCLUDED_MB = 200;
const COPIES_AT_ONCE = 64;
/** The coarsest clock that a file system keeps. */
const CLOCK_STEP_MS = 2000;

const isOurs = (file: string): boolean => /(^|\/)\.craft\/(appserver\.lock|worktrees\/)/.test(file);

/** Makes `to` match `from` in these files. Gives those that could not be read. */
async function copyFiles(from: string, to: string, files: string[], cancel: AbortSignal): Promise<string[]> {
  const realFolders = new Set(['.']);
  const newFolders = new Set<string>();
  const makeFolder = (folder: string): void => {
    if (realFolders.has(folder)) return;
    makeFolder(path.posix.dirname(folder));
    realFolders.add(folder);
    if (ifExists(() => fs.lstatSync(diskPath(to, folder)))?.isDirectory()) return;
    // A link in its place would lead out of the worktree.
    fs.rmSync(diskPath(to, folder), { force: true });
    fs.mkdirSync(diskPath(to, folder));
    newFolders.add(folder);
  };
  const unreadable: string[] = [];
  const copy = async (file: string): Promise<void> => {
    if (cancel.aborted) return;
    const [source, target, folder] = [diskPath(from, file), diskPath(to, file), path.posix.dirname(file)];
    try {
      const stat = fs.lstatSync(source);
      if (stat.isFile()) fs.accessSync(source, fs.constants.R_OK);
      makeFolder(folder);
      if (!newFolders.has(folder)) fs.rmSync(target, { force: true, recursive: true });
      if (stat.isSymbolicLink()) fs.symlinkSync(fs.readlinkSync(source, 'buffer'), target);
      else if (stat.isFile())
        await fs.promises.copyFile(source, target, fs.constants.COPYFILE_EXCL | fs.constants.COPYFILE_FICLONE);
    } catch (error) {
      if (!/^E(ACCES|PERM|BUSY|NOENT)$/.test((error as NodeJS.ErrnoException).code ?? '')) throw error;
      unreadable.push(file);
    }
  };
  await pLimit(COPIES_AT_ONCE).map(files, copy);
  cancel.throwIfAborted();
  return unreadable;
}

const unreadableNotice = (files: string[]): string[] =>
  files.length > 0 ? [`These could not be read, and were not copied: ${nameSome(files)}.`] : [];

/** Edits, deletions and new files that are not ignored. Other repositories within are left out. */
export async function uncommittedFiles(folder: Repository): Promise<{ untracked: string[]; tracked: string[] }> {
  const status = await readStatus(folder);
  const [untracked = [], tracked = []] = [
    pathsOfKind(status, 'untracked'),
    pathsOfKind(status, 'tracked', 'unmerged'),
  ].map(files => files.filter(file => !isOurs(file)));
  return { untracked, tracked };
}

/** The folder as `git add` finds it. */
function folderTree(folder: Repository, trees: Trees, head: string): Promise<string> {
  return trees.edit(head, async (git, index) => {
    copyIndex(folder, index);
    await git.with(folder.top, {}, INTO_ONE_PACK).tryRun(['add', '--all', '--ignore-errors']);
  });
}

/** Reads the folder while the worktree is still being checked out, and records exactly what was copied. */
export async function carryChanges(
  folder: Repository,
  trees: Trees,
  { path: place, baseHead }: { path: string; baseHead: string },
  checkedOut: Promise<unknown>,
  cancel: AbortSignal,
): Promise<{ start?: TreeDiff; notices: string[] }> {
  const startedAt = Date.now();
  const { tracked, untracked } = await uncommittedFiles(folder);
  const files = [...new Set([...tracked, ...untracked])];
  if (files.length === 0) return { notices: [] };
  const copy = async (): Promise<string[]> => {
    await checkedOut;
    const deleted = new Set(tracked.filter(file => !isFileOrLink(statWithin(folder.top, file))));
    for (const file of deleted) if (isFileOrLink(statWithin(place, file))) fs.rmSync(diskPath(place, file));
    return copyFiles(
      folder.top,
      place,
      files.filter(file => !deleted.has(file)),
      cancel,
    );
  };
  const read = async (): Promise<TreeDiff> => {
    const from = await trees.treeOf(baseHead);
    const to = await trees.take(from, await folderTree(folder, trees, baseHead), files);
    await trees.keep({ from, to });
    return { from, to };
  };
  const steps = [read(), copy()] as const;
  await Promise.allSettled(steps);
  const [{ from, to: asRead }, unreadable] = await Promise.all(steps);
  // The user may have saved one of them between its copy and its reading.
  const changedAt = (file: string): number =>
    ifExists(() => fs.lstatSync(diskPath(folder.top, file)))?.ctimeMs ?? Infinity;
  const unsure = [...unreadable, ...files.filter(file => changedAt(file) > startedAt - CLOCK_STEP_MS)];
  const to = await trees.withFiles(asRead, unsure, place);
  if (to !== asRead) await trees.keep({ from: asRead, to });
  return { start: { from, to }, notices: unreadableNotice(unreadable) };
}

/** The ignored files that `.worktreeinclude` names. An ignored folder is entered only if that file has its name. */
export async function includedFiles({ git, top }: Repository): Promise<string[]> {
  const rules = path.join(top, INCLUDE_FILE);
  const text = readText(rules);
  if (!text) return [];
  const list = (...args: string[]): Promise<string[]> => git.list(['ls-files', '-z', '--others', '--ignored', ...args]);
  const names = new Set(text.split(/[\n/]/).map(name => name.trim()));
  const folders = (await list('--exclude-standard', '--directory')).filter(entry => entry.endsWith('/'));
  const ignoredOf = async (files: string[]): Promise<string[]> => [...(await ignoredAmong(git, files, 'index'))];
  const closed = (await ignoredOf(folders)).filter(entry => !names.has(path.posix.basename(entry)));
  const named = (await list(`--exclude-from=${rules}`)).filter(
    file => !file.endsWith('/') && !isOurs(file) && !closed.some(entry => file.startsWith(entry)),
  );
  return ignoredOf(named);
}

/** A relative link to something that the worktree lacks is to lead where it does in the folder. */
function mendLinks(top: string, place: string, files: string[]): void {
  for (const file of files.filter(name => statWithin(place, name)?.isSymbolicLink())) {
    const [link, original] = [path.join(place, file), path.join(top, file)];
    if (fs.existsSync(link) || !fs.existsSync(original)) continue;
    fs.rmSync(link);
    fs.symlinkSync(fs.realpathSync(original), link);
  }
}

export async function copyIncluded(
  folder: Repository,
  place: string,
  cancel: AbortSignal,
): Promise<{ files: string[]; notices: string[] }> {
  const sized = (await includedFiles(folder)).map(file => ({
    file,
    size: ifExists(() => fs.lstatSync(diskPath(folder.top, file)))?.size ?? 0,
  }));
  // The small ones first, so that a cache cannot crowd out `.env`.
  let room = MAX_INCLUDED_MB * 1024 * 1024;
  const files = sized.sort((a, b) => a.size - b.size).map(({ file }) => file);
  const count = sized.filter(({ size }) => (room -= size) >= 0).length;
  const tooLarge =
    count < files.length
      ? [
          `${INCLUDE_FILE} names more than ${MAX_INCLUDED_MB} MB, so these were not copied: ${nameSome(files.slice(count))}.`,
        ]
      : [];
  const absent = files.slice(0, count).filter(file => !statWithin(place, file));
  const unreadable = await copyFiles(folder.top, place, absent, cancel);
  mendLinks(folder.top, place, absent);
  const leadingBack = repointCopies(folder.top, place, absent);
  const isUnreadable = readText(path.join(folder.top, INCLUDE_FILE))?.includes('\0');
  const encoding = isUnreadable ? [`${INCLUDE_FILE} is not UTF-8, so git cannot read it. Save it as UTF-8.`] : [];
  return { files: absent, notices: [...encoding, ...unreadableNotice(unreadable), ...tooLarge, ...leadingBack] };
}

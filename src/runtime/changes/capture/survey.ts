// Sorts what git reports about a checkout into what a snapshot must do about it.
import fs from 'node:fs';
import path from 'node:path';
import { pacer } from '../../../system/async';
import { attempt, errorCode } from '../../../system/errors';
import { encodeNames, hasEscapedBytes } from '../../../system/fs/fileNames';
import type { Git } from '../../../system/process/git';
import { isCovered } from '../model';
import type { SnapshotLimits } from '../store/limits';

/** Git tests each file against each path that it is given, and a command line is short on Windows. */
export const MAX_NAMED_PATHS = 100;

/** Version control's own folders, and what holds our tokens or other checkouts. */
export const LEFT_OUT = [
  ...['.hg', '.jj', '.sl', '.svn', '.bzr', '.pijul', '_darcs', '.fslckout', '_FOSSIL_'],
  ...['appserver.lock*', 'worktrees', 'hub', 'dotcraft-hub', 'acp-agents.json'].map(name => `.craft/${name}`),
  '.claude/worktrees',
];
const leftOut = new RegExp(`(^|/)(${LEFT_OUT.join('|').replaceAll('.', '\\.').replaceAll('*', '[^/]*')})(/|$)`, 'i');
export const isLeftOut = (file: string): boolean => leftOut.test(file);

export type Stat = fs.Stats | 'missing' | 'unreadable';

export interface Survey {
  add: { path: string; stat: fs.Stats; isIgnored: boolean }[];
  remove: string[];
  /** Repositories within the checkout, which git does not enter by itself. */
  nested: string[];
  unrecorded: Map<string, string>;
  /** Acting on this survey may bring more to light. */
  isPartial: boolean;
}

export interface SurveyOptions {
  git: Git;
  root: string;
  prefix: string;
  limits: SnapshotLimits;
  /** Files that a rule ignores, and that the user's repository tracks. */
  tracked: string[];
  /** Ignored files that are in the index. */
  kept: Set<string>;
  /** Ignored files and folders that are not. It saves asking git again while the rules stand. */
  knownIgnored: Set<string>;
}

export function statOf(root: string, file: string): Stat {
  try {
    return fs.lstatSync(encodeNames(root + path.sep + file), { throwIfNoEntry: false }) ?? 'missing';
  } catch (error) {
    return errorCode(error) === 'ENOTDIR' ? 'missing' : 'unreadable';
  }
}

const stampOf = (stat: Stat): string => (typeof stat === 'string' ? stat : `${stat.size} ${stat.mtimeMs}`);
const isFolder = (stat: Stat): boolean => typeof stat === 'object' && stat.isDirectory();

/** What is not in the index, as `?? path` or `!! path`. */
async function listOthers(
  { git, prefix, knownIgnored }: SurveyOptions,
  onWarnings: (text: string) => void,
): Promise<string[]> {
  const all = await git.list(['ls-files', '-z', '--others', '--directory', '--', prefix || '.'], { onWarnings });
  const isKnown = (entry: string): boolean => knownIgnored.has(entry.slice(prefix.length));
  const known = all.filter(isKnown).map(entry => `!! ${entry}`);
  const rest = all.filter(entry => !isKnown(entry));
  if (rest.length === 0) return known;
  const isNamed =
    rest.length <= MAX_NAMED_PATHS && rest.every(entry => entry.length > prefix.length && !hasEscapedBytes(entry));
  const status = ['status', '--porcelain', '-z', '--untracked-files=all', '--ignored=matching', '--no-renames', '--'];
  const args = [...status, ...(isNamed ? rest : [prefix || '.'])];
  const sorted = await git.list(args, { onWarnings, env: { GIT_OPTIONAL_LOCKS: '0' } });
  return [...(isNamed ? known : []), ...sorted.filter(entry => /^(\?\?|!!)/.test(entry))];
}

/** `git status` would not tell of a file whose permissions alone have changed, which `diff-files` does. */
export async function survey(options: SurveyOptions): Promise<Survey> {
  const { git, root, prefix, limits, tracked, kept, knownIgnored } = options;
  const found: Survey = { add: [], remove: [], nested: [], unrecorded: new Map(), isPartial: false };
  const onWarnings = (text: string): void => {
    for (const [, folder = ''] of text.matchAll(/^warning: could not open directory '(.*?)\/?': [^']*$/gms))
      found.unrecorded.set(`${folder.slice(prefix.length)}/`, 'unreadable');
  };
  const [touched, others] = await Promise.all([
    git.list(['diff-files', '-z', '--name-status', '--no-renames']),
    listOthers(options, onWarnings),
  ]);

  const consider = (file: string, isIndexed: boolean, isIgnored = false): void => {
    const stat = statOf(root, file);
    if (
      typeof stat === 'object' &&
      isRecordable(root, file, stat, Math.min(limits.fileBytes, isIgnored ? limits.ignoredFileBytes : Infinity))
    ) {
      found.add.push({ path: file, stat, isIgnored });
      return;
    }
    if (isIndexed) found.remove.push(file);
    if (isFolder(stat)) found.isPartial ||= isIndexed;
    else if (stat !== 'missing') found.unrecorded.set(file, stampOf(stat));
  };

  const pace = pacer();
  for (let index = 0; index < touched.length; index += 2) {
    const file = touched[index + 1]?.slice(prefix.length) ?? '';
    if (touched[index] !== 'D') consider(file, true, kept.has(file));
    else {
      found.remove.push(file);
      // Git says nothing of a folder that stands where it knows a file.
      found.isPartial ||= isFolder(statOf(root, file));
    }
    if (pace.isDue()) await pace.pause();
  }

  const ignored = new Set<string>();
  for (const entry of others) {
    const file = entry.slice(3 + prefix.length);
    if (entry[0] === '!') knownIgnored.add(file);
    if (isLeftOut(file)) continue;
    if (entry[0] === '!') ignored.add(file);
    else if (file.endsWith('/')) found.nested.push(file);
    else consider(file, false);
    if (pace.isDue()) await pace.pause();
  }

  const known = found.add.length;
  for (const file of tracked) {
    if (isLeftOut(file) || !isCovered(ignored, file)) continue;
    ignored.delete(file);
    consider(file, false);
  }
  found.isPartial ||= found.add.length > known || found.nested.length > 0;

  // Where there are too many, such as compiled files beside their sources, hidden and shallow ones come first.
  const rank = (file: string): number => file.split('/').length + (/(^|\/)\.[^/]*$/.test(file) ? 0 : 100);
  const room = found.add.length + limits.ignoredFiles - kept.size;
  for (const [, file] of [...ignored].map(name => [rank(name), name] as const).sort(([a], [b]) => a - b)) {
    if (!file.endsWith('/') && found.add.length < room) consider(file, false, true);
    else found.unrecorded.set(file, stampOf(statOf(root, file)));
  }
  return found;
}

function isRecordable(root: string, file: string, stat: fs.Stats, maxBytes: number): boolean {
  if (!stat.isFile() || stat.size > maxBytes) return stat.isSymbolicLink();
  // Opening also finds a file that a Windows program holds for itself.
  const fd = attempt(() => fs.openSync(encodeNames(root + path.sep + file), 'r'));
  if (fd !== undefined) fs.closeSync(fd);
  return fd !== undefined;
}

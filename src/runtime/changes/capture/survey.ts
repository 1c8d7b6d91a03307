// Sorts what `git status` reports about a checkout into what a snapshot must do about it.
import fs from 'node:fs';
import path from 'node:path';
import { setImmediate as yieldToOthers } from 'node:timers/promises';
import { errorCode } from '../../../system/errors';
import { hasExecutableBit, splitAtNul, type Git } from '../../../system/process/git';
import { isCovered } from '../model';

const STATUS = ['status', '--porcelain', '-z', '--untracked-files=all', '--ignored=matching', '--no-renames'];
const YIELD_EVERY = 2000;

/** A `.craft` folder holds a lock with a token. */
const isOurs = (file: string): boolean => /(^|\/)\.craft(\/|$)/i.test(file);

export const isOwnerOnly = ({ mode }: fs.Stats): boolean => hasExecutableBit && (mode & 0o077) === 0;

export interface Survey {
  add: { path: string; bytes: number; ownerOnly: boolean }[];
  remove: string[];
  /** Repositories within the checkout, which git does not enter by itself. */
  nested: string[];
  unrecorded: Map<string, string>;
  /** The index holds something that `HEAD` does not. */
  isAhead: boolean;
  /** Acting on this survey may bring more to light. */
  isPartial: boolean;
}

interface Subject {
  git: Git;
  root: string;
  prefix: string;
  maxFileBytes: number;
  /** Ignored files that are recorded all the same. */
  wanted: string[];
}

export async function survey({ git, root, prefix, maxFileBytes, wanted }: Subject): Promise<Survey> {
  const found: Survey = { add: [], remove: [], nested: [], unrecorded: new Map(), isAhead: false, isPartial: false };
  const onWarnings = (text: string): void => {
    for (const [, folder = ''] of text.matchAll(/^warning: could not open directory '(.*?)\/?': [^']*$/gms))
      found.unrecorded.set(`${folder.slice(prefix.length)}/`, 'unreadable');
  };
  const entries = splitAtNul(await git.run([...STATUS, ...(prefix ? ['--', prefix] : [])], { onWarnings }));

  const consider = (file: string, isIndexed: boolean): void => {
    const stat = statOf(path.join(root, file));
    if (typeof stat === 'object' && isRecordable(path.join(root, file), stat, maxFileBytes)) {
      found.add.push({ path: file, bytes: stat.size, ownerOnly: isOwnerOnly(stat) });
      return;
    }
    if (isIndexed) found.remove.push(file);
    if (typeof stat === 'object' && stat.isDirectory()) found.isPartial ||= isIndexed;
    // A name that is not UTF-8 cannot be found again by its decoded form.
    else if (stat !== 'missing' || file.includes('\uFFFD')) found.unrecorded.set(file, stampOf(stat));
  };

  for (const [index, entry] of entries.entries()) {
    if (index % YIELD_EVERY === YIELD_EVERY - 1) await yieldToOthers();
    const [inIndex, onDisk, file] = [entry[0], entry[1], entry.slice(3 + prefix.length)];
    if (inIndex !== ' ' && inIndex !== '?' && inIndex !== '!') found.isAhead = true;
    if (onDisk === ' ' || isOurs(file)) continue;
    if (onDisk === '!') found.unrecorded.set(file, stampOf(statOf(path.join(root, file))));
    else if (file.endsWith('/')) found.nested.push(file);
    else if (onDisk !== 'D') consider(file, onDisk !== '?');
    else {
      found.remove.push(file);
      // Git says nothing of a repository or an ignored folder that stands where it knows a file.
      const stat = statOf(path.join(root, file));
      found.isPartial ||= typeof stat === 'object' && stat.isDirectory();
    }
  }
  const known = found.add.length;
  for (const file of wanted) if (!isOurs(file) && isCovered(found.unrecorded, file)) consider(file, false);
  found.isPartial ||= found.add.length > known || found.nested.length > 0;
  return found;
}

function statOf(file: string): fs.Stats | 'missing' | 'unreadable' {
  try {
    return fs.lstatSync(file);
  } catch (error) {
    return errorCode(error) === 'ENOENT' || errorCode(error) === 'ENOTDIR' ? 'missing' : 'unreadable';
  }
}

const stampOf = (stat: fs.Stats | string): string => (typeof stat === 'string' ? stat : `${stat.size} ${stat.mtimeMs}`);

function isRecordable(file: string, stat: fs.Stats, maxBytes: number): boolean {
  if (!stat.isFile() || stat.size > maxBytes) return stat.isSymbolicLink();
  try {
    // Opening also finds a file that a Windows program holds for itself.
    fs.closeSync(fs.openSync(file, 'r'));
    return true;
  } catch {
    return false;
  }
}

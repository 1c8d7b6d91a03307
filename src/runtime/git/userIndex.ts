// Reads and writes an index, and says what `git add` would make of a file. Each costs one process, however many files there are.
import fs from 'node:fs';
import pWaitFor from 'p-wait-for';
import { attempt, ifExists } from '../../system/errors';
import type { Git } from '../../system/process/git';
import { Refusal } from '../errors';
import { contentOf, type TreeChange } from './diff';
import { diskPath, inFolderThat, statWithin } from './paths';
import type { Repository } from './repository';

const LOCK_WAIT_MS = 5000;
const ATTRIBUTES = ['text', 'eol', 'crlf', 'filter', 'ident', 'working-tree-encoding'];

export interface IndexEntry {
  version: string;
  isUnmerged: boolean;
  /** It is marked `skip-worktree` or `assume-unchanged`. */
  isHidden: boolean;
}

/** `auto` turns CRLF into LF unless the index has CRLF already. Only git itself can tell what a `filter` does. */
export type Conversion = 'none' | 'lf' | 'auto' | 'filter';

export async function readIndex(git: Git): Promise<Map<string, IndexEntry>> {
  const entries = new Map<string, IndexEntry>();
  for (const entry of await git.list(['ls-files', '-z', '--stage', '-v'])) {
    const tab = entry.indexOf('\t');
    entries.set(entry.slice(tab + 1), {
      version: entry.slice(2, tab - 2),
      isUnmerged: entry[tab - 1] !== '0',
      isHidden: /^[a-zS]/.test(entry),
    });
  }
  return entries;
}

/** Has each path hold its `after`. */
export async function setEntries(git: Git, changes: TreeChange[]): Promise<void> {
  const input = changes.map(({ path, before, after }) => `${after ?? `0 ${contentOf(before ?? '')}`}\t${path}`);
  if (input.length > 0) await git.run(['update-index', '-z', '--index-info'], { input });
}

export async function updateIndex(git: Git, flags: string[], files: string[]): Promise<void> {
  if (files.length > 0) await git.run(['update-index', ...flags, '-z', '--stdin'], { input: files });
}

/** For a command that takes pathspecs, however many files there are. */
export async function runOnFiles(git: Git, args: string[], files: string[]): Promise<void> {
  const input = files.map(file => `:(literal)${file}`);
  if (files.length > 0) await git.run([...args, '--pathspec-from-file=-', '--pathspec-file-nul'], { input });
}

/** The files in which the index differs from a commit. */
export const stagedAgainst = (git: Git, commit: string): Promise<string[]> =>
  git.list(['diff-index', '--cached', '--name-only', '-z', commit]);

/** A copy keeps the files' times, without which git would read every file. */
export const copyIndex = ({ paths }: Repository, copy: string): void =>
  ifExists(() => fs.cpSync(paths.index, copy, { preserveTimestamps: true }));

/** Other git commands hold the index for a moment. With `holder`, takes the lock, and leaves that name in it. */
export async function waitForIndex({ paths }: Repository, holder?: string): Promise<void> {
  const lock = `${paths.index}.lock`;
  const message = new Refusal(
    'invalid',
    `Another git command holds ${lock}. Let it end, or delete that file if none runs.`,
  );
  const take = (name: string): true => {
    fs.writeFileSync(lock, name, { flag: 'wx' });
    return true;
  };
  const isFree = (): boolean => (holder === undefined ? !fs.existsSync(lock) : !!attempt(() => take(holder)));
  await pWaitFor(isFree, { timeout: { milliseconds: LOCK_WAIT_MS, message } });
}

export function releaseIndex({ paths }: Repository, holder: string): void {
  const lock = `${paths.index}.lock`;
  if (ifExists(() => fs.readFileSync(lock, 'latin1')) === holder) fs.rmSync(lock);
}

/** Entries that were set have no times, and git's plumbing takes their files for changed. Git may be busy, and mend that itself. */
export const refreshIndex = (git: Git): Promise<unknown> =>
  git.run(['update-index', '-q', '--refresh']).catch(() => {});

/** Gives the function that tells the files within another repository. */
export const nestedTest = (root: string): ((file: string) => boolean) =>
  inFolderThat(folder => fs.existsSync(diskPath(root, `${folder}/.git`)));

/** Those that git ignores now, by any of its rules. Git refuses to say for a file beyond a link or in a submodule. */
export async function ignoredAmong(git: Git, files: string[], index: 'index' | 'noIndex'): Promise<Set<string>> {
  const isNested = nestedTest(git.cwd);
  const isBlocked = inFolderThat(folder => statWithin(git.cwd, folder)?.isDirectory() === false);
  const input = files.flatMap(file => (isBlocked(file) || isNested(file) ? [] : `./${file}`));
  if (input.length === 0) return new Set();
  const args = ['check-ignore', '-z', '--stdin', ...(index === 'noIndex' ? ['--no-index'] : [])];
  const ignored = await git.list(args, { input, env: { GIT_FLUSH: '0' }, expected: [1] });
  return new Set(ignored.map(file => file.slice(2)));
}

export async function conversionsOf(git: Git, files: string[]): Promise<Map<string, Conversion>> {
  const [fields, autocrlf] = await Promise.all([
    git.list(['check-attr', '-z', '--stdin', '--all'], { input: files, env: { GIT_FLUSH: '0' } }),
    git.tryRun(['config', 'core.autocrlf']),
  ]);
  const attributes = new Map<string, Record<string, string>>();
  for (let at = 0; at < fields.length; at += 3) {
    const [file = '', name = '', value = ''] = fields.slice(at, at + 3);
    if (ATTRIBUTES.includes(name)) attributes.set(file, { ...attributes.get(file), [name]: value });
  }
  const isAuto = autocrlf !== undefined && !/^(false|no|off|0)$/i.test(autocrlf);
  return new Map(
    files.map((file): [string, Conversion] => {
      const { text, eol, ...others } = attributes.get(file) ?? {};
      if (Object.values(others).some(value => value !== 'unset') || others.crlf) return [file, 'filter'];
      if (text === 'unset') return [file, 'none'];
      if (text === 'auto') return [file, 'auto'];
      return [file, text === 'set' || /^(cr)?lf$/.test(eol ?? '') ? 'lf' : isAuto ? 'auto' : 'none'];
    }),
  );
}

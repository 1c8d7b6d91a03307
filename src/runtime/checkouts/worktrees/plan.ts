// Chooses a new worktree's branch and folder, and checks all that can be checked before anything is made.
import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { canonicalPath, craftFolder, relativeInside } from '../../../system/fs/paths';
import { worktreesFolder } from '../../../system/fs/worktreePlaces';
import { Refusal } from '../../errors';
import { ignoresFolder, resolveCommit, type Repository } from '../../git/repository';
import type { WorktreeRecord } from './record';

const MAX_SLUG_LENGTH = 32;

export interface WorktreeChoices {
  /** The branch is named after it, unless `branchName` is given. */
  task?: string;
  branchName?: string;
  baseRef?: string;
  path?: string;
  copyDirtyChanges?: boolean;
}

const invalid = (message: string): Refusal => new Refusal('invalid', message);

export const nestedFolder = (workspace: string): string => path.join(craftFolder(workspace), 'worktrees');

/** The text's first words, fit for a branch and a folder on every system. */
function slugOf(text: string): string {
  const [first = '', ...words] =
    text
      .slice(0, 500)
      .normalize('NFC')
      .toLowerCase()
      .replace(/['’]/g, '')
      .match(/[\p{L}\p{N}\p{M}]+/gu) ?? [];
  let slug = [...first].slice(0, MAX_SLUG_LENGTH).join('');
  for (const word of words) {
    if (slug.length + word.length >= MAX_SLUG_LENGTH) break;
    slug += `-${word}`;
  }
  return slug;
}

function firstFree(name: string, isTaken: (candidate: string) => boolean): string {
  let candidate = name;
  for (let count = 2; isTaken(candidate); count++) candidate = `${name}-${count}`;
  return candidate;
}

/** Without `given`, a name that no branch has, here or on a remote. */
export async function chooseBranch({ git }: Repository, given: string | undefined, slug: string): Promise<string> {
  const refs = (await git.text(['for-each-ref', '--format=%(refname)', 'refs/heads', 'refs/remotes'])).split('\n');
  // Branches are files, so none can lie within another, and many disks ignore case.
  const clashIn = (names: string[], name: string): string | undefined =>
    names.find(other =>
      [
        [name, other],
        [other, name],
      ].some(([a, b]) => `${a}/`.toLowerCase().startsWith(`${b}/`.toLowerCase())),
    );
  const local = refs.flatMap(ref => /^refs\/heads\/(.+)/.exec(ref)?.[1] ?? []);
  if (given === undefined) {
    const all = [...local, ...refs.flatMap(ref => /^refs\/remotes\/[^/]+\/(.+)/.exec(ref)?.[1] ?? [])];
    const prefix = all.some(name => name.toLowerCase() === 'dotcraft') ? 'dotcraft-' : 'dotcraft/';
    return firstFree(prefix + slug, name => !!clashIn(all, name));
  }
  if (/^(-|HEAD$|@$)/.test(given) || (await git.tryRun(['check-ref-format', `refs/heads/${given}`])) === undefined)
    throw invalid(`"${given}" is no valid name for a branch.`);
  const clash = clashIn(local, given);
  if (clash) throw invalid(`The branch ${clash} exists already.`);
  return given;
}

function choosePlace(
  home: string,
  workspace: string,
  given: string | undefined,
  branchName: string,
  id: string,
): string {
  if (given !== undefined) {
    const place = canonicalPath(path.resolve(nestedFolder(workspace), given));
    if (relativeInside(nestedFolder(workspace), place) && !fs.existsSync(place)) return place;
    throw invalid(`A worktree must be a new folder within ${nestedFolder(workspace)}.`);
  }
  // Source Control shows the folder's name alone. The id keeps a discarded worktree's threads out of a later one.
  const parts = [slugOf(path.basename(workspace)), slugOf(branchName.replace(/^dotcraft[/-]/, '')), id.slice(0, 5)];
  return path.join(worktreesFolder(home), parts.filter(Boolean).join('-'));
}

export async function planWorktree(
  folder: Repository,
  home: string,
  workspace: string,
  choices: WorktreeChoices,
): Promise<WorktreeRecord> {
  const { git, prefix } = folder;
  const id = randomUUID().slice(0, 8);
  const { baseRef = 'HEAD' } = choices;
  const [isIgnored, baseHead, fullName, branchName] = await Promise.all([
    ignoresFolder(folder),
    resolveCommit(git, baseRef),
    git.tryRun(['rev-parse', '--verify', '--quiet', '--symbolic-full-name', '--end-of-options', baseRef], {
      expected: [1, 128],
    }),
    chooseBranch(folder, choices.branchName, slugOf(choices.task ?? '') || id),
  ]);
  if (isIgnored)
    throw invalid(`The repository around ${workspace} ignores it, so a worktree would not hold its files.`);
  if (!baseHead)
    throw invalid(
      choices.baseRef
        ? `There is no commit "${baseRef}".`
        : 'A worktree needs a commit to start from, and the repository has none yet.',
    );
  const place = choosePlace(home, workspace, choices.path, branchName, id);
  const base = /^refs\/(heads|remotes)\//.test(fullName ?? '') ? fullName : undefined;
  return {
    version: 3,
    state: 'creating',
    id,
    path: place,
    checkout: path.resolve(place, prefix),
    branchName,
    baseRef,
    base,
    baseHead,
    createdAt: new Date().toISOString(),
    setupFiles: [],
    localFiles: [],
    included: [],
  };
}

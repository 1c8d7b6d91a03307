// Makes and removes a worktree in the user's repository.
import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { errorMessage, ifExists } from '../../../system/errors';
import { GIT_FATAL, splitAtNul, type Git } from '../../../system/process/git';
import { canonicalPath, craftFolder, relativeInside, workspaceLockPath } from '../../../system/fs/paths';
import { foldersOf } from '../../changes/model';
import type { Worktree } from '../model';
import { Refusal } from '../../errors';

export interface WorktreeChoices {
  branchName?: string;
  baseRef?: string;
  path?: string;
  copyDirtyChanges?: boolean;
}

const invalid = (message: string): Refusal => new Refusal('invalid', message);
const worktreesFolder = (workspace: string): string => path.join(craftFolder(workspace), 'worktrees');

/** Checks everything that can be checked before anything is made. `git` runs in the workspace. */
export async function planWorktree(git: Git, workspace: string, choices: WorktreeChoices): Promise<Worktree> {
  const prefix = await git.text(['rev-parse', '--show-prefix']).catch((error: unknown) => {
    throw invalid(`A worktree needs a git repository, and ${workspace} is in none. (${errorMessage(error)})`);
  });
  if (prefix && (await git.tryRun(['check-ignore', '--quiet', '.'])) !== undefined)
    throw invalid(`The repository around ${workspace} ignores it, so a worktree would not hold its files.`);
  const id = randomUUID().slice(0, 8);
  const { baseRef = 'HEAD', branchName = `dotcraft/${id}` } = choices;
  const baseHead = await git.tryRun(['rev-parse', '--verify', '--quiet', '--end-of-options', `${baseRef}^{commit}`]);
  if (!baseHead)
    throw invalid(
      choices.baseRef
        ? `There is no commit "${baseRef}".`
        : 'A worktree needs a commit to start from, and the repository has none yet.',
    );
  if (branchName.startsWith('-') || (await git.tryRun(['check-ref-format', `refs/heads/${branchName}`])) === undefined)
    throw invalid(`"${branchName}" is no valid name for a branch.`);
  if (await git.tryRun(['rev-parse', '--verify', '--quiet', `refs/heads/${branchName}`]))
    throw invalid(`The branch ${branchName} exists already.`);
  const place = canonicalPath(path.resolve(worktreesFolder(workspace), choices.path ?? id));
  if (!relativeInside(worktreesFolder(workspace), place) || fs.existsSync(place))
    throw invalid(`A worktree must be a new folder within ${worktreesFolder(workspace)}.`);
  const createdAt = new Date().toISOString();
  const baseBranch = await git.text(['branch', '--show-current']);
  return {
    id,
    baseBranch,
    path: place,
    checkout: path.resolve(place, prefix),
    branchName,
    baseRef,
    baseHead,
    createdAt,
  };
}

export async function addWorktree(
  git: Git,
  workspace: string,
  worktree: Worktree,
  copiesDirty: boolean,
): Promise<void> {
  fs.mkdirSync(worktreesFolder(workspace), { recursive: true });
  fs.writeFileSync(path.join(worktreesFolder(workspace), '.gitignore'), '*\n');
  await git.run(['worktree', 'add', '--quiet', '-b', worktree.branchName, worktree.path, worktree.baseHead]);
  if (copiesDirty) await copyDirtyFiles(git, await git.text(['rev-parse', '--show-toplevel']), worktree.path);
  fs.mkdirSync(worktree.checkout, { recursive: true });
  // In case it was ever committed.
  fs.rmSync(workspaceLockPath(worktree.checkout), { force: true });
}

/** Edits, deletions and new files that are not ignored. Other repositories within are left out. */
async function copyDirtyFiles(git: Git, from: string, to: string): Promise<void> {
  const status = ['status', '--porcelain', '-z', '--untracked-files=all', '--no-renames', '--ignore-submodules'];
  const files = splitAtNul(await git.run(status))
    .map(entry => entry.slice(3))
    .filter(file => !file.endsWith('/') && !/(^|\/)\.craft\/(appserver\.lock|worktrees\/)/.test(file));
  const statAt = (root: string, file: string): fs.Stats | undefined =>
    foldersOf(file).every(folder => ifExists(() => fs.lstatSync(path.join(root, folder)))?.isDirectory())
      ? ifExists(() => fs.lstatSync(path.join(root, file)))
      : undefined;
  for (const file of files) if (statAt(to, file)) await fs.promises.rm(path.join(to, file), { recursive: true });
  for (const file of new Set(files)) {
    const stat = statAt(from, file);
    if (stat?.isFile() || stat?.isSymbolicLink())
      await fs.promises.cp(path.join(from, file), path.join(to, file), { verbatimSymlinks: true });
  }
}

/** Also takes one that is half made or half gone. */
export async function removeWorktree(git: Git, worktree: Worktree): Promise<void> {
  if (
    fs.existsSync(worktree.path) &&
    (await git.tryRun(['worktree', 'remove', '--force', worktree.path], { expected: [GIT_FATAL, 255] })) === undefined
  )
    await fs.promises.rm(worktree.path, { recursive: true, force: true, maxRetries: 5 });
  // With the folder gone, this drops git's note of it, and of no other.
  await git.tryRun(['worktree', 'remove', '--force', worktree.path], { expected: [GIT_FATAL, 255] });
  if (await git.tryRun(['rev-parse', '--verify', '--quiet', `refs/heads/${worktree.branchName}`]))
    await git.run(['branch', '--quiet', '-D', worktree.branchName]);
}

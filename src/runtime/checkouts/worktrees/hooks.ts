// All of a repository's worktrees share its hooks.
import fs from 'node:fs';
import path from 'node:path';
import { attempt } from '../../../system/errors';
import { entriesOf } from '../../../system/fs/jsonFile';
import { isFolder, relativeInside } from '../../../system/fs/paths';
import { Refusal } from '../../errors';
import type { Repository } from '../../git/repository';
import type { GitJob } from '../../git/userCommand';

const MAX_SCRIPT_BYTES = 1024 * 1024;
const MESSAGE_FILE = /\.git[\\/]COMMIT_EDITMSG/;

/** An installer such as lefthook writes its checkout's path into them. The folder's commits must not depend on `place`. */
export async function repointHooks({ git, top, paths }: Repository, place: string): Promise<void> {
  const setting = await git.tryRun(['config', '--local', '--get', 'core.hooksPath']);
  const inside = setting && path.isAbsolute(setting) ? relativeInside(place, setting) : undefined;
  if (inside) await git.run(['config', '--local', 'core.hooksPath', path.join(top, inside)]);
  for (const hook of entriesOf(paths.hooks)) {
    const stat = fs.lstatSync(hook);
    if (stat.isDirectory() || stat.size > MAX_SCRIPT_BYTES) continue;
    const bytes = stat.isSymbolicLink() ? fs.readlinkSync(hook, 'buffer') : fs.readFileSync(hook);
    if (!bytes.includes(place)) continue;
    const repointed = bytes.toString().replaceAll(place, () => top);
    if (stat.isFile()) fs.writeFileSync(hook, repointed);
    else {
      fs.rmSync(hook);
      fs.symlinkSync(repointed, hook);
    }
  }
}

/** An ignored hooks folder, such as Husky's, is not checked out, and git would run no hook for the agent. Gives it. */
export function copyHooks({ top, gitDir, paths }: Repository, place: string): string[] {
  const folder = relativeInside(gitDir, paths.hooks) ? undefined : relativeInside(top, paths.hooks);
  if (!folder || !isFolder(paths.hooks) || fs.existsSync(path.join(place, folder))) return [];
  fs.cpSync(paths.hooks, path.join(place, folder), { recursive: true });
  return [`${folder.replaceAll(path.sep, '/')}/`];
}

/** Replaces a worktree's `.git` in one step. */
function replaceDotGit(top: string, make: (place: string) => void): void {
  const spare = `${top}.git-new`;
  fs.rmSync(spare, { force: true });
  make(spare);
  fs.renameSync(spare, path.join(top, '.git'));
}

/** Git's commands for worktrees want a file there. */
export function unlinkGitDir(top: string): void {
  const gitDir = attempt(() => fs.readlinkSync(path.join(top, '.git')));
  if (gitDir) replaceDotGit(top, place => fs.writeFileSync(place, `gitdir: ${gitDir}\n`));
}

/** The folders of hooks that are known to read that path. */
const readingByPath = new Set<string>();

/**
 * Many hooks, such as Vue's, read `.git/COMMIT_EDITMSG` and not their argument, and in a worktree `.git` is a file. Once
 * one has failed so, commits are made with a link in its place, which git follows too.
 */
export async function withMessageInReach<T>(
  { top, gitDir, paths }: Repository,
  job: GitJob,
  commit: () => Promise<T>,
): Promise<T> {
  if (!readingByPath.has(paths.hooks)) {
    try {
      return await commit();
    } catch (error) {
      if (!(error instanceof Refusal && error.kind === 'hookRefused' && MESSAGE_FILE.test(error.message))) throw error;
      readingByPath.add(paths.hooks);
      job.note('That hook expects .git to be a folder. It is tried again, with a link in its place.');
    }
  }
  // Windows may allow no link, and the hook then fails as before.
  attempt(() => replaceDotGit(top, place => fs.symlinkSync(gitDir, place, 'dir')));
  return commit().finally(() => unlinkGitDir(top));
}

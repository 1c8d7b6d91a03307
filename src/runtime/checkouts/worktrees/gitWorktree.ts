// Makes and removes a worktree in the user's repository.
import fs from 'node:fs';
import path from 'node:path';
import { errorCode, errorMessage, ifExists } from '../../../system/errors';
import { readText } from '../../../system/fs/jsonFile';
import { makePrivateFolder, relativeInside, samePath, workspaceLockPath } from '../../../system/fs/paths';
import { ownerFileOf } from '../../../system/fs/worktreePlaces';
import type { Git } from '../../../system/process/git';
import { Refusal } from '../../errors';
import {
  countCommits,
  listWorktrees,
  readBranch,
  resolveCommit,
  shortName,
  type Repository,
} from '../../git/repository';
import type { TreeDiff, Trees } from '../../git/trees';
import { runForUser } from '../../git/userCommand';
import type { Job } from '../../jobs/job';
import { carryChanges, copyIncluded } from './carry';
import { copyHooks } from './hooks';
import { nestedFolder } from './plan';
import { baseName, type WorktreeRecord } from './record';

/** Fails if another worktree has the place. */
export function claimPlace(workspace: string, place: string): void {
  const isNested = relativeInside(nestedFolder(workspace), place) !== undefined;
  makePrivateFolder(path.dirname(place));
  if (isNested) fs.writeFileSync(path.join(nestedFolder(workspace), '.gitignore'), '*\n');
  else fs.writeFileSync(ownerFileOf(place), workspace, { flag: 'wx' });
}

/** Git reports a failed `post-checkout` hook as its own failure, although the worktree is whole. */
async function checkOut(folder: Repository, record: WorktreeRecord, job: Job): Promise<string[]> {
  const { git, gitDir } = folder;
  const { branchName, path: place, baseHead } = record;
  const failure = 'The worktree could not be made.';
  // git-crypt looks for its keys in each worktree's own git directory.
  const keys = path.join(gitDir, 'git-crypt');
  const add = ['worktree', 'add', '--quiet', '-b', branchName, place, baseHead];
  try {
    await runForUser(git, fs.existsSync(keys) ? [...add, '--no-checkout'] : add, { job, failure });
    if (!fs.existsSync(keys)) return [];
    const own = git.with(place, {});
    fs.symlinkSync(keys, path.join(await own.text(['rev-parse', '--absolute-git-dir']), 'git-crypt'), 'junction');
    await runForUser(own, ['checkout', '--quiet', '--force'], { job, failure });
    return [];
  } catch (error) {
    const isWhole = fs.existsSync(path.join(place, '.git')) && !job.signal.aborted;
    if (
      !isWhole ||
      (await git.with(place, {}).tryRun(['diff-index', '--cached', '--quiet', 'HEAD'], { expected: [1, 128] })) ===
        undefined
    )
      throw error;
    return [`The repository's post-checkout hook failed. ${errorMessage(error).replace(failure, '').trim()}`.trim()];
  }
}

/** As far as the last fetch tells. */
async function behindNotice({ git }: Repository, record: WorktreeRecord): Promise<string[]> {
  const { upstream } = record.base ? await readBranch(git, record.base) : {};
  const count = upstream ? await countCommits(git, upstream.ref, `^${record.baseHead}`) : 0;
  if (!upstream || count === 0) return [];
  const commits = count === 1 ? '1 commit' : `${count} commits`;
  return [`${baseName(record)} is ${commits} behind ${shortName(upstream.ref)}, so the thread begins with older code.`];
}

export async function addWorktree(
  folder: Repository,
  trees: Trees,
  record: WorktreeRecord,
  carries: boolean,
  job: Job,
): Promise<{ start?: TreeDiff; localFiles: string[]; notices: string[] }> {
  const cancel = job.signal;
  const checkedOut = checkOut(folder, record, job);
  const steps = [
    checkedOut,
    carries ? carryChanges(folder, trees, record, checkedOut, cancel) : Promise.resolve(undefined),
    behindNotice(folder, record),
  ] as const;
  // Nothing may still be writing when a failure leads to the removal.
  await Promise.allSettled(steps);
  const [hookNotices, { start, notices = [] } = {}, behind] = await Promise.all(steps);
  const included = await copyIncluded(folder, record.path, cancel);
  cancel.throwIfAborted();
  fs.mkdirSync(record.checkout, { recursive: true });
  // In case it was ever committed.
  const lock = fs.existsSync(workspaceLockPath(record.checkout)) && `${folder.prefix}.craft/appserver.lock`;
  if (lock)
    await folder.git.with(record.path, {}).tryRun(['update-index', '--skip-worktree', '--', lock], { expected: [128] });
  if (lock) fs.rmSync(workspaceLockPath(record.checkout));
  const localFiles = [...included.files, ...copyHooks(folder, record.path)];
  return { start, localFiles, notices: [...behind, ...hookNotices, ...notices, ...included.notices] };
}

export async function requireUnlocked(git: Git, place: string): Promise<void> {
  const { locked } = (await listWorktrees(git)).find(other => samePath(other.path, place)) ?? {};
  if (locked !== undefined)
    throw new Refusal(
      'invalid',
      `The worktree is locked${locked && ` (${locked})`}. To remove it, first run: git worktree unlock ${place}`,
    );
}

/** Go's module cache, for one, makes its folders read-only. */
function makeWritable(folder: Buffer): void {
  fs.chmodSync(folder, 0o700);
  for (const name of fs.readdirSync(folder, 'buffer')) {
    const entry = Buffer.concat([folder, Buffer.from('/'), name]);
    if (ifExists(() => fs.lstatSync(entry))?.isDirectory()) makeWritable(entry);
  }
}

export async function removeFolder(place: string): Promise<void> {
  const remove = (): Promise<void> => fs.promises.rm(place, { recursive: true, force: true, maxRetries: 5 });
  await remove().catch((error: unknown) => {
    if (errorCode(error) !== 'EACCES' && errorCode(error) !== 'EPERM') throw error;
    makeWritable(Buffer.from(place));
    return remove();
  });
}

/** Also takes one that is half made or half gone. Its files, which can take long to remove, go to `trash` if they can. */
export async function removeWorktree(
  git: Git,
  { id, path: place, branchName, state, baseHead }: WorktreeRecord,
  trash: string,
): Promise<void> {
  await fs.promises.rename(place, path.join(makePrivateFolder(trash), id)).catch(() => removeFolder(place));
  // With the folder gone, this drops git's note of it, and of no other. Git locks one while it makes it.
  await git.tryRun(['worktree', 'remove', '--force', '--force', place], { expected: [128] });
  const tip = await resolveCommit(git, `refs/heads/${branchName}`);
  const isInUse = (await listWorktrees(git)).some(({ branch }) => branch === branchName);
  if (tip && !isInUse && (state !== 'creating' || tip === baseHead))
    await git.run(['branch', '--quiet', '-D', branchName]);
  fs.rmSync(ownerFileOf(place), { force: true });
}

/** The branch's new name, if git's log of the worktree's present branch says that it was renamed. */
export async function renamedBranch({ git, paths }: Repository, branchName: string): Promise<string | undefined> {
  if (readText(paths.HEAD) === `ref: refs/heads/${branchName}\n`) return undefined;
  const present = await git.text(['branch', '--show-current']);
  if (!present || present === branchName || (await resolveCommit(git, `refs/heads/${branchName}`))) return undefined;
  const log = await git.text(['log', '--walk-reflogs', '--format=%gs', `refs/heads/${present}`, '--']);
  return log.includes(`renamed refs/heads/${branchName} to`) ? present : undefined;
}

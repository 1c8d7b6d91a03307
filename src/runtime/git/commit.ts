import fs from 'node:fs';
import path from 'node:path';
import { randomUUID } from 'node:crypto';
import type { Git } from '../../system/process/git';
import { Refusal } from '../errors';
import { nameSome } from '../text';
import { readStatus, resolveCommit, stoppedOperation, type Repository } from './repository';
import { runForUser, type GitJob } from './userCommand';
import { copyIndex, runOnFiles, stagedAgainst } from './userIndex';

/** The files that have more on disk than the index holds. */
export async function unstagedFiles(repository: Repository): Promise<Set<string>> {
  const { entries } = await readStatus(repository);
  return new Set(entries.flatMap(({ path, code }) => (code.endsWith('.') ? [] : path.replace(/\/$/, ''))));
}

/** A hook that runs `git add` takes a file whole, with the lines that were left out. Such a commit is taken back. */
async function commitIndex(repository: Repository, message: string, job: GitJob): Promise<void> {
  const { git } = repository;
  const [parent, planned] = await Promise.all([resolveCommit(git, 'HEAD'), git.text(['write-tree'])]);
  const leftOut = await unstagedFiles(repository);
  await runForUser(git, ['commit', '--quiet', '--file=-'], {
    job,
    failure: 'Git did not make the commit.',
    input: message,
  });
  const byHooks = await git.list(['diff-tree', '-r', '-z', '--name-only', planned, 'HEAD', '--']);
  const suspects = byHooks.filter(file => leftOut.has(file));
  if (suspects.length === 0) return;
  // A hook such as lint-staged puts those lines aside and back, so that they are still unstaged.
  const stillOut = await unstagedFiles(repository);
  const taken = suspects.filter(file => !stillOut.has(file));
  if (taken.length === 0) return;
  await git.run(['update-ref', '-m', 'reset: taking a commit back', ...(parent ? ['HEAD', parent] : ['-d', 'HEAD'])]);
  throw new Refusal(
    'invalid',
    `A commit hook added uncommitted changes of yours in ${nameSome(taken)}, so the commit was taken back. Commit yours first.`,
  );
}

/**
 * Commits what `stage` adds to `HEAD`, with the user's hooks and signing, and nothing that they have staged themselves.
 * `stage` gets a git with an index of its own. Gives the new commit, if there was anything to commit,
 * and the files that the user had staged, whose entries in the real index are left as they were.
 */
export async function commitOnly(
  repository: Repository,
  message: string,
  job: GitJob,
  stage: (git: Git) => Promise<unknown>,
): Promise<{ commit?: string; staged: string[] }> {
  const { git, gitDir, top } = repository;
  const operation = stoppedOperation(repository);
  if (operation)
    throw new Refusal('invalid', `A ${operation} has stopped half-way in ${top}. Finish or abort it first.`);
  const head = (await resolveCommit(git, 'HEAD')) ?? (await git.text(['hash-object', '-t', 'tree', '--stdin']));
  const index = path.join(gitDir, `index-${randomUUID()}`);
  const own = git.with(top, { GIT_INDEX_FILE: index });
  try {
    copyIndex(repository, index);
    await own.run(['read-tree', '--reset', head]);
    await stage(own);
    if ((await stagedAgainst(own, head)).length === 0) return { staged: [] };
    await commitIndex({ ...repository, git: own }, message, job);
  } finally {
    fs.rmSync(index, { force: true });
  }
  // The real index follows the commit, except where it holds something of the user's.
  const usersOwn = new Set(await stagedAgainst(git, head));
  const behind = (await stagedAgainst(git, 'HEAD')).filter(file => !usersOwn.has(file));
  await runOnFiles(git, ['reset', '--quiet'], behind);
  return { commit: await git.text(['rev-parse', 'HEAD']), staged: [...usersOwn] };
}

/** A crash just after `commitOnly` has committed leaves entries in the index as they were in the commit before. */
export async function catchUpIndex(git: Git): Promise<void> {
  const staged = await stagedAgainst(git, 'HEAD');
  const parent = staged.length > 0 && (await resolveCommit(git, 'HEAD^'));
  if (!parent) return;
  const newer = new Set(await stagedAgainst(git, parent));
  const behind = staged.filter(file => !newer.has(file));
  await runOnFiles(git, ['reset', '--quiet'], behind);
}

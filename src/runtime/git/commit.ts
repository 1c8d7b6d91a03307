// Commits beside the user, who may commit, stage or switch branch at any moment.
import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import pLimit from 'p-limit';
import pWaitFor from 'p-wait-for';
import { settlesWithin } from '../../system/async';
import type { Git } from '../../system/process/git';
import { Refusal } from '../errors';
import { nameSome } from '../text';
import { diffTrees } from './diff';
import { isAncestor, readStatus, resolveCommit, stoppedOperation, type Repository } from './repository';
import { runForUser, type GitJob } from './userCommand';
import { copyIndex, runOnFiles, stagedAgainst } from './userIndex';

const MAX_ATTEMPTS = 5;
const MAX_SEARCHED_COMMITS = 20;
const LOOK_EVERY_MS = 100;
const LOCK_WAIT_MS = 5000;

/** Our own commits would otherwise trip over each other's lock. */
const indexWrites = pLimit(1);

/** The files that have more on disk than the index holds. */
export async function unstagedFiles(repository: Repository): Promise<Set<string>> {
  const { entries } = await readStatus(repository);
  return new Set(entries.flatMap(({ path, code }) => (code.endsWith('.') ? [] : path.replace(/\/$/, ''))));
}

/** `HEAD` at one moment. It has no commit before the first, and no branch while it is detached. */
interface Head {
  commit?: string;
  branch?: string;
}

async function readHead(git: Git): Promise<Head> {
  const [commit, branch] = await Promise.all([
    resolveCommit(git, 'HEAD'),
    git.tryRun(['symbolic-ref', '--quiet', 'HEAD']),
  ]);
  return { commit, branch };
}

/** The commit that git has made of this index since `start`, if it has. Others may have committed or switched too. */
async function findCommit(git: Git, start: Head): Promise<{ id: string; parent?: string } | undefined> {
  const range = ['HEAD', start.branch ?? 'HEAD', ...(start.commit ? [`^${start.commit}`] : [])];
  const lines = await git.text([
    'rev-list',
    '--parents',
    '--ignore-missing',
    `-${MAX_SEARCHED_COMMITS}`,
    ...range,
    '--',
  ]);
  for (const [id = '', parent] of lines.split('\n').map(line => line.split(' ')))
    if (id && (await stagedAgainst(git, id)).length === 0) return { id, parent };
  return undefined;
}

/** A hook that runs `git add` takes a file whole. One such as lint-staged puts the other lines aside and back. */
async function takenByHooks({ repository, planned, leftOut }: Attempt, commit: string): Promise<string[]> {
  const suspects = (await diffTrees(repository.git, planned, commit)).flatMap(({ path }) =>
    leftOut.has(path) ? path : [],
  );
  const stillOut = suspects.length > 0 ? await unstagedFiles(repository) : leftOut;
  return suspects.filter(file => !stillOut.has(file));
}

/** Other git commands hold the index for a moment. */
async function indexUnlocked({ paths }: Repository): Promise<void> {
  const lock = `${paths.index}.lock`;
  const message = new Refusal(
    'invalid',
    `Another git command holds ${lock}. Let it end, or delete that file if none runs.`,
  );
  await pWaitFor(() => !fs.existsSync(lock), { timeout: { milliseconds: LOCK_WAIT_MS, message } });
}

/** The real index follows a commit, except in the files that the user has staged, which this gives. */
function followCommit(repository: Repository, from: string, to: string): Promise<string[]> {
  const { git } = repository;
  return indexWrites(async () => {
    await indexUnlocked(repository);
    const staged = new Set(await stagedAgainst(git, from));
    const behind = (await diffTrees(git, from, to)).flatMap(({ path }) => (staged.has(path) ? [] : path));
    if (await isAncestor(git, to, 'HEAD')) await runOnFiles(git, ['reset', '--quiet'], behind);
    return [...staged];
  });
}

interface CommitRequest {
  message: string;
  job: GitJob;
  /** Gets a git with an index of its own, which holds `HEAD`. It is called again if `HEAD` moves. */
  stage: (git: Git) => Promise<unknown>;
  /** Gets the files that hooks have rewritten for a commit that did not stand, of those that were staged whole. */
  onRewritten?: (files: string[]) => Promise<void>;
}

interface Committed {
  /** Absent if there was nothing to commit. */
  commit?: string;
  /** The files that the user had staged, whose entries in the real index are left as they were. */
  staged: string[];
}

/** One try at a commit. `repository` has an index of its own, which holds the tree `planned`. */
interface Attempt {
  repository: Repository;
  start: Head;
  planned: string;
  /** The files that have more on disk than is to be committed. */
  leftOut: Set<string>;
}

const hasMoved = async (git: Git, start: Head): Promise<boolean> => (await resolveCommit(git, 'HEAD')) !== start.commit;

/** Waits for the commit, and not for the `post-commit` hook. Undefined if git has failed because `HEAD` moved. */
async function commitMade(
  { repository: { git }, start }: Attempt,
  committing: Promise<unknown>,
  stop: AbortSignal,
): ReturnType<typeof findCommit> {
  for (let hasEnded = false; !hasEnded;) {
    hasEnded = await settlesWithin(committing, LOOK_EVERY_MS);
    const made = await findCommit(git, start);
    if (made) return made;
  }
  try {
    await committing;
  } catch (error) {
    if (!stop.aborted && (await hasMoved(git, start))) return undefined;
    throw error;
  }
  // Its `post-commit` hook has changed the index or the branch.
  return { id: await git.text(['rev-parse', 'HEAD']), parent: start.commit };
}

/** Takes back a commit that sits on another parent, and so would revert somebody's work, or that has the user's lines. */
async function mayStand(attempt: Attempt, made: { id: string; parent?: string }): Promise<boolean> {
  const taken = await takenByHooks(attempt, made.id);
  if (made.parent === attempt.start.commit && taken.length === 0) return true;
  const back = made.parent ? ['HEAD', made.parent] : ['-d', 'HEAD'];
  await attempt.repository.git.run(['update-ref', '-m', 'reset: taking a commit back', ...back, made.id]);
  if (taken.length === 0) return false;
  throw new Refusal(
    'invalid',
    `A commit hook added uncommitted changes of yours in ${nameSome(taken)}, so the commit was taken back. Commit yours first.`,
  );
}

/** Undefined if `HEAD` has left `start` meanwhile. */
async function commitOn(
  real: Repository,
  index: string,
  start: Head,
  { message, job, stage, onRewritten }: CommitRequest,
): Promise<Committed | undefined> {
  const git = real.git.with(real.top, { GIT_INDEX_FILE: index });
  const repository = { ...real, git };
  const parent = start.commit ?? (await git.text(['hash-object', '-t', 'tree', '--stdin']));
  copyIndex(real, index);
  await git.run(['read-tree', '--reset', parent]);
  await stage(git);
  if ((await stagedAgainst(git, parent)).length === 0) return { staged: [] };
  const planned = await git.text(['write-tree']);
  const attempt: Attempt = { repository, start, planned, leftOut: await unstagedFiles(repository) };
  await indexUnlocked(real);
  if (await hasMoved(git, start)) return undefined;

  const failure = 'Git did not make the commit.';
  const committing = runForUser(git, ['commit', '--quiet', '--file=-'], { job, failure, input: message });
  let made: string | undefined;
  let staged: string[];
  try {
    const found = await commitMade(attempt, committing, job.signal);
    if (!found || !(await mayStand(attempt, found))) return undefined;
    made = found.id;
    // Without this, the user's next commit would revert ours.
    staged = await followCommit(real, parent, made);
  } finally {
    await committing.catch(() => {});
    if (!made) await onRewritten?.((await stagedAgainst(git, planned)).filter(file => !attempt.leftOut.has(file)));
  }
  // A hook may have amended it.
  const commit = (await findCommit(git, start))?.id ?? made;
  if (commit !== made) await followCommit(real, made, commit);
  return { commit, staged };
}

/** Commits what `stage` adds to `HEAD`, with the user's hooks and signing, and nothing that they have staged themselves. */
export async function commitOnly(repository: Repository, request: CommitRequest): Promise<Committed> {
  const { git, gitDir, top } = repository;
  const index = path.join(gitDir, `index-${randomUUID()}`);
  const first = await readHead(git);
  try {
    for (let attempt = 1, start = first; attempt <= MAX_ATTEMPTS && start.branch === first.branch; attempt++) {
      const operation = stoppedOperation(repository);
      if (operation)
        throw new Refusal('invalid', `A ${operation} has stopped half-way in ${top}. Finish or abort it first.`);
      const committed = await commitOn(repository, index, start, request);
      if (committed) return committed;
      start = await readHead(git);
      request.job.note('HEAD has moved meanwhile.');
    }
  } finally {
    fs.rmSync(index, { force: true });
  }
  throw new Refusal(
    'invalid',
    `Nothing was committed, because ${top} went to another branch or commit meanwhile. Try again.`,
  );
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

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
async function takenByHooks(
  repository: Repository,
  planned: string,
  commit: string,
  leftOut: Set<string>,
): Promise<string[]> {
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
}

interface Committed {
  /** Absent if there was nothing to commit. */
  commit?: string;
  /** The files that the user had staged, whose entries in the real index are left as they were. */
  staged: string[];
}

/** Undefined if `HEAD` has left `start` meanwhile, so that the commit would have reverted somebody's work. */
async function commitOn(
  repository: Repository,
  index: string,
  start: Head,
  { message, job, stage }: CommitRequest,
): Promise<Committed | undefined> {
  const git = repository.git.with(repository.top, { GIT_INDEX_FILE: index });
  const parent = start.commit ?? (await git.text(['hash-object', '-t', 'tree', '--stdin']));
  const hasMoved = async (): Promise<boolean> => (await resolveCommit(git, 'HEAD')) !== start.commit;
  copyIndex(repository, index);
  await git.run(['read-tree', '--reset', parent]);
  await stage(git);
  if ((await stagedAgainst(git, parent)).length === 0) return { staged: [] };
  const planned = await git.text(['write-tree']);
  const leftOut = await unstagedFiles({ ...repository, git });
  await indexUnlocked(repository);
  if (await hasMoved()) return undefined;

  const committing = runForUser(git, ['commit', '--quiet', '--file=-'], {
    job,
    failure: 'Git did not make the commit.',
    input: message,
  });
  try {
    // The index must not wait for the `post-commit` hook, or the user's next commit would revert this one.
    let made: Awaited<ReturnType<typeof findCommit>>;
    for (let hasEnded = false; !made && !hasEnded;) {
      hasEnded = await settlesWithin(committing, LOOK_EVERY_MS);
      made = await findCommit(git, start);
    }
    if (!made) {
      const error = await committing.then(
        () => undefined,
        (reason: Error) => reason,
      );
      if (error && !job.signal.aborted && (await hasMoved())) return undefined;
      if (error) throw error;
      // Its `post-commit` hook has changed the index or the branch.
      made = { id: await git.text(['rev-parse', 'HEAD']), parent: start.commit };
    }
    const taken = await takenByHooks({ ...repository, git }, planned, made.id, leftOut);
    if (made.parent !== start.commit || taken.length > 0) {
      const back = made.parent ? ['HEAD', made.parent] : ['-d', 'HEAD'];
      await git.run(['update-ref', '-m', 'reset: taking a commit back', ...back, made.id]);
      if (taken.length === 0) return undefined;
      throw new Refusal(
        'invalid',
        `A commit hook added uncommitted changes of yours in ${nameSome(taken)}, so the commit was taken back. Commit yours first.`,
      );
    }
    const staged = await followCommit(repository, parent, made.id);
    await committing.catch(() => {});
    // A hook may have amended it.
    const last = (await findCommit(git, start))?.id ?? made.id;
    if (last !== made.id) await followCommit(repository, made.id, last);
    return { commit: last, staged };
  } finally {
    await committing.catch(() => {});
  }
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

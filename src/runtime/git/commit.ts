// Commits beside the user, who may commit, stage or switch branch at any moment.
import { settlesWithin } from '../../system/async';
import type { Git } from '../../system/process/git';
import { Refusal } from '../errors';
import { nameSome } from '../text';
import { diffTrees } from './diff';
import { followCommit, planIndex, unstagedFiles } from './followCommit';
import { isAncestor, requireNoOperation, resolveCommit, type Repository } from './repository';
import type { Trees } from './trees';
import { runCommit, type CommitChoices, type GitJob } from './userCommand';
import { copyIndex, refreshIndex, stagedAgainst, waitForIndex } from './userIndex';

const MAX_ATTEMPTS = 5;
const MAX_SEARCHED_COMMITS = 20;
const LOOK_EVERY_MS = 100;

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

interface CommitRequest extends CommitChoices {
  job: GitJob;
  trees: Trees;
  /** Where its own index is to be. */
  index: string;
  /** Gets a git with an index of its own, which holds `parent`. It is called again if `HEAD` moves. */
  stage: (git: Git, parent: string) => Promise<unknown>;
  /** Gets the files that hooks have rewritten for a commit that did not stand, of those that were staged whole. */
  onRewritten?: (files: string[]) => Promise<void>;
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
    'hookRefused',
    `A commit hook added uncommitted changes of yours in ${nameSome(taken)}, so the commit was taken back.`,
  );
}

/** `moved` if `HEAD` has left `start` meanwhile. */
async function commitOn(real: Repository, start: Head, request: CommitRequest): Promise<{ commit?: string } | 'moved'> {
  const { job, trees, index, stage, onRewritten } = request;
  const git = real.git.with(real.top, { GIT_INDEX_FILE: index });
  const repository = { ...real, git };
  const parent = start.commit ?? (await git.text(['hash-object', '-t', 'tree', '--stdin']));
  copyIndex(real, index);
  await git.run(['read-tree', '--reset', parent]);
  await stage(git, parent);
  if ((await stagedAgainst(git, parent)).length === 0) return {};
  await refreshIndex(git);
  const planned = await git.text(['write-tree']);
  const attempt: Attempt = { repository, start, planned, leftOut: await unstagedFiles(repository) };
  await waitForIndex(real);
  if (await hasMoved(git, start)) return 'moved';
  const { clashes } = await planIndex(real, trees, parent, planned);
  if (clashes.length > 0)
    throw new Refusal(
      'invalid',
      `Nothing was committed, because what you have staged in ${nameSome(clashes)} touches the same lines. Commit or unstage that first.`,
    );

  const follow = async (from: string, to: string): Promise<void> => {
    if (await isAncestor(git, to, 'HEAD')) await followCommit(real, trees, from, to);
  };
  const committing = runCommit(repository, request, job);
  let made: string | undefined;
  try {
    const found = await commitMade(attempt, committing, job.signal);
    if (!found || !(await mayStand(attempt, found))) return 'moved';
    made = found.id;
    await follow(parent, made);
  } finally {
    await committing.catch(() => {});
    if (!made) await onRewritten?.((await stagedAgainst(git, planned)).filter(file => !attempt.leftOut.has(file)));
  }
  // A hook may have amended it.
  const commit = (await findCommit(git, start))?.id ?? made;
  if (commit !== made) await follow(made, commit);
  return { commit };
}

/**
 * Commits what `stage` adds to `HEAD`, with the user's hooks and signing, and nothing that they have staged themselves.
 * Undefined if there was nothing to commit.
 */
export async function commitOnly(repository: Repository, request: CommitRequest): Promise<string | undefined> {
  const { git, top } = repository;
  const first = await readHead(git);
  for (let attempt = 1, start = first; attempt <= MAX_ATTEMPTS && start.branch === first.branch; attempt++) {
    await requireNoOperation(repository);
    const committed = await commitOn(repository, start, request);
    if (committed !== 'moved') return committed.commit;
    start = await readHead(git);
    request.job.note('HEAD has moved meanwhile.');
  }
  throw new Refusal(
    'invalid',
    `Nothing was committed, because ${top} went to another branch or commit meanwhile. Try again.`,
  );
}

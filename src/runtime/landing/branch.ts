// Commits a worktree's work on its own branch.
import type { Git } from '../../system/process/git';
import { requireResolved } from '../checkouts/worktrees/conflicts';
import { requireNoPrivateCommits } from '../checkouts/worktrees/privateCommits';
import { baseName } from '../checkouts/worktrees/record';
import type { Work } from '../checkouts/worktrees/work';
import { Refusal } from '../errors';
import { commitOnly } from '../git/commit';
import { diffIndex } from '../git/diff';
import { linesOf } from '../git/repository';
import { runCommit } from '../git/userCommand';
import { setEntries } from '../git/userIndex';
import { describeInput } from '../model';
import { nameSome } from '../text';
import type { Thread } from '../threads/thread';
import type { Landing } from './model';
import { draftSubject } from './subject';

const SAMPLED_COMMITS = 30;

const recentSubjects = (git: Git, tip: string): Promise<string[]> =>
  linesOf(git, 'log', `-${SAMPLED_COMMITS}`, '--no-merges', '--no-show-signature', '--format=%s', tip, '--').catch(
    () => [],
  );

/** It follows the recent subjects of `tip`. Where the thread's name has served already, its latest message does. */
export async function draftMessage(
  git: Git,
  tip: string,
  thread: Thread,
  files: string[],
  parent = 'HEAD',
): Promise<string> {
  const subjects = await recentSubjects(git, tip);
  const named = draftSubject(thread.header.name ?? '', files, subjects);
  const words = named.replace(/^\S+: /, '');
  const hasServed = [...subjects, ...(await recentSubjects(git, parent))].some(subject => subject.includes(words));
  const latest = hasServed && thread.inputOf(thread.endedTurnIds.at(-1) ?? '');
  return latest ? draftSubject(describeInput(latest), files, subjects) : named;
}

export const draftFor = async (
  { trees, thread }: Pick<Landing, 'trees' | 'thread'>,
  work: Work,
  parent?: string,
): Promise<string> =>
  draftMessage(trees.git, work.fork.baseTip, thread, await trees.changedPaths(work.from, work.to), parent);

export const mergeMessage = async (
  { trees, record }: Landing,
  { fork }: Work,
  source = baseName(record),
): Promise<string> =>
  draftSubject(`Merge ${source} into ${record.branchName}`, [], await recentSubjects(trees.git, fork.baseTip));

/** Lines of the start may be committed only once the base has them. */
async function requireOwnLines({ trees }: Landing, { fork, from, onStartLines }: Work): Promise<void> {
  if (onStartLines.length === 0) return;
  const missing = new Set(await trees.missingFrom(fork.baseTip, { from: fork.tree, to: from }));
  const [first, ...others] = onStartLines.filter(file => missing.has(file));
  if (first !== undefined)
    throw new Refusal(
      'invalid',
      `The thread's changes build on uncommitted ones of yours in ${nameSome([first, ...others])}. Commit yours on the base first, apply the work to the folder, or take your lines along (--include ${first}).`,
    );
}

/** The index of a merge may hold more than the work, after an agent's `git add -A`. */
async function concludeMerge(landing: Landing, work: Work): Promise<string> {
  const { repository, job, noVerify } = landing;
  const { git } = repository;
  await git.run(['read-tree', '--reset', '-i', work.to]);
  await runCommit(repository, { message: landing.message ?? (await mergeMessage(landing, work)), noVerify }, job);
  return git.text(['rev-parse', 'HEAD']);
}

/** Commits all of the work, and nothing of the start. Gives the commit, unless there was nothing to commit. */
export async function commitWork(landing: Landing, work: Work): Promise<string | undefined> {
  const { repository, trees, job, noVerify, unfinished } = landing;
  const { status, to, fork } = work;
  const isMerging = await requireResolved(landing, work);
  await requireNoPrivateCommits(landing, fork);
  await requireOwnLines(landing, work);
  const changes = await trees.diff(status.head, to);
  if (changes.length > 0) await trees.publish(to, status.head);
  if (isMerging) return concludeMerge(landing, work);
  if (changes.length === 0) return undefined;

  const stage = async (git: Git, parent: string): Promise<void> => {
    if (parent !== status.head)
      throw new Refusal(
        'invalid',
        'Nothing was committed, because the worktree got another commit meanwhile. Try again.',
      );
    await setEntries(git, changes);
  };
  // What the agent has staged of these files is older than the work, or has lines of the start.
  const committed = new Set(changes.map(({ path }) => path));
  const staged = (await diffIndex(repository.git, status.head)).filter(({ path }) => committed.has(path));
  await setEntries(
    repository.git,
    staged.map(({ path, before, after }) => ({ path, before: after, after: before })),
  );
  const message = landing.message ?? (await draftFor(landing, work));
  return unfinished.during(repository, { kind: 'commit', from: status.head }, step =>
    commitOnly(step.repository, { message, noVerify, job, trees, index: step.index, stage }),
  );
}

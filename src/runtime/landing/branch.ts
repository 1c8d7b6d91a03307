// What is done on a worktree's own branch: committing its work, and publishing it.
import type { Git } from '../../system/process/git';
import { openConflicts, requireResolved } from '../checkouts/worktrees/conflicts';
import { Refusal } from '../errors';
import { catchUpIndex, commitOnly } from '../git/commit';
import { nameSome } from '../text';
import { isAncestor, readStatus, resolveCommit, stoppedOperation } from '../git/repository';
import { runForUser } from '../git/userCommand';
import { runOnFiles, setEntries, updateIndex } from '../git/userIndex';
import { baseName } from '../checkouts/worktrees/record';
import { requireNoPrivateCommits } from '../checkouts/worktrees/history';
import { readWork, type Work } from '../checkouts/worktrees/work';
import type { ClaimedWorktree } from '../checkouts/worktrees/openWorktree';

/** Commits a merge whose conflicts are all resolved. Gives those that are not. */
export async function concludeMerge(worktree: ClaimedWorktree): Promise<string[]> {
  const { repository, job } = worktree;
  const { git } = repository;
  if (stoppedOperation(repository) !== 'merge') return [];
  const { open, resolved } = await openConflicts(worktree, await readStatus(repository, 'no'));
  if (open.length > 0) return open;
  await updateIndex(git, ['--add'], resolved);
  await runForUser(git, ['commit', '--quiet', '--no-edit', '--cleanup=strip'], {
    job,
    failure: 'Git did not commit the merge.',
  });
  return [];
}

/** The work, once no conflict is open in it. */
export async function settledWork(worktree: ClaimedWorktree): Promise<Work> {
  await concludeMerge(worktree);
  const work = await readWork(worktree);
  await requireResolved(worktree, work);
  return work;
}

/** From now on these files hold nothing that was carried in. */
export async function forgetCarried(
  { record: { carried }, save, trees }: ClaimedWorktree,
  files: string[],
): Promise<void> {
  if (carried && files.length > 0)
    save({ carried: { from: carried.from, to: await trees.take(carried.to, carried.from, files) } });
}

/** Commits all of the work, and nothing that was carried in. Gives the commit, unless there was nothing to commit. */
export async function commitWork(worktree: ClaimedWorktree, work: Work, message: string): Promise<string | undefined> {
  const { repository, folder, trees } = worktree;
  const { status, from, to, leftOut, onCarriedLines, mergeBase, baseTip } = work;
  await requireNoPrivateCommits(trees, worktree.record, { mergeBase, baseTip });
  if (onCarriedLines.length > 0) {
    const stillOpen = new Set((await readStatus(folder)).entries.map(({ path }) => path));
    const onBase = new Set(await trees.changedPaths(mergeBase, baseTip));
    const usersOwn = onCarriedLines.filter(file => stillOpen.has(file) || !onBase.has(file));
    if (usersOwn.length > 0)
      throw new Refusal(
        'invalid',
        `The thread's changes build on uncommitted ones of yours in ${nameSome(usersOwn)}. Commit yours first, or apply the work to the folder.`,
      );
  }
  if (leftOut.length > 0)
    worktree.job.note(`Left out, as not the thread's work: ${nameSome(leftOut.map(({ path }) => path))}`);
  await catchUpIndex(repository.git);
  const changes = await trees.diff(status.head, to);
  if (changes.length > 0) await trees.publish(to, status.head);
  const stage = async (git: Git): Promise<void> => {
    if ((await resolveCommit(git, 'HEAD')) !== status.head)
      throw new Refusal(
        'invalid',
        'Nothing was committed, because the worktree got another commit meanwhile. Try again.',
      );
    await setEntries(git, changes);
  };
  const { commit } = await commitOnly(repository, { message, job: worktree.job, stage });
  if (onCarriedLines.length > 0) worktree.save({ shared: { from: await trees.treeOf(mergeBase), to: from } });
  await forgetCarried(worktree, onCarriedLines);
  if (commit)
    await runOnFiles(
      repository.git,
      ['reset', '--quiet'],
      changes.map(({ path }) => path),
    );
  return commit;
}

export interface PublishOutcome {
  remote: string;
  branchName: string;
  /** The page for a pull request, where the remote names one. */
  url?: string;
}

async function remoteFor({ repository: { git }, record }: ClaimedWorktree, branch: string): Promise<string> {
  const remotes = (await git.text(['remote'])).split('\n').filter(Boolean);
  const keys = [
    `branch.${branch}.pushRemote`,
    'remote.pushDefault',
    `branch.${branch}.remote`,
    `branch.${baseName(record)}.remote`,
  ];
  const configured = await Promise.all(keys.map(key => git.tryRun(['config', '--get', key])));
  const remote =
    [...configured, 'origin'].find(name => name && remotes.includes(name)) ??
    (remotes.length === 1 ? remotes[0] : undefined);
  if (remote) return remote;
  throw new Refusal(
    'invalid',
    remotes.length > 0
      ? "The repository has several remotes. Name one in git's setting remote.pushDefault."
      : 'The repository has no remote to publish to.',
  );
}

/** Commits the work, and pushes the branch. It never forces. */
export async function publish(worktree: ClaimedWorktree, message: string): Promise<PublishOutcome> {
  const work = await settledWork(worktree);
  const { status, baseTip, isBaseRewritten } = work;
  if (isBaseRewritten)
    throw new Refusal(
      'invalid',
      `The branch has commits that ${baseName(worktree.record)} has since dropped or rewritten. Update the worktree first.`,
    );
  const { branch } = status;
  if (!branch) throw new Refusal('invalid', 'The worktree is on no branch.');
  const remote = await remoteFor(worktree, branch);
  await commitWork(worktree, work, message);
  if (await isAncestor(worktree.repository.git, 'HEAD', baseTip))
    throw new Refusal('invalid', 'The branch has no work to publish.');
  const push = ['push', '--set-upstream', '--', remote, `refs/heads/${branch}:refs/heads/${branch}`];
  const printed = await runForUser(worktree.repository.git, push, {
    job: worktree.job,
    failure: `Git did not push to ${remote}.`,
  });
  const links = [...printed.matchAll(/^remote:.*?(https?:\/\/\S+)/gm)].map(([, url = '']) => url);
  return {
    remote,
    branchName: branch,
    url: links.find(url => URL.canParse(url) && /pull|merge.request|compare/i.test(url)),
  };
}

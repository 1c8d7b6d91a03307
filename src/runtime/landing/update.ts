// Brings a worktree up to date with its base.
import fs from 'node:fs';
import { Refusal } from '../errors';
import { diskPath } from '../git/paths';
import { isAncestor, pathsOfKind, readStatus, stoppedOperation } from '../git/repository';
import { runForUser } from '../git/userCommand';
import { baseName } from '../checkouts/worktrees/record';
import { runOnFiles } from '../git/userIndex';
import { commitWork, concludeMerge, forgetCarried, settledWork } from './branch';
import { abandonedCopies } from '../checkouts/worktrees/loss';
import { commonTree, readWork, type Work } from '../checkouts/worktrees/work';
import type { ClaimedWorktree } from '../checkouts/worktrees/openWorktree';

/**
 * Git merges into no file that has uncommitted changes, so those that are in the way are taken out: what the set-up or the
 * check can write again, and what was carried in. Gives the latter.
 */
async function clearTheWay(worktree: ClaimedWorktree, work: Work): Promise<string[]> {
  const { repository, trees, record } = worktree;
  const { git, top } = repository;
  const incoming = new Set(await trees.changedPaths(work.mergeBase, work.baseTip));
  const carried = record.carried ? await trees.changedPaths(record.carried.from, record.carried.to) : [];
  const overtaken = new Set(carried.filter(file => incoming.has(file)));
  const copies = (await trees.diff(work.status.head, work.current)).filter(({ path }) => overtaken.has(path));
  const generated = work.leftOut.filter(
    ({ path, origin }) => incoming.has(path) && (origin === 'setup' || origin === 'check'),
  );
  await git.run(['reset', '--quiet']);
  const abandoned = (await abandonedCopies(worktree, work)).filter(file => overtaken.has(file));
  await runOnFiles(git, ['stash', 'push', '--include-untracked', '-m', `Carried into ${record.branchName}`], abandoned);
  const dropped = [...copies, ...generated.filter(({ path }) => !overtaken.has(path))];
  for (const { path, before } of dropped) if (!before) fs.rmSync(diskPath(top, path), { force: true });
  const input = dropped.flatMap(({ path, before }) => (before ? path : []));
  await git.run(['checkout-index', '--force', '-u', '-z', '--stdin'], { input });
  const replaced = copies.map(({ path }) => path);
  await forgetCarried(worktree, replaced);
  return replaced;
}

export interface UpdateOutcome {
  /** They stay in the worktree, with git's merge or rebase under way. */
  conflicts: string[];
  wasBehind: boolean;
  /** Carried-in files that the base has changed too, and that now have the base's content. */
  replaced: string[];
}

/** Gives the conflicts at which git has stopped. A stop by the user leaves the worktree as it was. */
async function runToConflicts(
  { repository, job }: ClaimedWorktree,
  args: string[],
  failure: string,
): Promise<string[]> {
  const { git, top } = repository;
  try {
    await runForUser(git.with(top, {}, ['rebase.updateRefs=false']), args, { job, failure });
    return [];
  } catch (error) {
    if (job.signal.aborted)
      await git.run(stoppedOperation(repository) === 'rebase' ? ['rebase', '--abort'] : ['reset', '--merge']);
    const unmerged = pathsOfKind(await readStatus(repository, 'no'), 'unmerged');
    if (unmerged.length === 0) throw error;
    return unmerged;
  }
}

/** Git sees a conflict where both sides have committed the same carried-in lines, and one has gone on from them. */
async function resolveShared(
  worktree: ClaimedWorktree,
  { mergeBase, baseTip, status }: Work,
  conflicts: string[],
): Promise<string[]> {
  const { repository, trees } = worktree;
  const common = await commonTree(worktree, mergeBase);
  const shared = new Set(await trees.changedPaths(mergeBase, common));
  if (!conflicts.some(file => shared.has(file))) return conflicts;
  const merged = await trees.merge(common, status.head, baseTip);
  const settled = conflicts.filter(file => shared.has(file) && !merged.conflicts.includes(file));
  if (settled.length === 0) return conflicts;
  await trees.publish(merged.tree, status.head);
  await runOnFiles(repository.git, ['checkout', '--no-overlay', merged.tree], settled);
  return settled.length < conflicts.length
    ? conflicts.filter(file => !settled.includes(file))
    : concludeMerge(worktree);
}

async function mergeBaseIn(worktree: ClaimedWorktree, work: Work): Promise<string[]> {
  const { record } = worktree;
  const subject = `Merge ${baseName(record)} into ${record.branchName}`;
  const merge = ['merge', '--ff', '--no-edit', '--no-autostash', '-m', subject, work.baseTip];
  const conflicts = await runToConflicts(worktree, merge, 'Git did not merge the base into the worktree.');
  return conflicts.length > 0 ? resolveShared(worktree, work, conflicts) : [];
}

/** What was carried in waits in git's autostash. */
const rebaseOnBase = (worktree: ClaimedWorktree, { baseTip, mergeBase }: Work): Promise<string[]> =>
  runToConflicts(
    worktree,
    ['rebase', '--autostash', '--no-autosquash', '--onto', baseTip, mergeBase],
    'Git did not rebase the worktree on its base.',
  );

/** Commits the work, and merges the base in. On a base that was rewritten, it replays the thread's commits instead. */
export async function update(worktree: ClaimedWorktree, message: string): Promise<UpdateOutcome> {
  const { repository } = worktree;
  const wasMerging = stoppedOperation(repository) === 'merge';
  const open =
    stoppedOperation(repository) === 'rebase'
      ? pathsOfKind(await readStatus(repository, 'no'), 'unmerged')
      : await concludeMerge(worktree);
  if (open.length > 0) return { conflicts: open, wasBehind: true, replaced: [] };
  const settled = await settledWork(worktree);
  const { baseTip, status, isBaseRewritten } = settled;
  if (!isBaseRewritten && (await isAncestor(repository.git, baseTip, status.head)))
    return { conflicts: [], wasBehind: wasMerging, replaced: [] };
  await commitWork(worktree, settled, message);
  const work = await readWork(worktree);
  const replaced = await clearTheWay(worktree, work);
  const conflicts = await (isBaseRewritten ? rebaseOnBase : mergeBaseIn)(worktree, work);
  return { conflicts, wasBehind: true, replaced };
}

export async function abortOperation({ repository, job }: ClaimedWorktree): Promise<void> {
  const operation = stoppedOperation(repository);
  if (!operation) throw new Refusal('invalid', 'No merge or rebase is under way in the worktree.');
  await runForUser(repository.git, [operation, '--abort'], { job, failure: `Git did not abort the ${operation}.` });
}

// Brings a worktree up to date with its base.
import fs from 'node:fs';
import { Refusal } from '../errors';
import { diskPath } from '../git/paths';
import { isAncestor, pathsOfKind, readStatus, runForUser, stoppedOperation, type Repository } from '../git/repository';
import { baseName } from '../checkouts/worktrees/base';
import { runOnFiles } from '../git/userIndex';
import { commitWork, concludeMerge, forgetCarried, settledWork } from './branch';
import { abandonedCopies } from '../checkouts/worktrees/loss';
import { commonTree, readWork, type Site, type Work } from '../checkouts/worktrees/work';

/** Git merges into no file that has uncommitted changes. Carried-in ones that are in the way are taken out. */
async function dropCarriedCopies(site: Site, work: Work): Promise<string[]> {
  const { worktree, trees, record } = site;
  const { status, current, mergeBase, baseTip } = work;
  if (!record.carried) return [];
  const incoming = new Set(await trees.changedPaths(mergeBase, baseTip));
  const carried = new Set(await trees.changedPaths(record.carried.from, record.carried.to));
  const copies = (await trees.diff(status.head, current)).filter(({ path }) => incoming.has(path) && carried.has(path));
  const tracked = copies.flatMap(({ path, before }) => (before ? path : []));
  await worktree.git.run(['reset', '--quiet']);
  const abandoned = (await abandonedCopies(site, work)).filter(file => incoming.has(file) && carried.has(file));
  const stash = ['stash', 'push', '--include-untracked', '-m', `Carried into ${record.branchName}`];
  await runOnFiles(worktree.git, stash, abandoned);
  for (const { path, before } of copies) if (!before) fs.rmSync(diskPath(worktree.top, path), { force: true });
  await worktree.git.run(['checkout-index', '--force', '-u', '-z', '--stdin'], { input: tracked });
  await forgetCarried(
    site,
    copies.map(({ path }) => path),
  );
  return copies.map(({ path }) => path);
}

export interface UpdateOutcome {
  /** They stay in the worktree, with git's merge or rebase under way. */
  conflicts: string[];
  wasBehind: boolean;
  /** Carried-in files that the base has changed too, and that now have the base's content. */
  replaced: string[];
}

/** Gives the conflicts at which git has stopped. */
async function runToConflicts(worktree: Repository, args: string[], failure: string): Promise<string[]> {
  try {
    await runForUser(worktree.git.with(worktree.top, {}, ['rebase.updateRefs=false']), args, failure);
    return [];
  } catch (error) {
    const unmerged = pathsOfKind(await readStatus(worktree, 'no'), 'unmerged');
    if (unmerged.length === 0) throw error;
    return unmerged;
  }
}

/** Git sees a conflict where both sides have committed the same carried-in lines, and one has gone on from them. */
async function resolveShared(site: Site, { mergeBase, baseTip, status }: Work, conflicts: string[]): Promise<string[]> {
  const { worktree, trees } = site;
  const common = await commonTree(site, mergeBase);
  const shared = new Set(await trees.changedPaths(mergeBase, common));
  if (!conflicts.some(file => shared.has(file))) return conflicts;
  const merged = await trees.merge(common, status.head, baseTip);
  const settled = conflicts.filter(file => shared.has(file) && !merged.conflicts.includes(file));
  if (settled.length === 0) return conflicts;
  await trees.publish(merged.tree, status.head);
  await runOnFiles(worktree.git, ['checkout', '--no-overlay', merged.tree], settled);
  return settled.length < conflicts.length ? conflicts.filter(file => !settled.includes(file)) : concludeMerge(site);
}

async function mergeBaseIn(site: Site, work: Work): Promise<string[]> {
  const { worktree, record } = site;
  const subject = `Merge ${baseName(record)} into ${record.branchName}`;
  const merge = ['merge', '--ff', '--no-edit', '--no-autostash', '-m', subject, work.baseTip];
  const conflicts = await runToConflicts(worktree, merge, 'Git did not merge the base into the worktree.');
  return conflicts.length > 0 ? resolveShared(site, work, conflicts) : [];
}

/** What was carried in waits in git's autostash. */
const rebaseOnBase = ({ worktree }: Site, { baseTip, mergeBase }: Work): Promise<string[]> =>
  runToConflicts(
    worktree,
    ['rebase', '--autostash', '--no-autosquash', '--onto', baseTip, mergeBase],
    'Git did not rebase the worktree on its base.',
  );

/** Commits the work, and merges the base in. On a base that was rewritten, it replays the thread's commits instead. */
export async function update(site: Site, message: string): Promise<UpdateOutcome> {
  const { worktree } = site;
  const wasMerging = stoppedOperation(worktree) === 'merge';
  const open =
    stoppedOperation(worktree) === 'rebase'
      ? pathsOfKind(await readStatus(worktree, 'no'), 'unmerged')
      : await concludeMerge(site);
  if (open.length > 0) return { conflicts: open, wasBehind: true, replaced: [] };
  const { baseTip, status, isBaseRewritten } = await settledWork(site);
  if (!isBaseRewritten && (await isAncestor(worktree.git, baseTip, status.head)))
    return { conflicts: [], wasBehind: wasMerging, replaced: [] };
  await commitWork(site, message);
  const work = await readWork(site);
  const replaced = await dropCarriedCopies(site, work);
  const conflicts = await (isBaseRewritten ? rebaseOnBase : mergeBaseIn)(site, work);
  return { conflicts, wasBehind: true, replaced };
}

export async function abortOperation({ worktree }: Site): Promise<void> {
  const operation = stoppedOperation(worktree);
  if (!operation) throw new Refusal('invalid', 'No merge or rebase is under way in the worktree.');
  await runForUser(worktree.git, [operation, '--abort'], `Git did not abort the ${operation}.`);
}

// Merges a worktree's branch into its base branch. The base only ever moves forward to a finished commit,
// so a conflict, a hook that fails or a crash leaves nothing half-done in the folder.
import path from 'node:path';
import { Refusal } from '../errors';
import {
  countCommits,
  listWorktrees,
  openRepository,
  readStatus,
  resolveCommit,
  runForUser,
  type Repository,
  type StatusEntry,
} from '../git/repository';
import type { Trees } from '../git/trees';
import { updateIndex } from '../git/userIndex';
import { commitWork, settledWork } from './branch';
import { baseBranchOf, baseName } from '../checkouts/worktrees/base';
import { abortOperation, update } from './update';
import { commonTree, type OpenWorktree } from '../checkouts/worktrees/work';

export interface LandOutcome {
  /** When any of these three lists has a file, the base is as it was. */
  conflicts: string[];
  /** Files that the merge would write, and that have uncommitted changes where the base is checked out. */
  uncommitted: string[];
  unsaved: string[];
  /** The base's new commit. Absent also when it had everything already. */
  commit?: string;
}

async function mergeCommit(
  { repository: { git }, trees, record }: OpenWorktree,
  tree: string,
  baseTip: string,
  head: string,
): Promise<string> {
  await trees.publish(tree, baseTip);
  // Unlike `git merge`, this command signs only when told to.
  const sign = (await git.tryRun(['config', '--type=bool', '--get', 'commit.gpgSign'])) === 'true' ? ['-S'] : [];
  const args = ['commit-tree', ...sign, '-p', baseTip, '-p', head, '-m', `Merge branch '${record.branchName}'`, tree];
  return git.text(args).catch((error: Error) => {
    throw new Refusal('invalid', `Git did not make the merge commit. ${error.message}`);
  });
}

/** The changed files that are just as `tree` has them, as after an apply, and have no other version staged. */
async function alreadyAs(
  trees: Trees,
  { top, gitDir }: Repository,
  tree: string,
  entries: StatusEntry[],
): Promise<string[]> {
  const files = entries.flatMap(({ path, code }) => (/^(\?\?|\.[MDT]|[AMT]\.)$/.test(code) ? path : []));
  const unlike = new Set(await trees.changedPaths(tree, await trees.withFiles(tree, files, top, gitDir)));
  return files.filter(file => !unlike.has(file));
}

export async function land(
  worktree: OpenWorktree,
  message: string,
  isUnsaved: (file: string) => Promise<boolean>,
): Promise<LandOutcome> {
  const { repository, trees, record } = worktree;
  const { git } = repository;
  const branch = baseBranchOf(record);
  if (!branch || !(await resolveCommit(git, `refs/heads/${branch}`)))
    throw new Refusal(
      'invalid',
      `The worktree began from ${baseName(record)}, which is no local branch now. Publish it, or apply it to the folder.`,
    );
  const outcome: LandOutcome = { conflicts: [], uncommitted: [], unsaved: [] };
  if ((await settledWork(worktree)).isBaseRewritten) {
    const { conflicts } = await update(worktree, message);
    if (conflicts.length > 0) return abortOperation(worktree).then(() => ({ ...outcome, conflicts }));
  }
  await commitWork(worktree, message);
  const [baseTip = '', head = ''] = (await git.text(['rev-parse', `refs/heads/${branch}`, 'HEAD'])).split('\n');
  const bases = (await git.text(['merge-base', '--all', baseTip, head])).split('\n');
  if (bases.includes(head)) return outcome;
  const common = bases.length === 1 && bases[0] !== baseTip ? await commonTree(worktree, bases[0] ?? '') : bases;
  const { tree, conflicts } = await trees.merge(common, baseTip, head);
  if (conflicts.length > 0) return { ...outcome, conflicts };

  const place = (await listWorktrees(git)).find(listed => listed.branch === branch)?.path;
  const target = place ? await openRepository(git.with(place, {})) : undefined;
  let applied: string[] = [];
  if (target) {
    const written = new Set(await trees.changedPaths(baseTip, tree));
    const entries = (await readStatus(target)).entries.filter(entry => written.has(entry.path));
    applied = await alreadyAs(trees, target, tree, entries);
    const dirty = new Set(entries.map(entry => entry.path));
    for (const file of applied) dirty.delete(file);
    for (const file of written) {
      if (dirty.has(file)) outcome.uncommitted.push(file);
      else if (await isUnsaved(path.join(target.top, file))) outcome.unsaved.push(file);
    }
    if (outcome.uncommitted.length + outcome.unsaved.length > 0) return outcome;
  }

  // After an update the base is the branch's second parent, and a fast-forward would turn the base's history aside.
  const ownCount = await countCommits(git, '--first-parent', head, `^${baseTip}`);
  const isStraight = (await resolveCommit(git, `${head}~${ownCount}`)) === baseTip;
  const policy = await git.tryRun(['config', '--get', 'merge.ff']);
  if (policy === 'only' && !isStraight)
    throw new Refusal(
      'invalid',
      `${branch} has moved on, and git's setting merge.ff allows no merge commit. Rebase the worktree on it first.`,
    );
  const commit = isStraight && policy !== 'false' ? head : await mergeCommit(worktree, tree, baseTip, head);
  const failure = `Git did not move ${branch}.`;
  // Git moves over a changed file only if the index has it as the new commit does.
  if (target) await updateIndex(target.git, ['--add', '--remove', '--replace'], applied);
  if (target)
    await runForUser(
      target.git,
      ['merge', '--ff-only', '--quiet', '--no-autostash', '--no-overwrite-ignore', commit],
      failure,
    );
  else
    await runForUser(
      git,
      ['fetch', '--quiet', '--no-tags', '--no-write-fetch-head', '.', `${commit}:refs/heads/${branch}`],
      failure,
    );
  return { ...outcome, commit };
}

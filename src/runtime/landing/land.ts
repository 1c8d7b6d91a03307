// Merges a worktree's branch into its base branch. The base only ever moves forward to a finished commit,
// so a conflict, a hook that fails or a crash leaves nothing half-done in the folder.
import path from 'node:path';
import type { LimitFunction } from 'p-limit';
import pWaitFor from 'p-wait-for';
import { baseBranchOf, baseName } from '../checkouts/worktrees/record';
import { commonTree } from '../checkouts/worktrees/work';
import type { ClaimedWorktree } from '../checkouts/worktrees/openWorktree';
import { Refusal } from '../errors';
import { statWithin } from '../git/paths';
import {
  countCommits,
  listWorktrees,
  openRepository,
  readStatus,
  resolveCommit,
  type Repository,
  type StatusEntry,
} from '../git/repository';
import type { Trees } from '../git/trees';
import { runForUser } from '../git/userCommand';
import { updateIndex } from '../git/userIndex';
import { commitWork, settledWork } from './branch';
import { abortOperation, update } from './update';

const LOOK_EVERY_MS = 100;

export interface LandOutcome {
  /** When any of these three lists has a file, the base is as it was. */
  conflicts: string[];
  /** Files that the merge would write, and that have uncommitted changes where the base is checked out. */
  uncommitted: string[];
  unsaved: string[];
  /** The base's new commit. Absent also when it had everything already. */
  commit?: string;
}

interface Choices {
  message: string;
  isUnsaved: (file: string) => Promise<boolean>;
  /** Merges wait here for each other, once their own commits are made. */
  queue: LimitFunction;
}

const NOTHING: LandOutcome = { conflicts: [], uncommitted: [], unsaved: [] };

/** The commit that the base is to get. */
async function commitFor(worktree: ClaimedWorktree, tree: string, baseTip: string, head: string): Promise<string> {
  const { repository, trees, record, job } = worktree;
  const { git } = repository;
  // After an update the base is the branch's second parent, and a fast-forward would turn the base's history aside.
  const ownCount = await countCommits(git, '--first-parent', head, `^${baseTip}`);
  const isStraight = (await resolveCommit(git, `${head}~${ownCount}`)) === baseTip;
  const policy = await git.tryRun(['config', '--get', 'merge.ff']);
  if (isStraight && policy !== 'false') return head;
  if (policy === 'only')
    throw new Refusal(
      'invalid',
      `${baseName(record)} has moved on, and git's setting merge.ff allows no merge commit. Rebase the worktree on it first.`,
    );
  await trees.publish(tree, baseTip);
  const args = ['commit-tree', '-p', baseTip, '-p', head, '-m', `Merge branch '${record.branchName}'`, tree];
  const failure = 'Git did not make the merge commit.';
  // Unlike `git merge`, this command signs only when told to. Signing may wait for a passphrase.
  if ((await git.tryRun(['config', '--type=bool', '--get', 'commit.gpgSign'])) === 'true')
    return /^[0-9a-f]{40,}$/m.exec(await runForUser(git, [...args, '-S'], { job, failure }))?.[0] ?? '';
  return git.text(args).catch((error: Error) => {
    throw new Refusal('invalid', `${failure} ${error.message}`);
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

/** Git puts a file or a link in the place of a folder, whatever ignored files that holds. */
async function foldersInTheWay({ git, top }: Repository, written: Set<string>): Promise<string[]> {
  const found: string[] = [];
  for (const folder of [...written].filter(file => statWithin(top, file)?.isDirectory()))
    if (
      (
        await git.list([
          'ls-files',
          '-z',
          '--others',
          '--directory',
          '--no-empty-directory',
          '--',
          `:(literal)${folder}/`,
        ])
      ).length > 0
    )
      found.push(folder);
  return found;
}

/** Git must not be cut off while it writes the folder's files, so a stop waits until the branch has moved. */
async function fastForward(
  { job }: ClaimedWorktree,
  { git }: Repository,
  commit: string,
  failure: string,
): Promise<void> {
  const stop = new AbortController();
  const stopOnceMoved = (): void =>
    void pWaitFor(async () => stop.signal.aborted || (await resolveCommit(git, 'HEAD')) === commit, {
      interval: LOOK_EVERY_MS,
    })
      .catch(() => {})
      .then(() => stop.abort());
  if (job.signal.aborted) throw new Refusal('cancelled', 'It was stopped, and nothing was merged.');
  job.signal.addEventListener('abort', stopOnceMoved);
  try {
    const args = ['merge', '--ff-only', '--quiet', '--no-autostash', '--no-overwrite-ignore', commit];
    await runForUser(git, args, { job, failure, stop: stop.signal });
  } catch (error) {
    // Only its last hook was left to stop.
    if (!stop.signal.aborted) throw error;
  } finally {
    stop.abort();
  }
}

async function advance(worktree: ClaimedWorktree, branch: string, { isUnsaved }: Choices): Promise<LandOutcome> {
  const { repository, trees, job } = worktree;
  const { git } = repository;
  const [baseTip = '', head = ''] = (await git.text(['rev-parse', `refs/heads/${branch}`, 'HEAD'])).split('\n');
  const bases = (await git.text(['merge-base', '--all', baseTip, head])).split('\n');
  if (bases.includes(head)) return NOTHING;
  const common = bases.length === 1 && bases[0] !== baseTip ? await commonTree(worktree, bases[0] ?? '') : bases;
  const { tree, conflicts } = await trees.merge(common, baseTip, head);
  if (conflicts.length > 0) return { ...NOTHING, conflicts };

  const failure = `Git did not move ${branch}.`;
  const place = (await listWorktrees(git)).find(listed => listed.branch === branch)?.path;
  if (!place) {
    const commit = await commitFor(worktree, tree, baseTip, head);
    const fetch = ['fetch', '--quiet', '--no-tags', '--no-write-fetch-head', '.', `${commit}:refs/heads/${branch}`];
    await runForUser(git, fetch, { job, failure });
    return { ...NOTHING, commit };
  }

  const target = await openRepository(git.with(place, {}));
  const written = new Set(await trees.changedPaths(baseTip, tree));
  const entries = (await readStatus(target)).entries.filter(entry => written.has(entry.path));
  const applied = await alreadyAs(trees, target, tree, entries);
  const uncommitted = new Set(entries.map(entry => entry.path));
  for (const file of applied) uncommitted.delete(file);
  for (const folder of await foldersInTheWay(target, written)) uncommitted.add(folder);
  const unsaved: string[] = [];
  for (const file of written)
    if (!uncommitted.has(file) && (await isUnsaved(path.join(target.top, file)))) unsaved.push(file);
  if (uncommitted.size + unsaved.length > 0) return { ...NOTHING, uncommitted: [...uncommitted], unsaved };

  const commit = await commitFor(worktree, tree, baseTip, head);
  // Git moves over a changed file only if the index has it as the new commit does.
  await updateIndex(target.git, ['--add', '--remove', '--replace'], applied);
  await fastForward(worktree, target, commit, failure);
  return { ...NOTHING, commit };
}

export async function land(worktree: ClaimedWorktree, choices: Choices): Promise<LandOutcome> {
  const { repository, record, job } = worktree;
  const branch = baseBranchOf(record);
  if (!branch || !(await resolveCommit(repository.git, `refs/heads/${branch}`)))
    throw new Refusal(
      'invalid',
      `The worktree began from ${baseName(record)}, which is no local branch now. Publish it, or apply it to the folder.`,
    );
  const work = await settledWork(worktree);
  if (work.isBaseRewritten) {
    const { conflicts } = await update(worktree, choices.message);
    if (conflicts.length > 0) return abortOperation(worktree).then(() => ({ ...NOTHING, conflicts }));
  } else await commitWork(worktree, work, choices.message);
  return job.inQueue(choices.queue, () => advance(worktree, branch, choices));
}

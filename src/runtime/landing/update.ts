// Brings a worktree up to date with its base, and with what others have pushed to its branch.
import fs from 'node:fs';
import { openConflicts } from '../checkouts/worktrees/conflicts';
import { readFork, settledCommits, type Fork } from '../checkouts/worktrees/fork';
import { onlyCopies } from '../checkouts/worktrees/loss';
import { chooseBranch } from '../checkouts/worktrees/plan';
import { baseName } from '../checkouts/worktrees/record';
import { dropFromStart, moveStart } from '../checkouts/worktrees/start';
import { readWork, type Work } from '../checkouts/worktrees/work';
import { Refusal } from '../errors';
import { diskPath } from '../git/paths';
import {
  isAncestor,
  mergeBases,
  readStatus,
  resolveCommit,
  shortName,
  stoppedOperation,
  type Repository,
} from '../git/repository';
import { hasHook, runForUser } from '../git/userCommand';
import { runOnFiles, stagedAgainst } from '../git/userIndex';
import { commitWork, mergeMessage } from './branch';
import type { Landing } from './model';
import { takeIn } from './takeIn';

export interface UpdateOutcome {
  /** What it has taken in, or has stopped in. */
  sources: string[];
  /** They stay in the worktree, with git's merge or rebase under way. */
  conflicts: string[];
  /** Carried-in files that the base has changed too, and that now have the base's content. */
  replaced: string[];
}

/** What is taken in. With `replays`, the thread's own commits are put on top of it. */
interface Source {
  name: string;
  commit: string;
  replays?: boolean;
  /** What the source was before somebody rewrote it. None of that is replayed. */
  former?: string;
}

/** How much to take in: only what a landing cannot do without, also the published branch, or the base too. */
export type Reach = 'needed' | 'published' | 'all';

/** The next that the branch lacks. Others' commits come first, since a replay must not leave them behind. */
async function nextSource(
  { repository: { git }, record, save }: Landing,
  fork: Fork,
  reach: Reach,
): Promise<Source | undefined> {
  const { baseTip, upstream, published, squashed, isRewritten } = fork;
  const lacks = async (commit: string, holder = 'HEAD'): Promise<boolean> => !(await isAncestor(git, commit, holder));
  const base = { name: baseName(record), commit: baseTip };
  const ofRemote = upstream?.tip ? { name: shortName(upstream.ref), commit: upstream.tip } : base;
  if (published?.tip && !squashed) {
    const pushed = { name: shortName(published.ref), commit: published.tip };
    const former = record.published;
    // A merge would bring back what a reviewer has removed by force.
    if (former && (await lacks(former, pushed.commit)) && !(await lacks(former))) {
      if (reach !== 'needed') return { ...pushed, replays: true, former };
    } else if (!(await lacks(pushed.commit))) save({ published: pushed.commit });
    // What we have pushed ourselves and since rewritten must not come back.
    else if (reach !== 'needed' && (await lacks(pushed.commit, former))) return pushed;
  }
  if (isRewritten) return { ...base, replays: true };
  if (squashed) {
    const [first, second] = reach === 'published' ? [ofRemote, base] : [base, ofRemote];
    return { ...((await lacks(squashed.commit, first.commit)) ? second : first), replays: true };
  }
  if (reach !== 'all') return undefined;
  // A pull request is merged into the remote's branch, so it must not conflict with that one either.
  for (const source of published ? [base, ofRemote] : [base]) if (await lacks(source.commit)) return source;
  return undefined;
}

/** Git merges into no file that has uncommitted changes, so what is left out of the work gives way. */
async function clearTheWay(landing: Landing, { git, top }: Repository, work: Work, files: Set<string>): Promise<void> {
  if ((await stagedAgainst(git, 'HEAD')).length > 0) await git.run(['reset', '--quiet']);
  if (files.size === 0) return;
  const precious = (await onlyCopies(landing, work)).filter(file => files.has(file));
  await runOnFiles(
    git,
    ['stash', 'push', '--include-untracked', '-m', `Carried into ${landing.record.branchName}`],
    precious,
  );
  const dropped = work.leftOut.filter(({ path }) => files.has(path));
  for (const { path } of dropped) fs.rmSync(diskPath(top, path), { force: true });
  const input = dropped.flatMap(({ path, before }) => (before ? path : []));
  await runForUser(git, ['checkout-index', '--force', '-u', '-z', '--stdin'], {
    job: landing.job,
    failure: 'Git could not write the files.',
    input,
  });
}

async function merge(landing: Landing, repository: Repository, work: Work, { name, commit }: Source): Promise<void> {
  const { job, noVerify, message = await mergeMessage(landing, work, name) } = landing;
  // Conflict markers show what git is given.
  const label = (await resolveCommit(repository.git, name)) === commit ? name : commit;
  const flags = [
    '--ff',
    '--commit',
    '--no-squash',
    '--no-edit',
    '--no-autostash',
    '--no-stat',
    '--no-overwrite-ignore',
  ];
  await runForUser(repository.git, ['merge', ...flags, ...(noVerify ? ['--no-verify'] : []), '-m', message, label], {
    job,
    failure: `Git did not merge ${name} into the worktree.`,
    isHooked: !noVerify && hasHook(repository, 'pre-merge-commit', 'commit-msg'),
  });
}

/** What was carried in waits in git's autostash. */
async function replay(
  { job }: Landing,
  { git, top }: Repository,
  { fork }: Work,
  { name, commit, former }: Source,
): Promise<void> {
  if (former) job.note(`${name} was rewritten, so only the commits after ${former.slice(0, 8)} are put on top of it.`);
  // Git replays what one commit lacks, so this one stands for all that are not the thread's to bring.
  const parents = [...new Set([...settledCommits(fork), former ?? commit])].flatMap(parent => ['-p', parent]);
  const settled = await git.text(['commit-tree', ...parents, '-m', 'Not replayed', `${commit}^{tree}`]);
  const args = ['rebase', '--quiet', '--autostash', '--no-autosquash', '--onto', commit, settled];
  await runForUser(git.with(top, {}, ['rebase.updateRefs=false']), args, {
    job,
    failure: `Git did not rebase the worktree on ${name}.`,
  });
}

/** Git sees a conflict where both sides have committed the same carried-in lines, and one has gone on from them. */
async function resolveOnStartLines(
  landing: Landing,
  work: Work,
  { commit }: Source,
  conflicts: string[],
): Promise<string[]> {
  const { repository, trees } = landing;
  if (!conflicts.some(file => work.onStartLines.includes(file))) return conflicts;
  const merged = await trees.merge(work.from, await trees.treeOf('HEAD'), commit);
  const settled = conflicts.filter(file => work.onStartLines.includes(file) && !merged.conflicts.includes(file));
  if (settled.length === 0) return conflicts;
  await trees.publish(merged.tree, 'HEAD');
  await runOnFiles(repository.git, ['checkout', '--no-overlay', merged.tree], settled);
  if (settled.length === conflicts.length)
    await commitWork({ ...landing, message: undefined }, await readWork(landing));
  return conflicts.filter(file => !settled.includes(file));
}

/** A squash has closed the branch's pull request, and pushing the replayed commits there would need force. */
async function beginNewBranch({ repository, record, save, job }: Landing): Promise<void> {
  const branchName = await chooseBranch(repository, undefined, record.branchName.replace(/^dotcraft[/-]|-\d+$/g, ''));
  await repository.git.run(['branch', '--unset-upstream', record.branchName]);
  await repository.git.run(['branch', '--move', record.branchName, branchName]);
  save({ branchName, published: undefined });
  job.note(`The published work was squashed, so the thread goes on as ${branchName}.`);
}

async function bringIn(landing: Landing, work: Work, source: Source): Promise<Omit<UpdateOutcome, 'sources'>> {
  const { repository, trees } = landing;
  const { squashed, published } = work.fork;
  const head = await repository.git.text(['rev-parse', 'HEAD']);
  const [common = head] = await mergeBases(repository.git, head, source.commit);
  const [incoming, own] = await Promise.all([
    trees.changedPaths(source.replays ? head : common, source.commit).then(files => new Set(files)),
    trees.changedPaths(common, head),
  ]);
  const overtaken = work.leftOut.filter(({ path }) => incoming.has(path));
  const inTheWay = new Set(overtaken.map(({ path }) => path));
  if (source.replays && squashed && published) await beginNewBranch(landing);
  const conflicts = await takeIn(
    landing,
    { from: head, to: source.commit },
    [...new Set([...incoming, ...own])],
    async step => {
      await clearTheWay(landing, step.repository, work, inTheWay);
      await (source.replays ? replay : merge)(landing, step.repository, work, source);
    },
  );
  await dropFromStart(landing, [...inTheWay]);
  return {
    conflicts: source.replays ? conflicts : await resolveOnStartLines(landing, work, source, conflicts),
    replaced: overtaken.flatMap(({ path, origin }) => (origin === 'carried' ? path : [])),
  };
}

/** Commits the work, if there is anything to take in or a merge to conclude, and takes that in. */
export async function update(landing: Landing, reach: Reach): Promise<UpdateOutcome> {
  const { repository, record } = landing;
  const operation = await stoppedOperation(repository);
  const outcome: UpdateOutcome = { sources: operation ? [baseName(record)] : [], conflicts: [], replaced: [] };
  if (operation) {
    const { open } = await openConflicts(landing, await readStatus(repository, 'no'));
    if (open.length > 0) return { ...outcome, conflicts: open };
    await commitWork(landing, await readWork(landing));
  }
  // A typed message is for the first commit that is made.
  let message = operation ? undefined : landing.message;
  for (const taken = new Set<string>(); outcome.conflicts.length === 0;) {
    const fork = await readFork(landing, await repository.git.text(['rev-parse', 'HEAD']));
    const source = await nextSource(landing, fork, reach);
    if (!source || taken.has(source.commit)) {
      await moveStart(landing, fork.tree);
      break;
    }
    taken.add(source.commit);
    const work = await readWork(landing);
    if (await commitWork({ ...landing, message }, work)) message = undefined;
    const { conflicts, replaced } = await bringIn({ ...landing, message }, work, source);
    message = undefined;
    outcome.sources = [...outcome.sources.filter(name => name !== source.name), source.name];
    outcome.replaced.push(...replaced);
    outcome.conflicts = conflicts;
  }
  return outcome;
}

export async function abortOperation({ repository, job }: Landing): Promise<void> {
  const operation = await stoppedOperation(repository);
  if (!operation) throw new Refusal('invalid', 'No merge or rebase is under way in the worktree.');
  await runForUser(repository.git, [operation, '--abort'], { job, failure: `Git did not abort the ${operation}.` });
}

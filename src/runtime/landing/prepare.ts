// Makes the commits that a base is to get, with the user's hooks and signing. It moves no branch of theirs.
import fs from 'node:fs';
import path from 'node:path';
import { readFork, settledCommits } from '../checkouts/worktrees/fork';
import { baseName } from '../checkouts/worktrees/record';
import { readWork, type LeftOut, type Work } from '../checkouts/worktrees/work';
import { Refusal } from '../errors';
import { countCommits, isAncestor, linesOf, readSetting, resolveCommit } from '../git/repository';
import type { TreeDiff } from '../git/trees';
import { runForUser, runHook } from '../git/userCommand';
import { commitWork, draftFor } from './branch';
import type { Landing } from './model';
import { abortOperation, update } from './update';

/** A thread's work, committed on its own branch at `head`. */
export interface Candidate extends TreeDiff {
  landing: Landing;
  head: string;
  leftOut: LeftOut[];
  /** If it is to land as one commit. */
  squashMessage?: string;
}

export interface Conflict {
  conflicts: string[];
}

/** A branch's only commit has passed the hooks with its message. Any other message has yet to. */
async function squashMessage(landing: Landing, work: Work, isJustCommitted: boolean): Promise<string> {
  const { repository, job, message: typed, noVerify } = landing;
  const { git, gitDir } = repository;
  const own = ['log', '--no-merges', '--no-show-signature', '--reverse', 'HEAD', '--not', ...settledCommits(work.fork)];
  const subjects = await linesOf(git, ...own, '--format=%s', '--');
  if (subjects.length === 1 && (!typed || isJustCommitted)) return git.text([...own, '--format=%B', '--']);
  // The sum is that of the whole task, unless an earlier squash has had its name.
  const draft = await draftFor(landing, work, work.fork.baseTip);
  const others = [...new Set(subjects)].flatMap(subject => (subject === draft ? [] : `- ${subject}`));
  const file = path.join(gitDir, 'COMMIT_EDITMSG');
  fs.writeFileSync(file, `${typed ?? `${draft}\n\n${others.join('\n')}`.trim()}\n`);
  if (!noVerify) await runHook(repository, 'commit-msg', [file], job);
  return fs.readFileSync(file, 'utf8');
}

/** Merging would bring the remote's commits along unseen. */
async function requirePulled({ repository: { git }, record }: Landing, { fork }: Work): Promise<void> {
  const needed = fork.isRewritten ? [] : [...fork.mergeBases, ...(fork.squashed ? [fork.squashed.commit] : [])];
  const base = baseName(record);
  for (const commit of needed)
    if (!(await isAncestor(git, commit, fork.baseTip)))
      throw new Refusal(
        'invalid',
        `This work stands on commits of the remote that ${base} lacks. Run git pull on ${base} first.`,
      );
}

export async function prepare(landing: Landing, squash: boolean): Promise<Candidate | Conflict> {
  const { repository, trees } = landing;
  let work = await readWork(landing);
  await requirePulled(landing, work);
  const commit = await commitWork(landing, work);
  if (work.fork.isRewritten || (work.fork.squashed && work.from !== work.to)) {
    const { conflicts } = await update({ ...landing, message: undefined }, 'needed');
    if (conflicts.length > 0) return abortOperation(landing).then(() => ({ conflicts }));
    work = await readWork(landing);
  }
  const head = await repository.git.text(['rev-parse', 'HEAD']);
  const [from, to] = [work.from, await trees.treeOf(head)];
  const message = squash && from !== to ? await squashMessage(landing, work, !!commit) : undefined;
  if (landing.message && !commit && message === undefined)
    landing.job.note('The work was committed already, so it keeps its messages.');
  return { landing, head, from, to, leftOut: work.leftOut, squashMessage: message };
}

/** The base may have dropped commits since, which a merge would bring back. */
export async function preparedStill(candidate: Candidate): Promise<Candidate | Conflict> {
  const { landing, head, squashMessage: message } = candidate;
  return (await readFork(landing, head)).isRewritten ? prepare(landing, message !== undefined) : candidate;
}

async function commitTree(
  { repository: { git }, job }: Landing,
  tree: string,
  parents: string[],
  input: string,
): Promise<string> {
  const args = ['commit-tree', ...parents.flatMap(parent => ['-p', parent]), tree];
  const failure = 'Git did not make the merge commit.';
  // Unlike `git merge`, this command signs only when told to. Signing may wait for a passphrase.
  if ((await readSetting(git, 'commit.gpgSign')) === 'true')
    return /^[0-9a-f]{40,}$/m.exec(await runForUser(git, [...args, '-S'], { job, failure, input }))?.[0] ?? '';
  return git.text(args, { input }).catch((error: Error) => {
    throw new Refusal('invalid', `${failure} ${error.message}`);
  });
}

/** The commit that brings the work onto `tip`, with `tree` for its files. */
export async function commitOnto(
  { landing, head, to, squashMessage: message }: Candidate,
  tip: string,
  tree: string,
): Promise<string> {
  const { repository, trees, record } = landing;
  const { git } = repository;
  // After an update the base is the branch's second parent, and a fast-forward would turn the base's history aside.
  const ownCount = await countCommits(git, '--first-parent', head, `^${tip}`);
  const isStraight = tree === to && (await resolveCommit(git, `${head}~${ownCount}`)) === tip;
  const policy = await readSetting(git, 'merge.ff');
  if (message === undefined && isStraight && policy !== 'false') return head;
  if (message === undefined && policy === 'only') {
    if (tree === to && (await isAncestor(git, tip, head))) return head;
    throw new Refusal(
      'invalid',
      `${baseName(record)} has moved on, and git's setting merge.ff allows no merge commit. Squash the work, or update the worktree first.`,
    );
  }
  await trees.publish(tree, tip);
  return message === undefined
    ? commitTree(landing, tree, [tip, head], `Merge branch '${record.branchName}'\n`)
    : commitTree(landing, tree, [tip], `${message.trim()}\n`);
}

// A worktree's dealings with a remote: fetching, and publishing its branch.
import path from 'node:path';
import { isFolder } from '../../system/fs/paths';
import type { Git } from '../../system/process/git';
import { requireResolved } from '../checkouts/worktrees/conflicts';
import { baseTips, readFork, type Fork } from '../checkouts/worktrees/fork';
import { baseName } from '../checkouts/worktrees/record';
import { readWork, type LeftOut } from '../checkouts/worktrees/work';
import { Refusal } from '../errors';
import { countCommits, isAncestor, linesOf, readBranch, type Upstream } from '../git/repository';
import { hasHook, runForUser } from '../git/userCommand';
import { nameSome } from '../text';
import { commitWork } from './branch';
import type { Landing } from './model';
import { update } from './update';

const MAX_NAMED_COMMITS = 3;

export interface PublishOutcome {
  remote: string;
  branchName: string;
  /** The page for a pull request, where the remote names one. */
  url?: string;
  leftOut: LeftOut[];
}

/** A remote's relative path is meant from the folder, and not from a worktree. */
async function gitFor({ repository: { git, top }, folder }: Landing, remote: string): Promise<Git> {
  const urls = await git.tryRun(['config', '--get-regexp', `^remote\\.${remote}\\.(push)?url$`]);
  const relative = (urls ?? '').split('\n').map(line => line.replace(/^\S+ /, ''));
  const settings = relative.flatMap(url => {
    const place = path.resolve(folder.top, url);
    return url && !path.isAbsolute(url) && isFolder(place) ? `url.${place}.insteadOf=${url}` : [];
  });
  return git.with(top, {}, settings);
}

/** What the base follows, or is. */
async function upstreamOfBase({ repository: { git }, record: { base = '' } }: Landing): Promise<Upstream | undefined> {
  const remote = (await linesOf(git, 'remote')).find(name => base.startsWith(`refs/remotes/${name}/`));
  if (remote) return { ref: base, remote, remoteRef: base.replace(`refs/remotes/${remote}/`, 'refs/heads/') };
  return base ? (await readBranch(git, base)).upstream : undefined;
}

/** Moves only the remote-tracking refs of the base and of the thread's branch. Work goes on where the remote cannot be reached. */
export async function fetch(landing: Landing): Promise<void> {
  const { repository, record, job } = landing;
  const base = await upstreamOfBase(landing);
  const { upstream: own } = await readBranch(repository.git, `refs/heads/${record.branchName}`);
  // A pattern, since the branch may have been deleted there.
  const wanted = [
    base,
    own?.ref === base?.ref ? undefined : own && { ...own, ref: `${own.ref}*`, remoteRef: `${own.remoteRef}*` },
  ];
  const branches = wanted.filter(branch => branch !== undefined);
  const flags = [
    '--quiet',
    '--no-tags',
    '--no-prune',
    '--no-write-fetch-head',
    '--no-recurse-submodules',
    '--no-auto-gc',
    '--refmap=',
  ];
  for (const remote of new Set(branches.map(branch => branch.remote))) {
    const refspecs = branches.flatMap(one => (one.remote === remote ? `+${one.remoteRef}:${one.ref}` : []));
    try {
      await runForUser(await gitFor(landing, remote), ['fetch', ...flags, '--', remote, ...refspecs], {
        job,
        failure: '',
      });
    } catch (error) {
      if (job.signal.aborted) throw error;
      job.note(`${remote} could not be fetched, so this goes by what was fetched last.`);
    }
  }
}

async function remoteFor({ repository: { git }, record }: Landing, branch: string): Promise<string> {
  const remotes = await linesOf(git, 'remote');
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

/** The user's own commits on the base would go along unseen, since Review does not show them. */
async function requirePushedBase(
  { repository: { git }, record }: Landing,
  { mergeBases, upstream, published }: Fork,
): Promise<void> {
  if ((await countCommits(git, '-1', '--remotes')) === 0) return;
  // Another thread's pull request may have them, and this one would show them all the same.
  const pushed = upstream?.tip ? [upstream.tip, published?.tip ?? upstream.tip] : ['--remotes'];
  const log = ['log', '--no-show-signature', '--no-merges', '--format=%s', ...mergeBases, '--not', ...pushed, '--'];
  const subjects = (await linesOf(git, ...log)).map(subject => `"${subject}"`);
  const base = baseName(record);
  if (subjects.length > 0)
    throw new Refusal(
      'baseNotPushed',
      `This would also publish commits of ${base} that its remote branch lacks: ${nameSome(subjects, MAX_NAMED_COMMITS)}.`,
    );
}

/** Takes in what others have pushed to the branch, commits the work, and pushes. It never forces. */
export async function publish(landing: Landing, withBase: boolean): Promise<PublishOutcome> {
  const { repository, record, save, job, noVerify } = landing;
  const { git } = repository;
  await fetch(landing);
  const work = await readWork(landing);
  const { fork, from, to, leftOut } = work;
  await requireResolved(landing, work);
  if (!work.status.branch) throw new Refusal('invalid', 'The worktree is on no branch.');
  if (fork.isRewritten)
    throw new Refusal(
      'invalid',
      `The branch has commits that ${baseName(record)} has since dropped or rewritten. Update the worktree first.`,
    );
  const remote = await remoteFor(landing, work.status.branch);
  const noWork = new Refusal('invalid', 'The branch has no work to publish.');
  if (from === to && (!fork.published || fork.squashed)) throw noWork;
  // Lines that were carried in, and that the work builds on, go along in its own commit.
  const taken = work.onStartLines.length > 0 ? [fork.baseTip] : [];
  if (!withBase) await requirePushedBase(landing, { ...fork, mergeBases: [...fork.mergeBases, ...taken] });
  await commitWork(landing, work);
  const { conflicts } = await update({ ...landing, message: undefined }, 'published');
  if (conflicts.length > 0) await requireResolved(landing, await readWork(landing));

  const [branchName, head] = [await git.text(['branch', '--show-current']), await git.text(['rev-parse', 'HEAD'])];
  const now = await readFork(landing, head);
  for (const tip of baseTips(now)) if (await isAncestor(git, head, tip)) throw noWork;
  // After a squash, the work has been replayed on the base.
  if (!withBase) await requirePushedBase(landing, now);
  if (now.published?.tip && !(await isAncestor(git, now.published.tip, head)))
    throw new Refusal(
      'invalid',
      `The branch was rewritten after it was published. To replace the remote's, run "git push --force-with-lease" in ${record.path}.`,
    );
  const flags = ['--set-upstream', ...(noVerify ? ['--no-verify'] : [])];
  const refspec = `refs/heads/${branchName}:refs/heads/${branchName}`;
  const printed = await runForUser(await gitFor(landing, remote), ['push', ...flags, '--', remote, refspec], {
    job,
    failure: `Git did not push to ${remote}.`,
    isHooked: !noVerify && hasHook(repository, 'pre-push'),
  });
  save({ published: head });
  const links = [...printed.matchAll(/^remote:.*?(https?:\/\/\S+)/gm)].map(([, url = '']) => url);
  const url = links.find(link => URL.canParse(link) && /pull|merge.request|compare/i.test(link));
  return { remote, branchName, url, leftOut };
}

// An agent's own `git add -A` takes in the worktree's start, and no later commit can take that out of the history.
import { Refusal } from '../../errors';
import { linesOf } from '../../git/repository';
import type { TreeDiff, Trees } from '../../git/trees';
import { nameSome } from '../../text';
import { settledCommits, type Fork } from './fork';
import type { OpenWorktree } from './openWorktree';
import { localTest } from './record';

/** The files of `carried` whose changes these commits hold, and that the user has not committed on the base since. */
async function carriedIn(trees: Trees, commits: string[], carried: TreeDiff, fork: Fork): Promise<string[]> {
  const files = new Set(await trees.changedPaths(carried.from, carried.to));
  const found = new Set<string>();
  for (const commit of files.size > 0 ? commits : []) {
    const suspects = (await trees.changedPaths(fork.tree, commit)).filter(file => files.has(file) && !found.has(file));
    if (suspects.length === 0) continue;
    const withCarried = await trees.take(carried.from, carried.to, suspects);
    const committed = await trees.take(carried.from, commit, suspects);
    const holding = await trees.missingFrom(committed, { from: withCarried, to: carried.from });
    const stillPrivate = new Set(await trees.missingFrom(fork.baseTip, { from: carried.from, to: withCarried }));
    for (const file of holding) if (stillPrivate.has(file)) found.add(file);
  }
  return [...found];
}

export async function requireNoPrivateCommits({ record, trees }: OpenWorktree, fork: Fork): Promise<void> {
  const { start, setupFiles, included, path: place } = record;
  const commits = await linesOf(trees.git, 'rev-list', 'HEAD', '--not', ...settledCommits(fork), '--');
  if (commits.length === 0) return;
  const listing = ['diff-tree', '--stdin', '-r', '-z', '-c', '--no-commit-id', '--name-only', '--diff-filter=A'];
  const local = (await trees.git.list(listing, { input: `${commits.join('\n')}\n` })).filter(localTest(record));
  const users = start && { from: start.from, to: await trees.take(start.to, start.from, [...setupFiles, ...included]) };
  const carried = users ? await carriedIn(trees, commits, users, fork) : [];
  const [first] = [...carried, ...local];
  if (first === undefined) return;
  const held =
    carried.length > 0
      ? `uncommitted work of yours in ${nameSome(carried)}`
      : `files that were copied in or made by the set-up: ${nameSome([...new Set(local)])}`;
  const [since = ''] = fork.mergeBases;
  throw new Refusal(
    'invalid',
    `Commits on the branch hold ${held}. To undo the branch's commits and keep all of its work, run "git reset ${since.slice(0, 12)}" in ${place}, and try again. Or take such a file along (--include ${first}).`,
  );
}

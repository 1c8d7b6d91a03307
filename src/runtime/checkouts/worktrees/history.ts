// What a branch's commits hold besides the thread's work.
import type { Git } from '../../../system/process/git';
import { Refusal } from '../../errors';
import { nameSome } from '../../text';
import { localTest, type TreeDiff, type WorktreeRecord } from './record';
import type { Trees } from '../../git/trees';

/** The entries of a reflog at which a commit was made, and not just moved to. */
const MADE_HERE =
  /^(commit|cherry-pick|revert|am)\b|^[^:]*\((pick|continue|reword|edit|squash|fixup)\):|: Merge made by /;

interface BaseCommits {
  mergeBase: string;
  baseTip: string;
}

const linesOf = async (git: Git, ...args: string[]): Promise<string[]> =>
  (await git.text([...args, '--'])).split('\n').filter(Boolean);

/** The last commit that the branch took from its base, if the base has dropped it since by an amend, a reset or a rebase. */
export async function droppedForkPoint(
  git: Git,
  { base, baseHead }: WorktreeRecord,
  baseTip: string,
  head: string,
): Promise<string | undefined> {
  const commits = await linesOf(git, 'rev-list', '--topo-order', head, `^${baseTip}`);
  if (commits.length === 0) return undefined;
  const [formerTips, moves] = await Promise.all([
    base ? linesOf(git, 'rev-list', '--walk-reflogs', '--ignore-missing', base, baseTip) : [],
    linesOf(git, 'log', '--walk-reflogs', '--no-show-signature', '--format=%H %gs', 'HEAD'),
  ]);
  const taken = new Set(formerTips);
  // Work that had landed, and was then reset away, is still the thread's.
  for (const move of moves) if (MADE_HERE.test(move.replace(/^\w+ /, ''))) taken.delete(move.split(' ')[0] ?? '');
  return commits.find(commit => commit === baseHead || taken.has(commit));
}

/** The carried-in files whose changes these commits hold, and that the user has not committed on the base since. */
async function carriedIn(
  trees: Trees,
  commits: string[],
  carried: TreeDiff,
  { mergeBase, baseTip }: BaseCommits,
): Promise<string[]> {
  const files = new Set(await trees.changedPaths(carried.from, carried.to));
  const found = new Set<string>();
  for (const commit of commits) {
    const suspects = (await trees.changedPaths(mergeBase, commit)).filter(file => files.has(file) && !found.has(file));
    if (suspects.length === 0) continue;
    const withCarried = await trees.take(carried.from, carried.to, suspects);
    const committed = await trees.take(carried.from, commit, suspects);
    const holding = await trees.missingFrom(committed, { from: withCarried, to: carried.from });
    const stillPrivate = new Set(await trees.missingFrom(baseTip, { from: carried.from, to: withCarried }));
    for (const file of holding) if (stillPrivate.has(file)) found.add(file);
  }
  return [...found];
}

/** An agent's own `git add -A` takes in what was carried or copied in, and no later commit can take it out of the history. */
export async function requireNoPrivateCommits(trees: Trees, record: WorktreeRecord, base: BaseCommits): Promise<void> {
  const commits = await linesOf(trees.git, 'rev-list', 'HEAD', `^${base.mergeBase}`, `^${base.baseTip}`);
  if (commits.length === 0) return;
  const listing = ['diff-tree', '--stdin', '-r', '-z', '-c', '--no-commit-id', '--name-only', '--diff-filter=A'];
  const local = (await trees.git.list(listing, { input: `${commits.join('\n')}\n` })).filter(localTest(record));
  const carried = record.carried ? await carriedIn(trees, commits, record.carried, base) : [];
  const held =
    carried.length > 0
      ? `uncommitted work of yours in ${nameSome(carried)}`
      : `files that were copied in or made by the set-up: ${nameSome([...new Set(local)])}`;
  if (carried.length + local.length > 0)
    throw new Refusal(
      'invalid',
      `Commits on the branch hold ${held}. To undo the branch's commits and keep all of its work, run "git reset ${base.mergeBase.slice(0, 12)}" in ${record.path}. Then try again.`,
    );
}

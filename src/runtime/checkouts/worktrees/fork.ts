// Where a worktree's branch and its base part ways. The base may have dropped commits since, or squashed the branch's.
import fs from 'node:fs';
import path from 'node:path';
import type { Git } from '../../../system/process/git';
import { Refusal } from '../../errors';
import { isAncestor, linesOf, mergeBases, readBranch, resolveCommit, type Upstream } from '../../git/repository';
import type { TreeDiff, Trees } from '../../git/trees';
import type { OpenWorktree } from './openWorktree';
import type { WorktreeRecord } from './record';

const MAX_SEARCHED_COMMITS = 300;
const MAX_TRIED_COMMITS = 3;
const MAX_FOLLOW_UPS = 30;

/** The entries of a reflog at which a commit was made, and not just moved to. */
const MADE_HERE =
  /^(commit|cherry-pick|revert|am)\b|^[^:]*\((pick|continue|reword|edit|squash|fixup)\):|: Merge made by /;

/** A branch of a remote, as it was last fetched. It has no tip once it was pruned. */
interface RemoteBranch extends Upstream {
  tip?: string;
}

interface Tips {
  baseTip: string;
  /** What the base follows. */
  upstream?: RemoteBranch;
  /** Where the worktree's branch is published. */
  published?: RemoteBranch;
}

export interface Fork extends Tips {
  /** The last commits that the branch has from the base or its upstream. There is more than one only where those two differ. */
  mergeBases: string[];
  /** The base no longer has them, so git's own merge would bring dropped commits back. */
  isRewritten: boolean;
  squashed?: WorktreeRecord['squashed'];
  /** The files of all that the branch has in common with the base. Work is measured from here. */
  tree: string;
}

export const baseTips = ({ baseTip, upstream }: Tips): string[] => [...new Set([baseTip, upstream?.tip ?? baseTip])];

/** The branch's own commits are those that none of these has. */
export const settledCommits = (fork: Fork): string[] => [
  ...baseTips(fork),
  ...fork.mergeBases,
  ...(fork.squashed ? [fork.squashed.head] : []),
];

async function readTips(git: Git, { base, baseHead, branchName }: WorktreeRecord): Promise<Tips> {
  const [ofBase, own] = await Promise.all([
    base ? readBranch(git, base) : {},
    readBranch(git, `refs/heads/${branchName}`),
  ]);
  const withTip = async (upstream?: Upstream): Promise<RemoteBranch | undefined> =>
    upstream && { ...upstream, tip: await resolveCommit(git, upstream.ref) };
  const { tip: baseTip = baseHead, upstream }: typeof own = ofBase;
  const isPublished = own.upstream && ![base, upstream?.ref].includes(own.upstream.ref);
  return {
    baseTip,
    upstream: await withTip(upstream),
    published: await withTip(isPublished ? own.upstream : undefined),
  };
}

/** The last commit that the branch took from its base, if the base has dropped it since by an amend, a reset or a rebase. */
async function droppedForkPoint(
  git: Git,
  { base, baseHead }: WorktreeRecord,
  baseTip: string,
  head: string,
): Promise<string | undefined> {
  const commits = await linesOf(git, 'rev-list', '--topo-order', head, `^${baseTip}`, '--');
  if (commits.length === 0) return undefined;
  const [formerTips, moves] = await Promise.all([
    base ? linesOf(git, 'rev-list', '--walk-reflogs', '--ignore-missing', base, baseTip, '--') : [],
    linesOf(git, 'log', '--walk-reflogs', '--no-show-signature', '--format=%H %gs', 'HEAD', '--'),
  ]);
  const taken = new Set(formerTips);
  // Work that had landed, and was then reset away, is still the thread's.
  for (const move of moves) if (MADE_HERE.test(move.replace(/^\w+ /, ''))) taken.delete(move.split(' ')[0] ?? '');
  return commits.find(commit => commit === baseHead || taken.has(commit));
}

/** The commits of `tip` since `from` that change every one of these files, oldest first. */
async function commitsChanging(git: Git, from: string, tip: string, files: string[]): Promise<string[]> {
  const args = ['log', '-z', '--first-parent', '--no-renames', '--no-show-signature', '--name-only', '--format=%x00%H'];
  const log = await git.text([...args, `-${MAX_SEARCHED_COMMITS}`, tip, `^${from}`, '--']);
  const commits = log.split('\0\0').map(entry => entry.split(/\0\n?/).filter(Boolean));
  const holders = commits.flatMap(([commit = '', ...changed]) => {
    const named = new Set(changed);
    return files.every(file => named.has(file)) ? commit : [];
  });
  return holders.reverse().slice(0, MAX_TRIED_COMMITS);
}

/** A commit of the base that holds all that `commit` has added to it. With `searches`, later ones may have gone on from it. */
async function holderOf(trees: Trees, commit: string, tip: string, searches: boolean): Promise<string | undefined> {
  const [from] = await mergeBases(trees.git, commit, tip);
  if (!from || from === commit || from === tip) return undefined;
  const work: TreeDiff = { from, to: commit };
  const [files, onBase] = await Promise.all([trees.changedPaths(from, commit), trees.changedPaths(from, tip)]);
  const changed = new Set(onBase);
  const whole = files.every(file => changed.has(file)) ? [tip] : [];
  if (files.length === 0) return undefined;
  for (const holder of [...(searches ? await commitsChanging(trees.git, from, tip, files) : []), ...whole])
    if ((await trees.missingFrom(holder, work)).length === 0) return holder;
  return undefined;
}

/**
 * A follow-up that only takes work back leaves a sum which the squash has too. So this gives the earlier commit that was
 * squashed, if `holder` has all of that and not what came after it.
 */
async function squashedPart(trees: Trees, own: string, holder: string, known?: string): Promise<string> {
  const earlier = await linesOf(trees.git, 'rev-list', '--first-parent', `-${MAX_FOLLOW_UPS}`, own, `^${holder}`, '--');
  for (const commit of new Set([...earlier.slice(1), ...(known ? [known] : [])])) {
    if ((await trees.missingFrom(holder, { from: commit, to: own })).length === 0) continue;
    if (commit === known || (await holderOf(trees, commit, holder, false))) return commit;
  }
  return own;
}

async function findSquash({ record, save, trees }: OpenWorktree, tips: Tips, head: string): Promise<Fork['squashed']> {
  const { git } = trees;
  const isOnBase = async (commit: string): Promise<boolean> =>
    (await Promise.all(baseTips(tips).map(tip => isAncestor(git, commit, tip)))).includes(true);
  const { squashed: known, published } = record;
  const holds = !!known && (await isOnBase(known.commit)) && (await isAncestor(git, known.head, head));
  const handedIn = [tips.published?.tip, published, known?.head].filter(commit => commit !== undefined);
  // The remote's branch may have commits that never came in.
  for (const candidate of new Set([head, ...handedIn])) {
    const [own] = candidate === head ? [head] : await mergeBases(git, head, candidate).catch(() => []);
    if (!own || (await isOnBase(own))) continue;
    if (holds && (await isAncestor(git, own, known.head))) break;
    for (const tip of baseTips(tips)) {
      const commit = await holderOf(trees, candidate, tip, handedIn.length > 0);
      if (!commit) continue;
      const part = await squashedPart(trees, own, commit, holds ? known.head : undefined);
      if (!holds || part !== known.head) save({ squashed: { head: part, commit } });
      return record.squashed;
    }
  }
  return holds && !(await isOnBase(known.head)) ? known : undefined;
}

/** A tree with all that these commits hold. Where they conflict, it has the first one's side. */
async function treeOfAll(trees: Trees, [first = '', ...others]: string[]): Promise<string> {
  let tree = first;
  for (const other of others) {
    const [common = first] = await mergeBases(trees.git, first, other);
    ({ tree } = await trees.merge(common, tree, other));
  }
  return trees.treeOf(tree);
}

async function findFork(worktree: OpenWorktree, tips: Tips, heads: string[]): Promise<Fork> {
  const { record, trees } = worktree;
  const { git } = trees;
  const [head = ''] = heads;
  const [dropped, ...found] = await Promise.all([
    droppedForkPoint(git, record, tips.baseTip, head),
    ...heads.map(one => mergeBases(git, one, ...baseTips(tips))),
  ]);
  const all = dropped ? [dropped] : found.flat();
  if (all.length === 0) throw new Refusal('invalid', 'The worktree has no history in common with its base.');
  const bases = all.length > 1 ? await linesOf(git, 'merge-base', '--independent', ...all) : all;
  const squashed = bases.includes(head) ? undefined : await findSquash(worktree, tips, head);
  const tree = await treeOfAll(trees, squashed ? [...bases, squashed.head] : bases);
  return { ...tips, mergeBases: bases, isRewritten: !!dropped, squashed, tree };
}

/** Most reads find the same commits as the one before. */
const latest = new WeakMap<WorktreeRecord, { key: string; fork: Fork }>();

/** What a merge under way brings from the base is no work either. */
export async function readFork(worktree: OpenWorktree, head: string): Promise<Fork> {
  const { record, repository } = worktree;
  const [tips, merging] = await Promise.all([
    readTips(repository.git, record),
    fs.existsSync(path.join(repository.gitDir, 'MERGE_HEAD')) && resolveCommit(repository.git, 'MERGE_HEAD'),
  ]);
  const heads = merging ? [head, merging] : [head];
  const key = JSON.stringify([tips, heads, record.published]);
  const known = latest.get(record);
  const fork = known?.key === key ? known.fork : await findFork(worktree, tips, heads);
  latest.set(record, { key, fork });
  return fork;
}

// What removing a worktree would lose: whatever is neither in the folder nor on another branch at this moment.
import fs from 'node:fs';
import type { Git } from '../../../system/process/git';
import { diskPath } from '../../git/paths';
import { countCommits, linesOf, pathsOfKind, type Repository } from '../../git/repository';
import type { TreeDiff } from '../../git/trees';
import { readFolder, readWork, type Work } from './work';
import type { OpenWorktree } from './openWorktree';

export interface Loss {
  files: string[];
  commitCount: number;
  /** Where the work is, once there is some and none of it would be lost. What was left out of it may still be. */
  landed?: 'merged' | 'applied' | 'otherBranch';
}

const MAX_SEARCHED = 10;

/** The user may have committed what was carried in, and have gone on from it since. */
async function neverCommitted(
  { record, trees }: OpenWorktree,
  baseTip: string,
  change: TreeDiff,
  files: string[],
): Promise<string[]> {
  if (files.length === 0) return [];
  const paths = files.slice(0, MAX_SEARCHED).map(file => `:(literal)${file}`);
  const commits = await linesOf(trees.git, 'rev-list', '--reverse', baseTip, `^${record.baseHead}`, '--', ...paths);
  let left = files;
  for (const commit of commits.slice(0, MAX_SEARCHED)) {
    const missing = new Set(left.length > 0 ? await trees.missingFrom(commit, change) : []);
    left = left.filter(file => missing.has(file));
  }
  return left;
}

/** The files that are left out of the work, and of which the worktree may have the only copy. */
export async function onlyCopies(worktree: OpenWorktree, { to, onDisk, leftOut, fork }: Work): Promise<string[]> {
  const { trees } = worktree;
  const changed = leftOut.flatMap(({ path, isChanged, after }) => (isChanged && after ? path : []));
  const carried = leftOut.flatMap(({ path, origin }) => (origin === 'carried' ? path : []));
  if (carried.length === 0) return changed;
  const { status, tree } = await readFolder(worktree, carried);
  const change = { from: to, to: await trees.take(to, onDisk, carried) };
  const merged = await trees.merge(to, tree, change.to);
  // Where the user is still at work on the same lines, the folder has the later version.
  const edited = new Set(await trees.changedPaths(status.head, tree));
  const dropped = [
    ...(await trees.changedPaths(tree, merged.tree)),
    ...merged.conflicts.filter(file => !edited.has(file)),
  ];
  return [...changed, ...(await neverCommitted(worktree, fork.baseTip, change, dropped))];
}

/** Files of the last apply whose changes the worktree has since dropped, so that the folder has the only copy. */
export async function onlyInFolder(worktree: OpenWorktree): Promise<string[]> {
  const { applied } = worktree.record;
  return applied ? worktree.trees.missingFrom((await readWork(worktree)).onDisk, applied) : [];
}

export const commitsOnlyOn = (git: Git, branch: string, ...selection: string[]): Promise<number> =>
  countCommits(git, ...selection, '--not', `--exclude=${branch}`, '--branches', '--remotes', '--tags');

/** Their history lies inside the worktree's own git directory, and goes with it. */
async function submodulesWithOwnCommits({ git, top }: Repository): Promise<string[]> {
  const entries = (await git.list(['ls-files', '-z', '--stage'])).filter(entry => entry.startsWith('160000'));
  const found: string[] = [];
  for (const folder of entries.map(entry => entry.slice(entry.indexOf('\t') + 1))) {
    if (!fs.existsSync(diskPath(top, `${folder}/.git`))) continue;
    const inner = git.with(`${top}/${folder}`, {});
    if ((await countCommits(inner, 'HEAD', '--branches', '--not', '--remotes', '--tags')) > 0) found.push(folder);
  }
  return found;
}

export async function lossOf(worktree: OpenWorktree, work: Work): Promise<Loss> {
  const { record, repository, trees } = worktree;
  const { status, fork, onDisk } = work;
  const squashed = fork.squashed ? [`^${fork.squashed.head}`] : [];
  const branch = `refs/heads/${record.branchName}`;
  const [changed, uncommitted, ownCount, strayCount, submodules] = await Promise.all([
    trees.changedPaths(work.from, work.to),
    trees.changedPaths(status.head, onDisk).then(files => new Set(files)),
    commitsOnlyOn(repository.git, record.branchName, 'HEAD', ...squashed),
    commitsOnlyOn(repository.git, record.branchName, branch, '^HEAD'),
    submodulesWithOwnCommits(repository),
  ]);
  const offBase = changed.length > 0 ? await trees.missingFrom(await trees.treeOf(fork.baseTip), work) : [];
  const folderTree = offBase.length > 0 && (await readFolder(worktree, changed)).tree;
  const offFolder = folderTree ? await trees.missingFrom(folderTree, work) : [];
  const unlanded =
    ownCount > 0 ? offFolder : offFolder.filter(file => uncommitted.has(file) || !changed.includes(file));
  const onlyStaged = status.entries.flatMap(({ path, code, kind }) =>
    kind === 'tracked' && /^[AM][DM]$/.test(code) && !uncommitted.has(path) ? path : [],
  );
  const files = [...new Set([...unlanded, ...onlyStaged, ...pathsOfKind(status, 'repository'), ...submodules])];
  // Commits whose sum has landed are not lost. Those that cancel each other out hold something that is nowhere else.
  const commitCount = strayCount + (unlanded.length > 0 || changed.length === 0 ? ownCount : 0);
  const hasWork = changed.length > 0 || status.head !== record.baseHead;
  const place = offBase.length === 0 ? 'merged' : offFolder.length === 0 ? 'applied' : 'otherBranch';
  const landed = hasWork && files.length + commitCount === 0 ? place : undefined;
  return { files: [...files, ...(await onlyCopies(worktree, work))], commitCount, landed };
}

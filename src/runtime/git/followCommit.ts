// A commit from an index of our own leaves the user's behind, whose next commit would then revert it.
import pLimit from 'p-limit';
import { diffIndex, type TreeChange } from './diff';
import { readStatus, type Repository } from './repository';
import type { Trees } from './trees';
import { refreshIndex, setEntries, waitForIndex } from './userIndex';

/** Our own commits would otherwise trip over each other's lock. */
const indexWrites = pLimit(1);

/** The files that have more on disk than the index holds. */
export async function unstagedFiles(repository: Repository): Promise<Set<string>> {
  const { entries } = await readStatus(repository);
  return new Set(entries.flatMap(({ path, code }) => (code.endsWith('.') ? [] : path.replace(/\/$/, ''))));
}

/**
 * What the index is to hold once `HEAD` has gone from one tree to another, with what the user has staged on top.
 * `clashes` have staged lines that touch the commit's, and get the commit's version.
 */
export async function planIndex(
  repository: Repository,
  trees: Trees,
  from: string,
  to: string,
): Promise<{ entries: TreeChange[]; clashes: string[] }> {
  const [committed, staged] = await Promise.all([trees.diff(from, to), diffIndex(repository.git, from)]);
  const inCommit = new Map(committed.map(({ path, after }) => [path, after]));
  const inIndex = new Set(staged.map(({ path }) => path));
  const entries = committed.filter(({ path }) => !inIndex.has(path));
  const shared = staged.filter(({ path, after }) => inCommit.has(path) && inCommit.get(path) !== after);
  if (shared.length === 0) return { entries, clashes: [] };
  const users = await trees.withChanges(from, shared);
  const { tree, conflicts } = await trees.merge(from, to, users);
  await trees.publish(await trees.treeOf(tree), from);
  // A file that is staged just as it is on disk has the commit's lines already.
  const unstaged = await unstagedFiles(repository);
  const isDue = (file: string): boolean => inIndex.has(file) && (!conflicts.includes(file) || unstaged.has(file));
  const merged = (await trees.diff(users, tree)).filter(({ path }) => inCommit.has(path) && isDue(path));
  return { entries: [...entries, ...merged], clashes: conflicts.filter(isDue) };
}

/** It can be repeated, so it also serves after a crash. */
export function followCommit(repository: Repository, trees: Trees, from: string, to: string): Promise<void> {
  return indexWrites(async () => {
    await waitForIndex(repository);
    await setEntries(repository.git, (await planIndex(repository, trees, from, to)).entries);
    await refreshIndex(repository.git);
  });
}

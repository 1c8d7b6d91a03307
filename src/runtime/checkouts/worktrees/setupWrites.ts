// Makes what a set-up writes part of the worktree's start.
import { readStatus } from '../../git/repository';
import { ignoredEntries } from './notWork';
import { readFork } from './fork';
import { repointHooks } from './hooks';
import { moveStart, startOn } from './start';
import { currentTree } from './work';
import type { OpenWorktree } from './openWorktree';

/** It is stored, so that the next process can finish with a set-up that was cut off. */
export async function beforeSetup({ record, save, trees, repository }: OpenWorktree): Promise<void> {
  if (!record.treeBeforeSetup)
    save({ treeBeforeSetup: await currentTree(trees, repository, await readStatus(repository)) });
}

export async function afterSetup(worktree: OpenWorktree): Promise<void> {
  const { record, trees, repository, folder } = worktree;
  if (!record.treeBeforeSetup) return;
  await repointHooks(folder, record.path);
  const status = await readStatus(repository);
  const [tree, ignored, { tree: base }] = await Promise.all([
    currentTree(trees, repository, status),
    ignoredEntries(repository),
    readFork(worktree, status.head),
  ]);
  const start = await startOn(worktree, base);
  // A repeated set-up may rewrite what is work by then, or what was carried in. Those stay what they are.
  const worked = new Set(await trees.changedPaths(start, record.treeBeforeSetup));
  const given = new Set(await trees.changedPaths(base, start));
  const writes = (await trees.diff(record.treeBeforeSetup, tree)).filter(({ path }) => !worked.has(path));
  worktree.save({
    setupFiles: [...new Set([...record.setupFiles, ...writes.flatMap(({ path }) => (given.has(path) ? [] : path))])],
    localFiles: [...new Set([...record.localFiles, ...ignored])],
  });
  await moveStart(worktree, base, writes);
  worktree.save({ treeBeforeSetup: undefined });
}

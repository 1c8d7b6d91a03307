// Records what a set-up writes, so that none of it is taken for the thread's work.
import { readStatus } from '../../git/repository';
import { ignoredEntries } from './notWork';
import { currentTree } from './work';
import type { OpenWorktree } from './openWorktree';

const treeOf = async ({ trees, repository }: OpenWorktree): Promise<string> =>
  currentTree(trees, repository, await readStatus(repository));

/** It is stored, so that the next process can finish with a set-up that was cut off. */
export async function beforeSetup(worktree: OpenWorktree): Promise<void> {
  if (!worktree.record.treeBeforeSetup) worktree.save({ treeBeforeSetup: await treeOf(worktree) });
}

export async function afterSetup(worktree: OpenWorktree): Promise<void> {
  const { record, trees, repository } = worktree;
  if (!record.treeBeforeSetup) return;
  const [tree, ignored] = await Promise.all([treeOf(worktree), ignoredEntries(repository)]);
  const writes = new Map(record.setupWrites.map(write => [write.path, write]));
  for (const { path, before, after } of await trees.diff(record.treeBeforeSetup, tree)) {
    // A repeated set-up goes on from its own writes.
    const earlier = writes.get(path);
    writes.set(path, {
      path,
      before: earlier && (earlier.after === before || !earlier.before) ? earlier.before : before,
      after,
    });
  }
  worktree.save({
    setupWrites: [...writes.values()],
    localFiles: [...new Set([...record.localFiles, ...ignored])],
    treeBeforeSetup: undefined,
  });
}

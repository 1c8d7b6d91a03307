// A worktree's work, as something to read.
import type { Change } from '../../changes/model';
import { describeTrees, patchBetween } from '../../git/diff';
import { pathInCheckout } from '../model';
import { readWork } from './work';
import type { OpenWorktree } from './openWorktree';

export async function changesAgainstBase(worktree: OpenWorktree): Promise<Change[]> {
  const { record, trees } = worktree;
  const { from, to } = await readWork(worktree);
  return (await describeTrees(trees.git, from, to)).map(change => ({
    ...change,
    path: pathInCheckout(record, change.path),
    oldPath: change.oldPath && pathInCheckout(record, change.oldPath),
  }));
}

export async function patchAgainstBase(worktree: OpenWorktree): Promise<Buffer> {
  const { from, to } = await readWork(worktree);
  return patchBetween(worktree.trees.git, from, to);
}

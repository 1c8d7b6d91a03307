// A worktree's work, as something to read.
import type { Change } from '../../changes/model';
import { describeTrees, patchBetween } from '../../git/diff';
import { inCheckout, pathInCheckout } from '../model';
import { readWork, type LeftOut } from './work';
import type { OpenWorktree } from './openWorktree';

export async function changesAgainstBase(worktree: OpenWorktree): Promise<{ changes: Change[]; leftOut: LeftOut[] }> {
  const { record, trees } = worktree;
  const { from, to, leftOut } = await readWork(worktree);
  const changes = (await describeTrees(trees.git, from, to)).map(change => ({
    ...change,
    path: pathInCheckout(record, change.path),
    oldPath: change.oldPath && pathInCheckout(record, change.oldPath),
  }));
  return { changes, leftOut: inCheckout(record, leftOut) };
}

export async function patchAgainstBase(worktree: OpenWorktree): Promise<{ patch: Buffer; leftOut: LeftOut[] }> {
  const { from, to, leftOut } = await readWork(worktree);
  return { patch: await patchBetween(worktree.trees.git, from, to), leftOut: inCheckout(worktree.record, leftOut) };
}

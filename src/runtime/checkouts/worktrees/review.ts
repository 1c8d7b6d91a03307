// A worktree's work, as something to read.
import type { Change } from '../../changes/model';
import { describeTrees, patchBetween } from '../../git/diff';
import { pathInCheckout } from '../model';
import { readWork, type Site } from './work';

export async function changesAgainstBase(site: Site): Promise<Change[]> {
  const { record, trees } = site;
  const { from, to } = await readWork(site);
  return (await describeTrees(trees.git, from, to)).map(change => ({
    ...change,
    path: pathInCheckout(record, change.path),
    oldPath: change.oldPath && pathInCheckout(record, change.oldPath),
  }));
}

export async function patchAgainstBase(site: Site): Promise<Buffer> {
  const { from, to } = await readWork(site);
  return patchBetween(site.trees.git, from, to);
}

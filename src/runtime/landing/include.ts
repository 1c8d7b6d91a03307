// Takes files along that were left out of a thread's work.
import { pathInRepository } from '../checkouts/model';
import type { OpenWorktree } from '../checkouts/worktrees/openWorktree';
import { readWork } from '../checkouts/worktrees/work';
import { Refusal } from '../errors';
import { nameSome } from '../text';
import type { Thread } from '../threads/thread';

function requireKnown(names: string[], isKnown: (name: string) => boolean): void {
  const unknown = names.filter(name => !isKnown(name));
  if (unknown.length > 0)
    throw new Refusal('invalid', `The thread has no change to ${nameSome(unknown)} that can be included.`);
}

export async function includeInWorktree(worktree: OpenWorktree, names: string[]): Promise<void> {
  const { record, trees } = worktree;
  const { leftOut, from, to } = await readWork(worktree);
  const known = new Set([...leftOut.map(({ path }) => path), ...(await trees.changedPaths(from, to))]);
  // A refusal names a file as git does.
  const fileOf = (name: string): string | undefined =>
    [pathInRepository(record, name), name].find(file => known.has(file));
  requireKnown(names, name => !!fileOf(name));
  worktree.save({ included: [...new Set([...record.included, ...names.flatMap(name => fileOf(name) ?? [])])] });
}

/** What changed in these files during the thread's turns becomes those turns'. */
export async function includeInFolder({ header: { id }, checkout }: Thread, names: string[]): Promise<void> {
  const tracker = await checkout.changes();
  const turns = (await tracker.list(id)).turns.filter(({ state }) => state === 'applied');
  const changes = turns.flatMap(turn => [...turn.changes, ...turn.meanwhile]);
  requireKnown(names, name => changes.some(({ path, ignored }) => path === name && !ignored));
  for (const { turnId } of turns) await tracker.include(id, turnId, names, true);
}

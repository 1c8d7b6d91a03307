// Commits what one thread has changed in the folder, and nothing else.
import type { Outcome, WriteChoices } from '../changes/model';
import type { ChangeStore } from '../changes/store/changeStore';
import type { Checkout } from '../checkouts/checkout';
import { commitOnly, unstagedFiles } from '../git/commit';
import { openRepository } from '../git/repository';

export async function commitThread(
  store: ChangeStore,
  checkout: Checkout,
  threadId: string,
  message: string,
  choices: WriteChoices,
): Promise<Outcome & { commit?: string }> {
  const repository = await openRepository(await store.userGit(checkout.root));
  const tracker = await checkout.changes();
  let outcome: Outcome = { obstacles: [], written: [], left: [] };
  const { commit, staged } = await commitOnly(repository, message, async git => {
    outcome = await tracker.stage(threadId, choices, git.with(checkout.root, {}));
    const clashes = outcome.obstacles.flatMap(({ path, reason }) => (reason === 'clash' ? path : []));
    if (clashes.length === 0) return;
    // A file that is as `HEAD` has it has nothing to commit, although a hook may have reformatted the thread's lines.
    const changed = await unstagedFiles({ ...repository, git });
    const keep = [...(choices.keep ?? []), ...clashes.filter(file => !changed.has(repository.prefix + file))];
    outcome = await tracker.stage(threadId, { ...choices, keep }, git.with(checkout.root, {}));
  });
  // Where the user has staged something, the index would otherwise take the thread's lines out again.
  const shared = new Set(staged.map(file => file.slice(repository.prefix.length)));
  const others = outcome.written.filter(file => !shared.has(file));
  if (commit && others.length < outcome.written.length)
    await tracker.stage(threadId, { ...choices, force: false, keep: [...(choices.keep ?? []), ...others] });
  return { ...outcome, commit };
}

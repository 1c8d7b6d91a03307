// A worktree's start: what was put in place for its thread. It is kept as a difference, so that it moves with the base.
import type { TreeChange } from '../../git/diff';
import type { Trees, TreeDiff } from '../../git/trees';
import type { OpenWorktree } from './openWorktree';

/** A folder that one side lacks must not be taken for renamed. */
export const NO_FOLDER_RENAMES = ['merge.directoryRenames=false'];

/** `tree` with the patch. Where that conflicts, the file stays as it is in `tree`. */
export async function withPatch(trees: Trees, tree: string, { from, to }: TreeDiff): Promise<string> {
  return (await trees.merge(from, tree, to, NO_FOLDER_RENAMES)).tree;
}

/** The files that the thread would have begun with, had the base been `base`. */
export async function startOn({ record: { start }, trees }: OpenWorktree, base: string): Promise<string> {
  return start ? withPatch(trees, base, start) : base;
}

/** Records the start anew on `base`, with these changes to it. An older base may be pruned once the branch has left it. */
export async function moveStart(worktree: OpenWorktree, base: string, changes: TreeChange[] = []): Promise<void> {
  const { record, save, trees } = worktree;
  const start = { from: base, to: await trees.withChanges(await startOn(worktree, base), changes) };
  if (start.from === record.start?.from && start.to === record.start.to) return;
  await trees.keep(start);
  if (record.start ?? start.from !== start.to) save({ start: start.from === start.to ? undefined : start });
}

/** From now on these files hold nothing of the start. */
export async function dropFromStart({ record: { start }, save, trees }: OpenWorktree, files: string[]): Promise<void> {
  if (!start || files.length === 0) return;
  const rest = { from: start.from, to: await trees.take(start.to, start.from, files) };
  await trees.keep(rest);
  save({ start: rest });
}

// Reviewing a worktree's work, and bringing it to where it belongs.
import type { ApplyOutcome } from '../../protocol/worktrees';
import type { WriteChoices } from '../../runtime/changes/model';
import { noteFiles, restoreFiles } from '../../runtime/threads/restores';
import { nameSome } from '../../runtime/text';
import { commitThread } from '../../runtime/landing/folderCommit';
import { planApply } from '../../runtime/landing/apply';
import { commitWork, publish, settledWork } from '../../runtime/landing/branch';
import { abortOperation, update } from '../../runtime/landing/update';
import { writeIntoFolder } from '../../runtime/landing/intoFolder';
import { land } from '../../runtime/landing/land';
import { onlyInFolder } from '../../runtime/checkouts/worktrees/loss';
import { baseBranchOf, baseName } from '../../runtime/checkouts/worktrees/base';
import type { OpenWorktree } from '../../runtime/checkouts/worktrees/work';
import { Refusal } from '../../runtime/errors';
import type { Runtime } from '../../runtime/runtime';
import { choicesFrom, wireOutcome } from './changes';
import type { Handlers } from './handler';
import { MAX_NAMED, readWorktree, recordOf, wirePaths } from './worktreeAccess';
import { pathInCheckout } from '../../runtime/checkouts/model';

/** No turn may run in the worktree meanwhile, and its threads hear of the change. */
async function change<T>(
  runtime: Runtime,
  threadId: string,
  doing: string,
  action: (worktree: OpenWorktree) => Promise<T>,
): Promise<T> {
  const record = await recordOf(runtime, threadId);
  return runtime.threads
    .whileWorktreeIdle(record, doing, () => readWorktree(runtime, threadId, action))
    .finally(() => runtime.threads.announceWorktree(record));
}

/** A commit or a merge takes the files on disk, and would leave this text behind. */
function requireSaved(runtime: Runtime, { record }: OpenWorktree, unsaved?: string[] | null): void {
  const [file] = runtime.checkouts.unsavedWithin(record.path, unsaved ?? []);
  if (file) throw new Refusal('invalid', `${file} has unsaved changes in an editor. Save or revert it first.`);
}

async function apply(
  runtime: Runtime,
  threadId: string,
  worktree: OpenWorktree,
  choices: WriteChoices,
): Promise<ApplyOutcome> {
  const { record, folder } = worktree;
  const nothing = { obstacles: [], written: 0, left: [] };
  const branch = await folder.git.text(['branch', '--show-current']);
  if (!choices.force && (baseBranchOf(record) ?? branch) !== branch) return { ...nothing, otherBranch: branch };
  const { conflicts, uncommitted, writes, left, applied } = await planApply(worktree, await settledWork(worktree));
  const clashes = wirePaths(record, conflicts).map(path => ({ path, reason: 'clash' as const }));
  if (clashes.length > 0) return { ...nothing, obstacles: clashes, uncommitted: wirePaths(record, uncommitted) };
  const [store, tracker] = await Promise.all([runtime.checkouts.store(), runtime.checkouts.folder.changes()]);
  const outcome = await writeIntoFolder(store, tracker, threadId, folder.prefix, writes, choices);
  if (outcome.obstacles.length > 0) return wireOutcome(outcome);
  worktree.save({ applied });
  runtime.threads.use(threadId, thread => noteFiles(thread, 'merge', outcome.written));
  const named = left.slice(0, MAX_NAMED);
  return {
    ...wireOutcome(outcome),
    left: named.map(({ path }) => pathInCheckout(record, path)),
    leftReasons: named.map(({ reason }) => reason),
  };
}

/** Work is taken out of the folder only while the worktree has it. */
async function requireOtherCopy(
  runtime: Runtime,
  threadId: string,
  { keep }: { keep?: string[] | null },
): Promise<void> {
  const dropped = await readWorktree(runtime, threadId, async worktree =>
    (await onlyInFolder(worktree)).filter(file => !keep?.includes(pathInCheckout(worktree.record, file))),
  ).catch((error: unknown) => {
    throw error instanceof Refusal ? new Refusal('invalid', `${error.message} Its work stays in the folder.`) : error;
  });
  if (dropped.length > 0)
    throw new Refusal(
      'invalid',
      `Nothing was taken out, because the folder has the only copy of what was applied to ${nameSome(dropped)}. Apply again to bring the worktree's present version.`,
    );
}

export const landingHandlers: Handlers = {
  'worktree/merge': ({ threadId, ...choices }, { runtime }) =>
    change(runtime, threadId, 'applying its work', worktree =>
      apply(runtime, threadId, worktree, choicesFrom(choices, runtime)),
    ),

  'worktree/merge/undo': async ({ threadId, ...choices }, { runtime, operate }) => {
    const tracker = await runtime.checkouts.folder.changes();
    const { worktree } = runtime.threads.use(threadId, ({ header }) => header);
    if (worktree) await requireOtherCopy(runtime, threadId, choices);
    const outcome = await operate(threadId, thread =>
      restoreFiles(thread, 'undo', () => tracker.undoApply(threadId, choicesFrom(choices, runtime))),
    );
    if (worktree) runtime.threads.announceWorktree(worktree);
    return wireOutcome(outcome);
  },

  'worktree/update': ({ threadId, message, unsaved }, { runtime }) =>
    change(runtime, threadId, 'updating its worktree', async worktree => {
      requireSaved(runtime, worktree, unsaved);
      const { conflicts, wasBehind, replaced } = await update(worktree, message);
      const { record } = worktree;
      return {
        base: baseName(record),
        wasBehind,
        conflicts: wirePaths(record, conflicts),
        replaced: wirePaths(record, replaced),
      };
    }),

  'worktree/abort': ({ threadId }, { runtime }) =>
    change(runtime, threadId, 'aborting', worktree => abortOperation(worktree).then(() => ({}))),

  'worktree/land': ({ threadId, message, unsaved }, { runtime }) =>
    change(runtime, threadId, 'merging its branch', async worktree => {
      requireSaved(runtime, worktree, unsaved);
      const { isUnsaved } = choicesFrom({ unsaved }, runtime);
      const outcome = await (await runtime.worktrees()).landing(() => land(worktree, message, isUnsaved));
      const named = (list: 'conflicts' | 'uncommitted' | 'unsaved'): string[] =>
        wirePaths(worktree.record, outcome[list]);
      return {
        base: baseName(worktree.record),
        commit: outcome.commit,
        conflicts: named('conflicts'),
        uncommitted: named('uncommitted'),
        unsaved: named('unsaved'),
      };
    }),

  'worktree/publish': ({ threadId, message, unsaved }, { runtime }) =>
    change(runtime, threadId, 'publishing its branch', worktree => {
      requireSaved(runtime, worktree, unsaved);
      return publish(worktree, message);
    }),

  'thread/commit': async ({ threadId, message, ...choices }, { runtime, operate }) => {
    if (runtime.threads.use(threadId, ({ header }) => header.worktree))
      return change(runtime, threadId, 'committing', async worktree => {
        requireSaved(runtime, worktree, choices.unsaved);
        const commit = await commitWork(worktree, message);
        const written = commit ? (await worktree.trees.changedPaths(`${commit}^`, commit)).length : 0;
        return { obstacles: [], written, left: [], commit };
      });
    const store = await runtime.checkouts.store();
    const outcome = await operate(threadId, thread =>
      thread.whileIdle('committing', () =>
        commitThread(store, thread.checkout, threadId, message, choicesFrom(choices, runtime)),
      ),
    );
    return { ...wireOutcome(outcome), commit: outcome.commit };
  },
};

import type { ChangedFile, ChangeSet, FileSide, WriteOutcome } from '../../protocol/changes';
import type { MarkedChange } from '../../runtime/changes/timeline/listing';
import { contentOf, modeOf, MODES, type Outcome, type Version, type WriteChoices } from '../../runtime/changes/model';
import { restoreFiles } from '../../runtime/changes/threadChanges';
import type { Checkout } from '../../runtime/checkouts/checkout';
import type { Runtime } from '../../runtime/runtime';
import type { Handlers } from './handler';

/** These keep every reply well below what a connection may have unsent. */
const MAX_FILES = 3000;
const MAX_LISTED_PER_TURN = 300;
const MAX_NAMED = 200;
const CONTENT_PAGE_BYTES = 1024 * 1024;

function wireSide(version: Version): FileSide | undefined {
  if (!version) return undefined;
  const mode = modeOf(version);
  return {
    contentId: contentOf(version),
    type: mode === MODES.link ? 'link' : mode === MODES.executable ? 'executable' : 'file',
  };
}

function kindOf({ oldPath, before, after }: MarkedChange): ChangedFile['kind'] {
  if (!before || !after) return before ? 'delete' : 'add';
  if (oldPath !== undefined) return 'rename';
  return contentOf(before) === contentOf(after) ? 'mode' : 'update';
}

const wireChangeSet = (changes: MarkedChange[], maxFiles = MAX_FILES): ChangeSet => ({
  files: changes
    .slice(0, maxFiles)
    .map(change => ({
      ...change,
      kind: kindOf(change),
      before: wireSide(change.before),
      after: wireSide(change.after),
    })),
  fileCount: changes.length,
  additions: changes.reduce((sum, change) => sum + change.additions, 0),
  deletions: changes.reduce((sum, change) => sum + change.deletions, 0),
});

export const wireOutcome = ({ obstacles, written, left }: Outcome): WriteOutcome => ({
  obstacles: obstacles.slice(0, MAX_FILES),
  written: written.length,
  left: left.slice(0, MAX_NAMED),
});

export function choicesFrom(
  { force, keep, unsaved }: { force?: boolean | null; keep?: string[] | null; unsaved?: string[] | null },
  runtime: Runtime,
): WriteChoices {
  return {
    force: force ?? undefined,
    keep: keep ?? undefined,
    isUnsaved: runtime.checkouts.unsavedTest(unsaved ?? []),
  };
}

/** Refuses a thread or turn that does not exist. */
function checkoutOf(runtime: Runtime, threadId: string, turnId?: string | null): Checkout {
  return runtime.use(threadId, thread => {
    if (turnId) thread.turnIdsFrom(turnId);
    return thread.checkout;
  });
}

export const changeHandlers: Handlers = {
  'changes/list': async ({ threadId }, { runtime }) => {
    const { turns, redo } = await (await checkoutOf(runtime, threadId).changes()).list(threadId);
    // The latest turns come first in the share of files.
    let room = MAX_FILES;
    const listed = turns.toReversed().map(({ turnId, state, failure, unrecorded, changes }) => {
      const set = wireChangeSet(changes, Math.min(room, MAX_LISTED_PER_TURN));
      room -= set.files.length;
      return { turnId, state, failure, unrecorded: unrecorded.slice(0, MAX_NAMED), ...set };
    });
    return { turns: listed.reverse(), redo: redo && { action: redo.action, turnIds: redo.turnIds } };
  },

  'changes/read': async ({ threadId, turnId }, { runtime }) => {
    const checkout = checkoutOf(runtime, threadId, turnId);
    return {
      root: checkout.root,
      ...wireChangeSet(await (await checkout.changes()).read(threadId, turnId ?? undefined)),
    };
  },

  'changes/patch': async ({ threadId, turnId }, { runtime }) => {
    const patch = await (await checkoutOf(runtime, threadId, turnId).changes()).patch(threadId, turnId ?? undefined);
    return { ...patch, unrecorded: patch.unrecorded.slice(0, MAX_NAMED) };
  },

  'changes/content': async ({ contentId, offset }, { runtime }) => {
    const bytes = await (await runtime.checkouts.store()).content(contentId);
    const start = offset ?? 0;
    return { base64: bytes.subarray(start, start + CONTENT_PAGE_BYTES).toString('base64'), size: bytes.length };
  },

  'changes/undo': ({ threadId, turnId, andLater, ...choices }, { runtime, operate }) =>
    operate(threadId, async thread => {
      const turnIds = turnId ? thread.turnIdsFrom(turnId, !!andLater) : undefined;
      const outcome = await restoreFiles(thread, 'undo', tracker =>
        tracker.undo(threadId, turnIds, choicesFrom(choices, runtime)),
      );
      const input = turnId && andLater ? thread.inputOf(turnId) : undefined;
      return { ...wireOutcome(outcome), turnIds: outcome.turnIds, input };
    }),

  'changes/redo': ({ threadId, ...choices }, { runtime, operate }) =>
    operate(threadId, async thread => {
      return wireOutcome(
        await restoreFiles(thread, 'redo', tracker => tracker.redo(threadId, choicesFrom(choices, runtime))),
      );
    }),

  'changes/revert': ({ threadId, turnId, path, hunk, ...choices }, { runtime, operate }) =>
    operate(threadId, async thread => {
      const target = { turnId: turnId ?? undefined, path, hunk: hunk ?? undefined };
      return wireOutcome(
        await restoreFiles(thread, 'revert', tracker =>
          tracker.revert(threadId, target, choicesFrom(choices, runtime)),
        ),
      );
    }),

  'changes/stage': async ({ threadId, ...choices }, { runtime }) => {
    return wireOutcome(
      await (await checkoutOf(runtime, threadId).changes()).stage(threadId, choicesFrom(choices, runtime)),
    );
  },
};

import type { ChangedFile, ChangeSet, FileSide, LeftOut, UndoOutcome, WriteOutcome } from '../../protocol/changes';
import type { ParamsOf } from '../../protocol/clientRequests';
import type { ChangeTracker, TurnChoice } from '../../runtime/changes/changeTracker';
import type { Outcome } from '../../runtime/changes/model';
import { hunksOf } from '../../runtime/changes/restore/hunks';
import { ignoredWork } from '../../runtime/checkouts/worktrees/notWork';
import { baseName } from '../../runtime/checkouts/worktrees/record';
import { changesAgainstBase, patchAgainstBase } from '../../runtime/checkouts/worktrees/review';
import { Blobs } from '../../runtime/git/blobs';
import { contentOf, modeOf, MODES, type Version } from '../../runtime/git/diff';
import { restore, type WriteRequest } from '../../runtime/threads/restores';
import type { ListedChange } from '../../runtime/changes/timeline/listing';
import type { Runtime } from '../../runtime/runtime';
import type { Thread } from '../../runtime/threads/thread';
import type { Feed } from '../feed';
import type { Handlers } from './handler';
import { firstNames, readWorktree, wireNotWork } from './worktreeAccess';

/** These keep every reply well below what a connection may have unsent. */
const MAX_FILES = 3000;
const MAX_LISTED_PER_TURN = 300;
const CONTENT_PAGE_BYTES = 1024 * 1024;

function wireSide(version: Version): FileSide | undefined {
  if (!version) return undefined;
  const mode = modeOf(version);
  return {
    contentId: contentOf(version),
    type: mode === MODES.link ? 'link' : mode === MODES.executable ? 'executable' : 'file',
  };
}

function kindOf({ oldPath, before, after }: ListedChange): ChangedFile['kind'] {
  if (!before || !after) return before ? 'delete' : 'add';
  if (oldPath !== undefined) return 'rename';
  return contentOf(before) === contentOf(after) ? 'mode' : 'update';
}

function wireFile(change: ListedChange): ChangedFile {
  const { path, oldPath, binary, additions, deletions, shared, ignored, reason } = change;
  const sides = { before: wireSide(change.before), after: wireSide(change.after) };
  return { path, oldPath, kind: kindOf(change), ...sides, binary, additions, deletions, shared, ignored, reason };
}

const wireChangeSet = (changes: ListedChange[], maxFiles = MAX_FILES, offset = 0): ChangeSet => ({
  files: changes.slice(offset, offset + maxFiles).map(wireFile),
  fileCount: changes.length,
  additions: changes.reduce((sum, change) => sum + change.additions, 0),
  deletions: changes.reduce((sum, change) => sum + change.deletions, 0),
});

const wireLeftOut = ({ meanwhile, withheld }: Pick<Outcome, 'meanwhile' | 'withheld'>): LeftOut => ({
  meanwhile: meanwhile?.length ? meanwhile.slice(0, MAX_FILES) : undefined,
  withheld: withheld?.length ? firstNames(withheld) : undefined,
});

export const wireOutcome = (outcome: Outcome): WriteOutcome => ({
  obstacles: outcome.obstacles.slice(0, MAX_FILES),
  written: outcome.written.length,
  left: firstNames(outcome.left),
  ...wireLeftOut(outcome),
  unchanged: outcome.unchanged?.length ? firstNames(outcome.unchanged) : undefined,
  copiesIn: outcome.copiesIn,
  git: outcome.git,
});

function wireUndo(outcome: Outcome & { turnIds: string[] }): UndoOutcome {
  const deleted = new Set(outcome.deleted);
  return {
    ...wireOutcome(outcome),
    turnIds: outcome.turnIds,
    restored: outcome.written.filter(file => !deleted.has(file)).slice(0, MAX_FILES),
    deleted: [...deleted].slice(0, MAX_FILES),
  };
}

export const writeRequest = (params: ParamsOf<'changes/stage'>, feed: Feed): WriteRequest => ({
  ...feed.jobRequest(params.threadId, params.operationId),
  force: !!params.force,
  keep: params.keep ?? undefined,
  all: !!params.all,
  unsaved: params.unsaved ?? [],
});

/** Refuses a turn that does not exist. */
const choiceOf = (thread: Thread, turnId?: string | null, andLater?: boolean | null): TurnChoice =>
  turnId ? { named: thread.turnIdsFrom(turnId, !!andLater) } : { latestOf: thread.endedTurnIds };

function withTracker<T>(
  runtime: Runtime,
  { threadId, turnId }: { threadId: string; turnId?: string | null },
  action: (tracker: ChangeTracker, choice: TurnChoice, root: string) => Promise<T> | T,
): Promise<T> {
  const [checkout, choice] = runtime.threads.use(
    threadId,
    thread => [thread.checkout, choiceOf(thread, turnId)] as const,
  );
  return checkout.changes().then(tracker => action(tracker, choice, checkout.root));
}

/** The recorded content, or that of a thread's worktree. */
const blobsOf = async (runtime: Runtime, threadId?: string | null): Promise<Blobs> =>
  threadId
    ? readWorktree(runtime, threadId, ({ trees }) => Promise.resolve(new Blobs(trees.git)))
    : (await runtime.checkouts.store()).blobs();

export const changeHandlers: Handlers = {
  'changes/list': async (params, { runtime }) => {
    const { turns, redo } = await withTracker(runtime, params, tracker => tracker.list(params.threadId));
    // The latest turns come first in the share of files.
    let room = MAX_FILES;
    const share = (changes: ListedChange[]): ChangeSet => {
      const set = wireChangeSet(changes, Math.min(room, MAX_LISTED_PER_TURN));
      room -= set.files.length;
      return set;
    };
    const listed = turns
      .toReversed()
      .map(({ turnId, state, failure, unrecorded, changes, meanwhile }) => ({
        turnId,
        state,
        failure,
        unrecorded: firstNames(unrecorded),
        ...share(changes),
        meanwhile: meanwhile.length > 0 ? share(meanwhile) : undefined,
      }));
    const turnIds = [...new Set(redo?.replaced.map(({ turnId }) => turnId))].reverse();
    return { turns: listed.reverse(), redo: redo && { action: redo.action === 'revert' ? 'revert' : 'undo', turnIds } };
  },

  'changes/read': async ({ threadId, turnId, meanwhile, againstBase, offset }, { runtime }) => {
    const page = (changes: ListedChange[]): ChangeSet => wireChangeSet(changes, MAX_FILES, offset ?? 0);
    if (againstBase)
      return readWorktree(runtime, threadId, async worktree => {
        const { changes, leftOut } = await changesAgainstBase(worktree);
        const { record } = worktree;
        return { ...page(changes), notWork: wireNotWork(leftOut), root: record.checkout, base: baseName(record) };
      });
    return withTracker(runtime, { threadId, turnId }, async (tracker, _, root) => ({
      ...page(await tracker.read(threadId, turnId ?? undefined, !!meanwhile)),
      root,
    }));
  },

  'changes/patch': async ({ threadId, turnId, wholeThread, againstBase }, { runtime }) => {
    if (againstBase) {
      const { patch, leftOut, withheld } = await readWorktree(runtime, threadId, async worktree => ({
        ...(await patchAgainstBase(worktree)),
        withheld: firstNames(ignoredWork(worktree, threadId)),
      }));
      const outside = await withTracker(runtime, { threadId }, tracker => tracker.editedOutside(threadId));
      const contentId = (await runtime.checkouts.store()).offer(patch);
      return { turnId: '', contentId, unrecorded: firstNames(outside), withheld, notWork: wireNotWork(leftOut) };
    }
    const patch = await withTracker(runtime, { threadId, turnId }, (tracker, choice) =>
      tracker.patch(threadId, wholeThread ? undefined : choice),
    );
    return {
      ...wireLeftOut(patch),
      turnId: turnId ?? patch.turnId ?? '',
      contentId: patch.contentId,
      unrecorded: firstNames(patch.unrecorded),
    };
  },

  'changes/content': async ({ contentId, offset, threadId }, { runtime }) => {
    const bytes = await (await runtime.checkouts.store()).content(contentId, await blobsOf(runtime, threadId));
    const start = offset ?? 0;
    return { base64: bytes.subarray(start, start + CONTENT_PAGE_BYTES).toString('base64'), size: bytes.length };
  },

  'changes/contents': async ({ contentIds, threadId }, { runtime }) => {
    const contents = await (await blobsOf(runtime, threadId)).readWithin(contentIds, CONTENT_PAGE_BYTES);
    return { contents: contents.map(bytes => bytes && bytes.toString('base64')) };
  },

  'changes/hunks': async ({ before, after, threadId }, { runtime }) => {
    const blobs = (await blobsOf(runtime, threadId)).expect([before, after]);
    return { hunks: hunksOf(await blobs.read(before), await blobs.read(after))?.slice(0, MAX_FILES) ?? [] };
  },

  'changes/include': ({ threadId, turnId, paths, included }, { runtime }) =>
    withTracker(runtime, { threadId, turnId }, async tracker => {
      await tracker.include(threadId, turnId, paths ?? undefined, included);
      return {};
    }),

  'changes/undo': async (params, { runtime, feed }) => {
    const { threadId, turnId, andLater } = params;
    const outcome = await restore(runtime, 'undo', writeRequest(params, feed), async (tracker, choices, thread) => ({
      ...(await tracker.undo(threadId, choiceOf(thread, turnId, andLater), choices)),
      input: turnId && andLater ? thread.inputOf(turnId) : undefined,
    }));
    return { ...wireUndo(outcome), input: outcome.input };
  },

  'changes/previewUndo': async ({ threadId, turnId, andLater, force, keep, all, unsaved }, { runtime }) => {
    const isUnsaved = runtime.checkouts.unsavedTest(unsaved ?? []);
    const choices = { force: !!force, keep: keep ?? undefined, all: !!all, isUnsaved, isDryRun: true };
    return runtime.threads.use(threadId, async thread => {
      thread.runner.requireIdle();
      const tracker = await thread.checkout.changes();
      return wireUndo(await tracker.undo(threadId, choiceOf(thread, turnId, andLater), choices));
    });
  },

  'changes/undoInGit': async (params, { runtime, feed }) => {
    const outcome = await restore(runtime, 'undoInGit', writeRequest(params, feed), (tracker, choices) =>
      tracker.undoInGit(params.threadId, choices),
    );
    return { ...wireOutcome(outcome), commits: outcome.commits, formerHead: outcome.formerHead };
  },

  'changes/redo': (params, { runtime, feed }) =>
    restore(runtime, 'redo', writeRequest(params, feed), (tracker, choices) =>
      tracker.redo(params.threadId, choices),
    ).then(wireOutcome),

  'changes/revert': (params, { runtime, feed }) => {
    const { threadId, turnId, path, hunk, meanwhile } = params;
    const target = { turnId: turnId ?? undefined, path, hunk: hunk ?? undefined, meanwhile: !!meanwhile };
    return restore(runtime, 'revert', writeRequest(params, feed), (tracker, choices) =>
      tracker.revert(threadId, target, choices),
    ).then(wireOutcome);
  },

  'changes/stage': (params, { runtime, feed }) =>
    restore(runtime, 'stage', writeRequest(params, feed), (tracker, choices) =>
      tracker.stage(params.threadId, choices),
    ).then(wireOutcome),

  'changes/saved': ({ path }, { runtime }) => {
    runtime.checkouts.noteSaved(path);
    return {};
  },
};

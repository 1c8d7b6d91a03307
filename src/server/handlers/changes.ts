import type { ChangedFile, ChangeSet, FileSide, LeftOut, WriteOutcome } from '../../protocol/changes';
import type { ParamsOf } from '../../protocol/clientRequests';
import type { ChangeTracker, TurnChoice } from '../../runtime/changes/changeTracker';
import { contentOf, modeOf, MODES, type Outcome, type Version, type WriteChoices } from '../../runtime/changes/model';
import { restoreFiles } from '../../runtime/threads/restores';
import type { ListedChange } from '../../runtime/changes/timeline/listing';
import type { Runtime } from '../../runtime/runtime';
import type { Thread } from '../../runtime/threads/thread';
import type { Feed } from '../feed';
import type { Handlers } from './handler';

/** These keep every reply well below what a connection may have unsent. */
const MAX_FILES = 3000;
const MAX_LISTED_PER_TURN = 300;
const MAX_NAMED = 200;
const CONTENT_PAGE_BYTES = 1024 * 1024;
const PROGRESS_EVERY_MS = 250;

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

const some = <T>(all: T[] | undefined, limit = MAX_NAMED): T[] | undefined =>
  all?.length ? all.slice(0, limit) : undefined;

const wireLeftOut = ({ meanwhile, withheld }: Pick<Outcome, keyof LeftOut>): LeftOut => ({
  meanwhile: some(meanwhile, MAX_FILES),
  withheld: some(withheld),
});

export const wireOutcome = (outcome: Outcome): WriteOutcome => ({
  obstacles: outcome.obstacles.slice(0, MAX_FILES),
  written: outcome.written.length,
  left: outcome.left.slice(0, MAX_NAMED),
  ...wireLeftOut(outcome),
  unchanged: some(outcome.unchanged),
  copiesIn: outcome.copiesIn,
  git: outcome.git,
});

export function choicesFrom(
  { force, keep, unsaved, all, operationId }: Omit<ParamsOf<'changes/stage'>, 'threadId'>,
  runtime: Runtime,
  feed?: Feed,
): WriteChoices & { all: boolean } {
  let reportedAt = Date.now();
  const onProgress = (done: number, total: number): void => {
    if (!operationId || Date.now() - reportedAt < PROGRESS_EVERY_MS) return;
    reportedAt = Date.now();
    feed?.notify({ method: 'changes/writing', params: { operationId, done, total } });
  };
  const isUnsaved = runtime.checkouts.unsavedTest(unsaved ?? []);
  return { force: !!force, keep: keep ?? undefined, all: !!all, isUnsaved, onProgress };
}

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
        ...{ turnId, state, failure, unrecorded: unrecorded.slice(0, MAX_NAMED) },
        ...share(changes),
        meanwhile: meanwhile.length > 0 ? share(meanwhile) : undefined,
      }));
    const turnIds = [...new Set(redo?.replaced.map(({ turnId }) => turnId))].reverse();
    return { turns: listed.reverse(), redo: redo && { action: redo.action === 'revert' ? 'revert' : 'undo', turnIds } };
  },

  'changes/read': ({ threadId, turnId, meanwhile, offset }, { runtime }) =>
    withTracker(runtime, { threadId, turnId }, async (tracker, _, root) => ({
      root,
      ...wireChangeSet(await tracker.read(threadId, turnId ?? undefined, !!meanwhile), MAX_FILES, offset ?? 0),
    })),

  'changes/patch': (params, { runtime }) =>
    withTracker(runtime, params, async (tracker, choice) => {
      const {
        turnId = '',
        contentId,
        unrecorded,
        ...rest
      } = await tracker.patch(params.threadId, params.wholeThread ? undefined : choice);
      return {
        turnId: params.turnId ?? turnId,
        contentId,
        unrecorded: unrecorded.slice(0, MAX_NAMED),
        ...wireLeftOut(rest),
      };
    }),

  'changes/content': async ({ contentId, offset }, { runtime }) => {
    const bytes = await (await runtime.checkouts.store()).content(contentId);
    const start = offset ?? 0;
    return { base64: bytes.subarray(start, start + CONTENT_PAGE_BYTES).toString('base64'), size: bytes.length };
  },

  'changes/contents': async ({ contentIds }, { runtime }) => {
    const contents = await (await runtime.checkouts.store()).contents(contentIds, CONTENT_PAGE_BYTES);
    return { contents: contents.map(bytes => bytes && bytes.toString('base64')) };
  },

  'changes/hunks': async ({ before, after }, { runtime }) => ({
    hunks: (await (await runtime.checkouts.store()).hunks(before, after)).slice(0, MAX_FILES),
  }),

  'changes/include': ({ threadId, turnId, paths, included }, { runtime }) =>
    withTracker(runtime, { threadId, turnId }, async tracker => {
      await tracker.include(threadId, turnId, paths ?? undefined, included);
      return {};
    }),

  'changes/undo': ({ threadId, turnId, andLater, ...choices }, { runtime, feed, operate }) =>
    operate(threadId, async thread => {
      const choice = choiceOf(thread, turnId, andLater);
      const outcome = await restoreFiles(thread, 'undo', tracker =>
        tracker.undo(threadId, choice, choicesFrom(choices, runtime, feed)),
      );
      const input = turnId && andLater ? thread.inputOf(turnId) : undefined;
      return { ...wireOutcome(outcome), turnIds: outcome.turnIds, input };
    }),

  'changes/undoInGit': ({ threadId, ...choices }, { runtime, feed, operate }) =>
    operate(threadId, thread =>
      thread.whileIdle('changing its commits', async () => {
        const outcome = await (
          await thread.checkout.changes()
        ).undoInGit(threadId, choicesFrom(choices, runtime, feed));
        return { ...wireOutcome(outcome), commits: outcome.commits, formerHead: outcome.formerHead };
      }),
    ),

  'changes/redo': ({ threadId, ...choices }, { runtime, feed, operate }) =>
    operate(threadId, async thread =>
      wireOutcome(
        await restoreFiles(thread, 'redo', tracker => tracker.redo(threadId, choicesFrom(choices, runtime, feed))),
      ),
    ),

  'changes/revert': ({ threadId, turnId, path, hunk, meanwhile, ...choices }, { runtime, feed, operate }) =>
    operate(threadId, async thread => {
      const target = { turnId: turnId ?? undefined, path, hunk: hunk ?? undefined, meanwhile: !!meanwhile };
      return wireOutcome(
        await restoreFiles(thread, 'revert', tracker =>
          tracker.revert(threadId, target, choicesFrom(choices, runtime, feed)),
        ),
      );
    }),

  'changes/stage': async ({ threadId, ...choices }, { runtime, feed }) =>
    wireOutcome(
      await withTracker(runtime, { threadId }, tracker => tracker.stage(threadId, choicesFrom(choices, runtime, feed))),
    ),

  'changes/cancel': (params, { runtime }) =>
    withTracker(runtime, params, tracker => {
      tracker.cancel(params.threadId);
      return {};
    }),

  'changes/saved': ({ path }, { runtime }) => {
    runtime.checkouts.noteSaved(path);
    return {};
  },
};

import type { ParamsOf, ResultOf } from '../../protocol/clientRequests';
import { hasUnmergedWork, type WorktreeStatus } from '../../protocol/worktrees';
import { restoreFiles } from '../../runtime/changes/threadChanges';
import type { Worktree } from '../../runtime/checkouts/model';
import { Refusal } from '../../runtime/errors';
import type { ThreadSummary } from '../../runtime/model';
import type { Runtime } from '../../runtime/runtime';
import type { Thread } from '../../runtime/threads/thread';
import { wireError } from '../errors';
import { wireWorktree } from '../toWire';
import { choicesFrom, wireOutcome } from './changes';
import type { Caller, Handlers } from './handler';
import { forkThread, prepareStart } from './threads';

const MAX_NAMED = 200;

const threadsIn = (runtime: Runtime, { id }: Worktree): ThreadSummary[] =>
  runtime.list().flatMap(({ summary }) => (summary.worktree?.id === id ? summary : []));

function worktreeOf({ header }: Thread): Worktree {
  if (!header.worktree) throw new Refusal('invalid', 'This thread works in the folder itself, not in a worktree.');
  return header.worktree;
}

async function statusOf(runtime: Runtime, worktree: Worktree, threadId?: string): Promise<WorktreeStatus> {
  const { exists, head, isDirty, aheadCount, unmergedFiles } = await (await runtime.worktrees()).stateOf(worktree);
  return {
    threadId: threadId ?? null,
    worktree: { ...wireWorktree(worktree, runtime.workspace, threadId ?? ''), ...(head && { head }) },
    path: worktree.path,
    branchName: worktree.branchName,
    head,
    exists,
    isGitWorktree: exists,
    hasUncommittedChanges: isDirty,
    hasCommitsAheadOfBase: aheadCount > 0,
    aheadCount,
    unmergedFiles: unmergedFiles?.slice(0, MAX_NAMED),
  };
}

function createWith(
  { runtime }: Caller,
  { branchName, baseRef, path, copyDirtyChanges }: Omit<ParamsOf<'worktree/createAndStart'>, 'identity'>,
  makeThread: (worktree: Worktree) => ResultOf<'thread/start'>,
): Promise<ResultOf<'worktree/createAndStart'>> {
  const choices = {
    branchName: branchName ?? undefined,
    baseRef: baseRef ?? undefined,
    path: path ?? undefined,
    copyDirtyChanges: copyDirtyChanges ?? undefined,
  };
  return runtime.worktrees().then(worktrees =>
    worktrees.create(choices, worktree => {
      const { thread } = makeThread(worktree);
      return { thread, worktree: wireWorktree(worktree, runtime.workspace, thread.id) };
    }),
  );
}

export const worktreeHandlers: Handlers = {
  'worktree/createAndStart': async (params, caller) => createWith(caller, params, await prepareStart(params, caller)),

  'worktree/createAndFork': ({ sourceThreadId: threadId, ...params }, caller) => {
    if (caller.runtime.use(threadId, thread => thread.header.worktree))
      throw new Refusal('unsupported', 'That thread works in a worktree already. Merge it, and fork from the folder.');
    return createWith(caller, params, worktree => {
      caller.replyFirst();
      return forkThread({ ...params, threadId }, caller, worktree);
    });
  },

  'worktree/list': async (_, { runtime }) => {
    const all = (await runtime.worktrees()).list();
    return { data: await Promise.all(all.map(one => statusOf(runtime, one, threadsIn(runtime, one)[0]?.id))) };
  },

  'worktree/status': async ({ threadId }, { runtime }) => ({
    status: await statusOf(runtime, runtime.use(threadId, worktreeOf), threadId),
  }),

  'worktree/remove': async ({ path, discardChanges }, { runtime }) => {
    const worktrees = await runtime.worktrees();
    const worktree = worktrees.at(path);
    if (!discardChanges && hasUnmergedWork(await statusOf(runtime, worktree)))
      throw new Refusal('invalid', 'The worktree holds work that is not merged.');
    if (threadsIn(runtime, worktree).some(thread => !thread.archived))
      throw wireError('WorktreeInUse', 'A thread works in this worktree. Archive it first.');
    await worktrees.remove(worktree);
    return {};
  },

  'worktree/merge': ({ threadId, unsaved }, { runtime, operate }) =>
    operate(threadId, async thread =>
      wireOutcome(
        await restoreFiles(thread, 'merge', async () =>
          (await runtime.worktrees()).merge(threadId, worktreeOf(thread), choicesFrom({ unsaved }, runtime)),
        ),
      ),
    ),

  'thread/worktree/handoff': () => {
    throw new Refusal('unsupported', 'This runtime does not move threads between checkouts. Fork or merge instead.');
  },
};

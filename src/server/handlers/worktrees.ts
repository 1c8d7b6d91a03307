// Making, setting up, listing and removing worktrees.
import type { ParamsOf, ResultOf } from '../../protocol/clientRequests';
import { hasUnmergedWork } from '../../protocol/worktrees';
import type { Worktree } from '../../runtime/checkouts/model';
import { Refusal } from '../../runtime/errors';
import { wireError } from '../errors';
import { wireWorktree } from '../toWire';
import type { Caller, Handlers } from './handler';
import { forkThread, prepareStart } from './threads';
import { recordOf, statusOf } from './worktreeAccess';

async function createWith(
  { runtime, feed }: Caller,
  params: Omit<ParamsOf<'worktree/createAndStart'>, 'identity'>,
  makeThread: (worktree: Worktree) => ResultOf<'thread/start'>,
): Promise<ResultOf<'worktree/createAndStart'>> {
  const choices = {
    task: params.task ?? params.displayName ?? undefined,
    branchName: params.branchName ?? undefined,
    baseRef: params.baseRef ?? undefined,
    path: params.path ?? undefined,
    copyDirtyChanges: params.copyDirtyChanges ?? undefined,
  };
  const worktrees = await runtime.worktrees();
  return worktrees.create(choices, feed.jobRequest(undefined, params.operationId), (worktree, notices) => {
    const { thread } = makeThread(worktree);
    return {
      thread,
      worktree: wireWorktree(worktree, runtime.workspace, thread.id),
      setup: worktrees.find(worktree)?.setup,
      notices,
    };
  });
}

async function discard(
  { path, discardChanges, unsaved, operationId }: ParamsOf<'worktree/discard'>,
  { runtime, feed }: Caller,
  withThreads: 'archive' | 'refuse',
): Promise<Record<string, never>> {
  const record = (await runtime.worktrees()).at(path);
  const threads = runtime.threads.inWorktree(record).filter(({ archived }) => !archived);
  const confirm = async (): Promise<void> => {
    if (!discardChanges && hasUnmergedWork(await statusOf(runtime, record, undefined, unsaved ?? [])))
      throw new Refusal('invalid', 'The worktree holds work that is not merged.');
    if (withThreads === 'refuse' && threads.length > 0)
      throw wireError('WorktreeInUse', 'A thread works in this worktree. Archive it first.');
  };
  await (await runtime.landings()).discard(record, feed.jobRequest(threads[0]?.id, operationId), confirm);
  return {};
}

export const worktreeHandlers: Handlers = {
  'worktree/createAndStart': async (params, caller) => createWith(caller, params, await prepareStart(params, caller)),

  'worktree/createAndFork': ({ sourceThreadId: threadId, ...params }, caller) => {
    if (caller.runtime.threads.use(threadId, thread => thread.header.worktree))
      throw new Refusal('unsupported', 'That thread works in a worktree already. Merge it, and fork from the folder.');
    return createWith(caller, params, worktree => {
      caller.replyFirst();
      return forkThread({ ...params, threadId }, caller, worktree);
    });
  },

  'worktree/options': async (_, { runtime }) => {
    const worktrees = await runtime.worktrees();
    return { ...(await worktrees.startOptions()), setupCommand: worktrees.setupCommand.command };
  },

  'worktree/setup/read': async (_, { runtime }) => ({ command: (await runtime.worktrees()).setupCommand.command }),

  'worktree/setup/update': async ({ command, answered }, { runtime }) => {
    (await runtime.worktrees()).setupCommand.set(command ?? undefined, { answered: answered ?? undefined });
    return {};
  },

  'worktree/runSetup': async ({ threadId }, { runtime }) => {
    const record = await recordOf(runtime, threadId);
    (await runtime.worktrees()).setups.retry(record);
    return { setup: record.setup };
  },

  'worktree/skipSetup': async ({ threadId }, { runtime }) => {
    await (await runtime.worktrees()).setups.skip(await recordOf(runtime, threadId));
    return {};
  },

  'worktree/list': async (_, { runtime }) => {
    const all = (await runtime.worktrees()).list();
    return { data: await Promise.all(all.map(one => statusOf(runtime, one, runtime.threads.inWorktree(one)[0]?.id))) };
  },

  'worktree/status': async ({ threadId, unsaved }, { runtime }) => {
    const { worktree } = runtime.threads.use(threadId, ({ header }) => header);
    return {
      status: await statusOf(runtime, worktree ?? (await recordOf(runtime, threadId)), threadId, unsaved ?? []),
    };
  },

  'worktree/remove': (params, caller) => discard(params, caller, 'refuse'),
  'worktree/discard': (params, caller) => discard(params, caller, 'archive'),

  'thread/worktree/handoff': () => {
    throw new Refusal('unsupported', 'This runtime does not move threads between checkouts. Fork or merge instead.');
  },
};

// Making, setting up, listing and removing worktrees.
import { randomUUID } from 'node:crypto';
import type { ParamsOf, ResultOf } from '../../protocol/clientRequests';
import { hasUnmergedWork } from '../../protocol/worktrees';
import type { Worktree } from '../../runtime/checkouts/model';
import type { WorktreeRecord } from '../../runtime/checkouts/worktrees/record';
import { Refusal } from '../../runtime/errors';
import type { Runtime } from '../../runtime/runtime';
import { wireError } from '../errors';
import { wireWorktree } from '../toWire';
import type { Caller, Handlers } from './handler';
import { landingHandlers } from './landing';
import { forkThread, prepareStart } from './threads';
import { recordOf, statusOf, worktreeOf } from './worktreeAccess';

async function createWith(
  { runtime }: Caller,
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
  return worktrees.create(choices, params.operationId ?? randomUUID(), (worktree, notices) => {
    const { thread } = makeThread(worktree);
    return {
      thread,
      worktree: wireWorktree(worktree, runtime.workspace, thread.id),
      setup: worktrees.find(worktree)?.setup,
      notices,
    };
  });
}

async function removable(
  runtime: Runtime,
  { path, discardChanges, unsaved }: ParamsOf<'worktree/remove'>,
): Promise<WorktreeRecord> {
  const worktrees = await runtime.worktrees();
  const record = worktrees.at(path);
  await worktrees.requireRemovable(record);
  if (!discardChanges && hasUnmergedWork(await statusOf(runtime, record, undefined, unsaved ?? [])))
    throw new Refusal('invalid', 'The worktree holds work that is not merged.');
  return record;
}

export const worktreeHandlers: Handlers = {
  ...landingHandlers,

  'worktree/createAndStart': async (params, caller) => createWith(caller, params, await prepareStart(params, caller)),

  'worktree/createAndFork': ({ sourceThreadId: threadId, ...params }, caller) => {
    if (caller.runtime.threads.use(threadId, thread => thread.header.worktree))
      throw new Refusal('unsupported', 'That thread works in a worktree already. Merge it, and fork from the folder.');
    return createWith(caller, params, worktree => {
      caller.replyFirst();
      return forkThread({ ...params, threadId }, caller, worktree);
    });
  },

  'worktree/cancelCreate': async ({ operationId }, { runtime }) => {
    (await runtime.worktrees()).cancelCreate(operationId);
    return {};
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

  'worktree/status': async ({ threadId, unsaved }, { runtime }) => ({
    status: await statusOf(runtime, worktreeOf(runtime, threadId), threadId, unsaved ?? []),
  }),

  'worktree/remove': async (params, { runtime }) => {
    const record = await removable(runtime, params);
    if (runtime.threads.inWorktree(record).some(thread => !thread.archived))
      throw wireError('WorktreeInUse', 'A thread works in this worktree. Archive it first.');
    await (await runtime.worktrees()).remove(record);
    return {};
  },

  'worktree/discard': async (params, { runtime }) => {
    const worktrees = await runtime.worktrees();
    const record = worktrees.at(params.path);
    await runtime.threads.whileWorktreeIdle(record, 'discarding its worktree', async () =>
      worktrees.remove(await removable(runtime, params)),
    );
    for (const { id, archived } of runtime.threads.inWorktree(record))
      if (!archived) await runtime.threads.operate(id, thread => thread.setArchived(true));
    return {};
  },

  'thread/worktree/handoff': () => {
    throw new Refusal('unsupported', 'This runtime does not move threads between checkouts. Fork or merge instead.');
  },
};

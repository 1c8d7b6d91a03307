// Bringing a thread's work to where it belongs.
import type { ParamsOf } from '../../protocol/clientRequests';
import type { LandResult } from '../../protocol/worktrees';
import { Refusal } from '../../runtime/errors';
import type { CommitRequest } from '../../runtime/landing/model';
import type { Feed } from '../feed';
import { wireOutcome, writeRequest } from './changes';
import type { Caller, Handlers } from './handler';
import { firstNames, wireNotWork } from './worktreeAccess';

const commitRequest = (params: ParamsOf<'thread/commit'>, feed: Feed): CommitRequest => ({
  ...writeRequest(params, feed),
  message: params.message ?? undefined,
  noVerify: !!params.noVerify,
});

async function land(params: ParamsOf<'worktree/landMany'>, { runtime, feed }: Caller): Promise<LandResult[]> {
  const threadIds = [...new Set(params.threadIds)];
  const request = commitRequest({ ...params, threadId: threadIds[0] ?? '' }, feed);
  const choices = { threadIds, squash: params.squash ?? undefined, noCheck: !!params.noCheck };
  const results = await (await runtime.landings()).merges.run({ ...request, ...choices });
  return results.map(({ leftOut, ...result }) => ({ ...result, notWork: wireNotWork(leftOut) }));
}

export const landingHandlers: Handlers = {
  'worktree/merge': async (params, { runtime, feed }) => {
    const outcome = await (await runtime.landings()).apply(writeRequest(params, feed));
    const leftBehind = outcome.leftBehind && firstNames(outcome.leftBehind);
    return {
      ...wireOutcome(outcome),
      otherBranch: outcome.otherBranch,
      uncommitted: outcome.uncommitted && firstNames(outcome.uncommitted),
      left: leftBehind?.map(({ path }) => path) ?? [],
      notWork: wireNotWork(outcome.leftOut),
      leftReasons: leftBehind?.map(({ reason }) => reason),
    };
  },

  'worktree/merge/undo': async (params, { runtime, feed }) =>
    wireOutcome(await (await runtime.landings()).undoApply(writeRequest(params, feed))),

  'worktree/update': async (params, { runtime, feed }) => {
    const { base, sources, conflicts, replaced } = await (await runtime.landings()).update(commitRequest(params, feed));
    const wasBehind = sources.length > 0;
    return { base, sources, wasBehind, conflicts: firstNames(conflicts), replaced: firstNames(replaced) };
  },

  'worktree/abort': async (params, { runtime, feed }) => {
    await (await runtime.landings()).abortUpdate(writeRequest(params, feed));
    return {};
  },

  'worktree/resolveDeleted': async ({ path, keep, ...params }, { runtime, feed }) => {
    await (await runtime.landings()).resolveDeleted(writeRequest(params, feed), path, keep);
    return {};
  },

  'worktree/landMany': async (params, caller) => ({ results: await land(params, caller) }),

  'worktree/land': async ({ threadId, ...params }, caller) => {
    const [result] = await land({ ...params, threadIds: [threadId] }, caller);
    const { base = '', commit, stayedOut } = result ?? {};
    const { reason, files = [], command, message = '' } = stayedOut ?? {};
    if (command) throw new Refusal('invalid', `Nothing was merged into ${base}, because this has failed: ${command}`);
    if (reason === 'hook' || reason === 'refused')
      throw new Refusal(reason === 'hook' ? 'hookRefused' : 'invalid', message);
    const [conflicts, uncommitted] = reason === 'conflict' ? [files, []] : [[], files];
    return { base, commit, conflicts, uncommitted, unsaved: [] };
  },

  'worktree/setSquash': ({ squash }, { runtime }) => {
    runtime.preferences.update({ squash });
    return {};
  },

  'worktree/publish': async (params, { runtime, feed }) => {
    const landings = await runtime.landings();
    const { leftOut, ...outcome } = await landings.publish(commitRequest(params, feed), !!params.withBase);
    return { ...outcome, notWork: wireNotWork(leftOut) };
  },

  'thread/commit': async (params, { runtime, feed }) => {
    const outcome = await (await runtime.landings()).commit(commitRequest(params, feed));
    return { ...wireOutcome(outcome), notWork: wireNotWork(outcome.leftOut), commit: outcome.commit };
  },

  'thread/commit/draft': async ({ threadId }, { runtime }) => ({
    message: await (await runtime.landings()).draft(threadId),
  }),

  'thread/include': async ({ threadId, paths }, { runtime }) => {
    await (await runtime.landings()).include(threadId, paths);
    return {};
  },
};

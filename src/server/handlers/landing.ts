// Bringing a thread's work to where it belongs.
import { wireOutcome, writeRequest } from './changes';
import type { Handlers } from './handler';
import { firstNames } from './worktreeAccess';

export const landingHandlers: Handlers = {
  'worktree/merge': async (params, { runtime, feed }) => {
    const outcome = await (await runtime.landings()).apply(writeRequest(params, feed));
    const leftBehind = outcome.leftBehind && firstNames(outcome.leftBehind);
    return {
      ...wireOutcome(outcome),
      otherBranch: outcome.otherBranch,
      uncommitted: outcome.uncommitted && firstNames(outcome.uncommitted),
      left: leftBehind?.map(({ path }) => path) ?? [],
      leftReasons: leftBehind?.map(({ reason }) => reason),
    };
  },

  'worktree/merge/undo': async (params, { runtime, feed }) =>
    wireOutcome(await (await runtime.landings()).undoApply(writeRequest(params, feed))),

  'worktree/update': async ({ message, ...params }, { runtime, feed }) => {
    const outcome = await (await runtime.landings()).update({ ...writeRequest(params, feed), message });
    return { ...outcome, conflicts: firstNames(outcome.conflicts), replaced: firstNames(outcome.replaced) };
  },

  'worktree/abort': async (params, { runtime, feed }) => {
    await (await runtime.landings()).abortUpdate(writeRequest(params, feed));
    return {};
  },

  'worktree/land': async ({ message, ...params }, { runtime, feed }) => {
    const outcome = await (await runtime.landings()).merge({ ...writeRequest(params, feed), message });
    const { conflicts, uncommitted, unsaved } = outcome;
    return {
      ...outcome,
      conflicts: firstNames(conflicts),
      uncommitted: firstNames(uncommitted),
      unsaved: firstNames(unsaved),
    };
  },

  'worktree/publish': async ({ message, ...params }, { runtime, feed }) =>
    (await runtime.landings()).publish({ ...writeRequest(params, feed), message }),

  'thread/commit': async ({ message, ...params }, { runtime, feed }) => {
    const outcome = await (await runtime.landings()).commit({ ...writeRequest(params, feed), message });
    return { ...wireOutcome(outcome), commit: outcome.commit };
  },
};

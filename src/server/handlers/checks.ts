import { wireTurn } from '../toWire';
import type { Handlers } from './handler';

export const checkHandlers: Handlers = {
  'check/read': (_, { runtime }) => runtime.checks.describe(),

  'check/update': async ({ command, answered, timeoutSeconds }, { runtime }) => {
    runtime.checks.configure(command ?? undefined, {
      answered: answered ?? undefined,
      timeoutSeconds: timeoutSeconds ?? undefined,
    });
    await runtime.outcomes.refreshChecks();
    return {};
  },

  'check/run': ({ threadId, mend }, { operate, feed }) =>
    operate(threadId, thread => {
      const turn = feed.followTurn(threadId, () => thread.runCheck(feed.abilities, !!mend));
      return { turn: wireTurn(threadId, turn, []) };
    }),

  'check/refresh': async (_, { runtime }) => {
    await runtime.outcomes.refreshChecks();
    return {};
  },
};

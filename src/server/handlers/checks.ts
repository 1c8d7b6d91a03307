import { runCheck } from '../../runtime/threads/runCheck';
import { wireCheck, wireTurn } from '../toWire';
import type { Handlers } from './handler';

export const checkHandlers: Handlers = {
  'check/read': (_, { runtime }) => runtime.checks.describe(),

  'check/update': async ({ command, answered, timeoutSeconds, parallel }, { runtime }) => {
    runtime.checks.configure(command ?? undefined, {
      answered: answered ?? undefined,
      timeoutSeconds: timeoutSeconds ?? undefined,
      parallel: parallel ?? undefined,
    });
    await runtime.outcomes.refreshChecks();
    return {};
  },

  'check/run': ({ threadId, mend, operationId }, { runtime, feed }) =>
    runtime.threads.use(threadId, async thread => {
      const fix = mend ? feed.abilities : undefined;
      const { check, turn } = await runCheck(thread, runtime.checks, feed.jobRequest(threadId, operationId), fix);
      return { check: wireCheck(check), turn: turn && wireTurn(threadId, turn, []) };
    }),

  'check/refresh': async (_, { runtime }) => {
    await Promise.all([runtime.outcomes.refreshChecks(), runtime.refreshStages()]);
    return {};
  },
};

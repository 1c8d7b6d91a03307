import { TurnFailure } from '../../runtime/errors';
import type { Handlers } from './handler';

export const agentHandlers: Handlers = {
  'provider/list': (_, { runtime }) => runtime.agents.catalog(),

  'model/list': async ({ providerId }, { runtime }) => {
    try {
      return { success: true, ...(await runtime.agents.options(providerId ?? undefined)) };
    } catch (error) {
      if (!(error instanceof TurnFailure)) throw error;
      return {
        success: false,
        models: [],
        providerId: providerId ?? undefined,
        errorCode: error.code,
        errorMessage: error.message,
      };
    }
  },
};

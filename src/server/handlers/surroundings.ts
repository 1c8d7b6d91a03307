import type { Handlers } from './handler';

export const surroundingsHandlers: Handlers = {
  'workspace/tools/read': async (_, { runtime }) => ({ tools: await runtime.checkouts.tools() }),
};

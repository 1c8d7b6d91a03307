import type { Handlers } from './handler';

export const surroundingsHandlers: Handlers = {
  'workspace/tools/read': async (_, { runtime }) => ({ tools: await runtime.checkouts.tools() }),

  'server/list': async ({ threadId }, { runtime: { servers, threads } }) => {
    if (!threadId) return { servers: await servers.list() };
    const inCheckout = await servers.list([threads.use(threadId, ({ checkout }) => checkout)]);
    return { servers: inCheckout.filter(({ threadIds }) => threadIds.includes(threadId)) };
  },

  'server/stop': async ({ port }, { runtime }) => ({ stopped: await runtime.servers.stop(port) }),
};

import type { Thread } from '../../runtime/threads/thread';
import { wireThread } from '../toWire';
import type { Caller, Handlers } from './handler';
import { ownerFrom, requireOwnWorkspace } from './threads';

/** `operate` for a message. What was said elsewhere goes into the thread ahead of it. */
export const operateCaughtUp = <T>(
  { operate, runtime }: Caller,
  threadId: string,
  action: (thread: Thread) => T,
): Promise<T> =>
  operate(threadId, thread =>
    thread.mayBeBehind
      ? runtime
          .imports()
          .then(imports => imports.catchUpIfPossible(thread))
          .then(() => action(thread))
      : action(thread),
  );

export const importHandlers: Handlers = {
  'provider/conversations/list': async ({ providerId, start }, { runtime }) =>
    (await runtime.imports()).list(providerId, !!start),

  'thread/import': async ({ identity, providerId, sessionId }, { runtime, replyFirst }) => {
    requireOwnWorkspace(runtime, identity.workspacePath);
    const imports = await runtime.imports();
    const { threadId, created } = await imports.importSession(sessionId, providerId ?? undefined, ownerFrom(identity));
    replyFirst();
    const view = created ? runtime.threads.announce(created) : runtime.threads.use(threadId, thread => thread.view);
    return { thread: wireThread(view, runtime.workspace) };
  },

  'thread/terminal/command': ({ threadId }, { runtime, operate }) =>
    operate(threadId, async thread => ({
      ...(await (await runtime.imports()).leaveForTerminal(thread)),
      cwd: thread.checkout.root,
    })),

  'thread/catchUp': ({ threadId }, { runtime, operate }) =>
    operate(threadId, async thread => {
      await (await runtime.imports()).catchUp(thread);
      return {};
    }),
};

import type * as Imports from '../../runtime/imports/imports';
import type { Thread } from '../../runtime/threads/thread';
import { wireThread } from '../toWire';
import type { Caller, Handlers } from './handler';
import { ownerFrom, requireOwnWorkspace } from './threads';

const imports = (): Promise<typeof Imports> => import('../../runtime/imports/imports');

/** `operate` for a message. What was said elsewhere goes into the thread ahead of it. */
export const operateCaughtUp = <T>(
  { operate, runtime }: Caller,
  threadId: string,
  action: (thread: Thread) => T,
): Promise<T> =>
  operate(threadId, thread =>
    thread.mayBeBehind
      ? imports()
          .then(({ catchUpIfPossible }) => catchUpIfPossible(runtime, thread))
          .then(() => action(thread))
      : action(thread),
  );

export const importHandlers: Handlers = {
  'provider/conversations/list': async ({ providerId, start }, { runtime }) =>
    (await imports()).importable(runtime, providerId, !!start),

  'thread/import': async ({ identity, providerId, sessionId }, { runtime, replyFirst }) => {
    requireOwnWorkspace(runtime, identity.workspacePath);
    const { importSession } = await imports();
    const { threadId, created } = await importSession(runtime, sessionId, providerId ?? undefined, ownerFrom(identity));
    replyFirst();
    const view = created ? runtime.announce(created) : runtime.use(threadId, thread => thread.view);
    return { thread: wireThread(view, runtime.workspace) };
  },

  'thread/terminal/command': ({ threadId }, { runtime, operate }) =>
    operate(threadId, async thread => ({
      ...(await (await imports()).leaveForTerminal(runtime, thread)),
      cwd: thread.checkout.root,
    })),

  'thread/catchUp': ({ threadId }, { runtime, operate }) =>
    operate(threadId, async thread => {
      await (await imports()).catchUp(runtime, thread);
      return {};
    }),
};

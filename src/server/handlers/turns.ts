import type { ParamsOf } from '../../protocol/clientRequests';
import type { Message } from '../../runtime/model';
import type { Feed } from '../feed';
import { configFrom, inputFrom } from '../fromWire';
import { wireListed, wireQueue, wireQueued, wireTurn } from '../toWire';
import type { Handlers } from './handler';

const messageFrom = ({ input, clientUserMessageId }: ParamsOf<'turn/enqueue'>, feed: Feed): Message => ({
  input: inputFrom(input),
  clientMessageId: clientUserMessageId ?? undefined,
  canApprove: feed.canApprove,
});

export const turnHandlers: Handlers = {
  'turn/start': (params, { runtime, feed }) => {
    const { threadId, mode, providerId, model, approvalPolicy } = params;
    const message = messageFrom(params, feed);
    const turn = runtime.use(threadId, thread =>
      feed.followTurn(threadId, () =>
        thread.startTurn(message, configFrom({ mode, providerId, model, approvalPolicy })),
      ),
    );
    return { turn: wireTurn(threadId, turn, []) };
  },

  'turn/interrupt': ({ threadId, turnId }, { runtime }) => {
    runtime.use(threadId, thread => thread.interrupt(turnId));
    return {};
  },

  'turn/enqueue': (params, { runtime, feed }) =>
    runtime.use(params.threadId, thread => {
      const entry = thread.enqueue(messageFrom(params, feed));
      return {
        queuedInput: wireListed(params.threadId, entry),
        queuedInputs: wireQueue(params.threadId, thread.header.queue),
      };
    }),

  'turn/queue/remove': ({ threadId, queuedInputId }, { runtime }) =>
    runtime.use(threadId, thread => {
      const entry = thread.header.queue.find(({ id }) => id === queuedInputId);
      thread.dequeue(queuedInputId);
      return { queuedInputs: wireQueue(threadId, thread.header.queue), removed: entry && wireQueued(threadId, entry) };
    }),

  'turn/queue/start': ({ threadId, queuedInputId }, { runtime }) => ({
    turnId: runtime.use(threadId, thread => thread.startQueued(queuedInputId ?? undefined)).id,
  }),
};

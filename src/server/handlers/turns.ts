import type { ParamsOf, ResultOf } from '../../protocol/clientRequests';
import type { Message } from '../../runtime/model';
import { ruleFrom } from '../../runtime/permissions/commandRules';
import type { Thread } from '../../runtime/threads/thread';
import type { Feed } from '../feed';
import { configFrom, inputFrom, refuseUnhonoured, timeFrom } from '../fromWire';
import { wireListed, wireQueue, wireQueued, wireTurn } from '../toWire';
import type { Handlers } from './handler';
import { operateCaughtUp } from './imports';

const messageFrom = (
  { input, clientUserMessageId, grants, sendAt }: ParamsOf<'turn/enqueue'>,
  feed: Feed,
  mayRetry = false,
): Message => ({
  input: mayRetry && input.length === 0 ? [] : inputFrom(input),
  clientMessageId: clientUserMessageId ?? undefined,
  ...(grants?.declineOthers ? { canApprove: false } : feed.abilities),
  grants: grants ? { commands: (grants.commands ?? []).map(rule => ruleFrom(rule)), edits: !!grants.edits } : undefined,
  sendAt: sendAt ? timeFrom(sendAt) : undefined,
});

export const turnHandlers: Handlers = {
  'turn/start': (params, caller) => {
    const { feed } = caller;
    const { threadId, mode, providerId, model, approvalPolicy } = params;
    refuseUnhonoured(params);
    const message = messageFrom(params, feed, true);
    const settings = configFrom({ mode, providerId, model, approvalPolicy });
    const start = (thread: Thread): ResultOf<'turn/start'> => {
      const turn = feed.followTurn(threadId, () => thread.startTurn(message, settings));
      return { turn: wireTurn(threadId, turn, []) };
    };
    // A retry means the last message that the user has seen.
    return message.input.length > 0 ? operateCaughtUp(caller, threadId, start) : caller.operate(threadId, start);
  },

  'turn/prepare': ({ threadId, providerId }, { runtime }) => {
    if (!threadId) runtime.threads.prepare(configFrom({ providerId }), runtime.checkouts.folder);
    else
      runtime.threads.use(threadId, ({ header, runner, checkout }) => {
        if (!runner.session.isOpen) runtime.threads.prepare(header.config, checkout);
      });
    return {};
  },

  'turn/interrupt': ({ threadId, turnId }, { operate }) =>
    operate(threadId, ({ runner }) => {
      runner.interrupt(turnId);
      return {};
    }),

  'turn/subAgent/stop': ({ threadId, turnId, subAgentId }, { operate }) =>
    operate(threadId, ({ runner }) => {
      runner.stopSubAgent(turnId, subAgentId);
      return {};
    }),

  'turn/steer': (params, { operate, feed }) =>
    operate(params.threadId, ({ runner }) => {
      runner.steer(params.expectedTurnId, messageFrom(params, feed));
      return { turnId: params.expectedTurnId };
    }),

  'turn/queue/update': ({ threadId, expectedTurnId, queuedInputId }, { operate }) =>
    operate(threadId, thread => {
      thread.runner.steerWithQueued(expectedTurnId, queuedInputId);
      return { queuedInputs: wireQueue(threadId, thread.header.queue) };
    }),

  'turn/enqueue': (params, caller) =>
    operateCaughtUp(caller, params.threadId, thread => {
      const entry = thread.runner.enqueue(messageFrom(params, caller.feed));
      return {
        queuedInput: wireListed(params.threadId, entry),
        queuedInputs: wireQueue(params.threadId, thread.header.queue),
      };
    }),

  'turn/queue/remove': ({ threadId, queuedInputId }, { operate }) =>
    operate(threadId, thread => {
      const entry = thread.header.queue.find(({ id }) => id === queuedInputId);
      thread.runner.dequeue(queuedInputId);
      return { queuedInputs: wireQueue(threadId, thread.header.queue), removed: entry && wireQueued(threadId, entry) };
    }),

  'turn/queue/start': ({ threadId, queuedInputId }, { operate }) =>
    operate(threadId, ({ runner }) => ({ turnId: runner.startQueued(queuedInputId ?? undefined).id })),
};

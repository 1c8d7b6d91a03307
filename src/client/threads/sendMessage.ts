import type { ParamsOf } from '../../protocol/clientRequests';
import { isRpcError } from '../../protocol/rpcErrors';
import type { InputPart } from '../../protocol/threads';
import type { AppServerClient } from '../connection/appServerClient';
import { ThreadHistory } from './threadHistory';

export interface Outgoing {
  /** Stays the same when the message is sent again. */
  id: string;
  input: InputPart[];
  /** The thread's latest turn when the message was first sent. */
  afterTurnId?: string;
  grants?: ParamsOf<'turn/start'>['grants'];
  /** It is the objective of the goal that has just been set. */
  sentAsGoal?: boolean;
  /** It waits in the queue until this time. */
  sendAt?: string;
}

const textOf = (input: InputPart[] | undefined): string => (input ?? []).map(part => part.text ?? '').join('');

/** Whether a message whose reply was lost has reached the thread. */
export async function hasArrived(client: AppServerClient, threadId: string, message: Outgoing): Promise<boolean> {
  // DotCraft's earlier generations do not echo the id.
  const matches = (id: string | undefined, text: string | undefined): boolean =>
    id ? id === message.id : text === textOf(message.input);
  const { thread } = await client.request('thread/read', { threadId });
  if (thread.queuedInputs?.some(entry => matches(entry.clientUserMessageId, textOf(entry.nativeInputParts))))
    return true;
  const history = new ThreadHistory(client, threadId);
  for (;;) {
    const { items, hasOlder } = await history.older();
    for (const { turnId, payload } of items.filter(item => item.type === 'userMessage').reverse()) {
      const { clientUserMessageId, deliveryMode, nativeInputParts, text } = payload;
      if (clientUserMessageId === message.id) return true;
      if (turnId === message.afterTurnId && deliveryMode !== 'guidance') return false;
      if (matches(clientUserMessageId, nativeInputParts ? textOf(nativeInputParts) : text)) return true;
    }
    if (!hasOlder) return false;
  }
}

/**
 * Starts a turn and gives its id, or queues the message while one runs. Queueing is explicit, since `turn/start`
 * would steer in some generations.
 */
export async function sendMessage(
  client: AppServerClient,
  threadId: string,
  message: Outgoing,
  { busy, isResend }: { busy: boolean; isResend: boolean },
): Promise<string | undefined> {
  if (isResend && (await hasArrived(client, threadId, message))) return undefined;
  const { id: clientUserMessageId, input, grants, sendAt, sentAsGoal } = message;
  const params = { threadId, input, clientUserMessageId, grants };
  try {
    if (!busy && !sendAt) return (await client.request('turn/start', { ...params, sentAsGoal })).turn.id;
  } catch (error) {
    if (!isRpcError(error, 'TurnInProgress')) throw error;
  }
  await client.request('turn/enqueue', { ...params, sendAt });
  return undefined;
}

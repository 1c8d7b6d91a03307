// What a session update says, with no state and no effect, so that a live turn and a replayed history read alike.
import type { SessionUpdate, ToolCallUpdate } from '@agentclientprotocol/sdk';
import type { ContextUsage, PlanEntry } from '../../../model';
import { textOfBlock } from './toolCalls';

export interface Words {
  type: 'userMessage' | 'agentMessage' | 'reasoningContent';
  text: string;
  messageId?: string;
}

export type Report =
  | Words
  /** `mergeToolCall` folds these into a call, and `toolBodies.ts` makes items of that. */
  | { type: 'tool'; update: ToolCallUpdate }
  | { type: 'plan'; entries: PlanEntry[] }
  | { type: 'usage'; usage: ContextUsage }
  | { type: 'notice'; text: string };

const SPEAKERS = {
  user_message_chunk: 'userMessage',
  agent_message_chunk: 'agentMessage',
  agent_thought_chunk: 'reasoningContent',
} as const;

/** Undefined for an update that adds nothing to a conversation. */
export function reportOf(update: SessionUpdate): Report | undefined {
  switch (update.sessionUpdate) {
    case 'user_message_chunk':
    case 'agent_message_chunk':
    case 'agent_thought_chunk':
      return {
        type: SPEAKERS[update.sessionUpdate],
        text: textOfBlock(update.content),
        messageId: update.messageId ?? undefined,
      };
    case 'tool_call':
    case 'tool_call_update':
      return { type: 'tool', update };
    case 'plan':
      return {
        type: 'plan',
        entries: update.entries.map(({ content, priority, status }) => ({ content, priority, status })),
      };
    case 'usage_update': {
      const { used, size, cost } = update;
      const usage = { used, size, ...(cost && { cost: { amount: cost.amount, currency: cost.currency } }) };
      return used >= 0 && size > 0 ? { type: 'usage', usage } : undefined;
    }
    case 'notice':
      return { type: 'notice', text: [update.title, update.description].filter(Boolean).join(': ') };
    default:
      return undefined;
  }
}

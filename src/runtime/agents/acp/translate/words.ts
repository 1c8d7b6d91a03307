import type { ContentChunk, SessionUpdate } from '@agentclientprotocol/sdk';
import type { Words } from '../../agent';
import { textOfBlock } from './toolCalls';

const SPEAKERS: Record<string, Words['type']> = {
  user_message_chunk: 'userMessage',
  agent_message_chunk: 'agentMessage',
  agent_thought_chunk: 'reasoningContent',
};

/** Undefined for an update that is no piece of a message or a thought. */
export function wordsOf(update: SessionUpdate): Words | undefined {
  const type = SPEAKERS[update.sessionUpdate];
  const { content, messageId } = update as ContentChunk;
  return type && { type, text: textOfBlock(content), messageId: messageId ?? undefined };
}

// The agents' own conversations: importing one, and going on with a thread in the agent's command line.
import * as z from 'zod/mini';
import type { TerminalCommand } from './agents';
import type { Thread } from './threads';

export interface AgentConversation {
  id: string;
  title?: string;
  updatedAt?: string;
}

export const agentHistoryRequests = {
  'provider/conversations/list': z.object({ providerId: z.string(), start: z.nullish(z.boolean()) }),
  'thread/terminal/command': z.object({ threadId: z.string() }),
  'thread/catchUp': z.object({ threadId: z.string() }),
};

export interface AgentHistoryResults {
  /** Without `isCurrent`, the agent would have had to be started, and these are what it listed last. */
  'provider/conversations/list': { conversations: AgentConversation[]; isCurrent: boolean };
  'thread/import': { thread: Thread };
  /** Its `env` has the agent's keys. */
  'thread/terminal/command': TerminalCommand & { cwd: string };
}

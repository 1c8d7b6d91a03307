// A goal has DotCraft start turns by itself until it is met.
import { RpcError } from '../../protocol/rpcErrors';
import type { Goal, Thread } from '../../protocol/threads';
import type { AppServerClient } from '../connection/appServerClient';

/** A header may leave its goal out, and an ephemeral thread refuses the question. */
export async function withGoal(client: AppServerClient, thread: Thread): Promise<Thread> {
  if (!client.capabilities.threadGoals || thread.goal) return thread;
  try {
    return { ...thread, goal: (await client.request('thread/goal/get', { threadId: thread.id })).goal };
  } catch (error) {
    if (error instanceof RpcError) return thread;
    throw error;
  }
}

/** A new objective keeps the old goal's usage and budget, so a goal that was met is cleared first. */
export async function setGoal(
  client: AppServerClient,
  { id: threadId, goal }: Thread,
  objective: string,
): Promise<void> {
  if (objective && goal?.status === 'complete') await client.request('thread/goal/clear', { threadId });
  await client.request('thread/goal/set', { threadId, objective, status: 'active' });
}

/** Such a goal does not resume without a larger budget. */
export const hasSpentBudget = ({ tokenBudget, tokensUsed = 0 }: Goal): boolean =>
  !!tokenBudget && tokensUsed >= tokenBudget;

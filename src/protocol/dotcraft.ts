// What only DotCraft's AppServer has: goals, skills and compaction.
import * as z from 'zod/mini';
import type { ContextUsage, Goal } from './threads';

const oneThread = z.object({ threadId: z.string() });

export const dotcraftRequests = {
  'thread/goal/get': oneThread,
  /** A patch. A `tokenBudget` of null removes the budget. */
  'thread/goal/set': z.object({
    threadId: z.string(),
    objective: z.optional(z.string()),
    status: z.optional(z.enum(['active', 'paused'])),
    tokenBudget: z.nullish(z.int()),
  }),
  'thread/goal/clear': oneThread,
  'skills/list': z.object({}),
  'thread/compact/start': oneThread,
  'thread/maintenance/interrupt': oneThread,
};

export interface DotcraftResults {
  'thread/goal/get': { goal?: Goal | null };
  'thread/goal/set': { goal: Goal };
  'thread/goal/clear': { cleared: boolean };
  'skills/list': { skills?: { name?: string; description?: string; shortDescription?: string; enabled?: boolean }[] };
  /** `outcome` is `partial`, which is success, or `skipped`, `failed` or `cancelled`. */
  'thread/compact/start': { outcome: string; message?: string | null; contextUsage?: ContextUsage | null };
}

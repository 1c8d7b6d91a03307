// Work that recurs. The fields have DotCraft's names.
import * as z from 'zod/mini';

const [text, number] = [z.optional(z.string()), z.optional(z.number())];

const schedule = z.object({
  kind: z.string(),
  at: text,
  everyMs: number,
  hour: number,
  minute: number,
  timeZone: text,
  /** Monday is 1. */
  days: z.optional(z.array(z.number())),
});
export type Schedule = z.infer<typeof schedule>;

const input = z.object({
  name: z.string(),
  prompt: z.string(),
  status: z.enum(['active', 'paused', 'completed']),
  schedule,
  /** Its runs are turns of this thread, and not threads of their own. */
  targetThreadId: text,
  providerId: text,
  model: text,
  timeoutSeconds: number,
});
export type AutomationInput = z.infer<typeof input>;

const automation = z.extend(input, {
  id: z.string(),
  version: z.number(),
  createdAt: z.string(),
  updatedAt: z.string(),
  nextRunAt: text,
  /** The branch that the folder was on when it was made. */
  baseRef: text,
  /** It has paused by itself, because this many of its runs wait for the user. */
  unlandedRuns: number,
});
export type Automation = z.infer<typeof automation>;

const run = z.object({
  id: z.string(),
  automationId: z.string(),
  definitionVersion: z.number(),
  status: z.enum(['queued', 'running', 'succeeded', 'failed', 'cancelled', 'interrupted']),
  createdAt: z.string(),
  /** Absent for one that the user has started. */
  scheduledAt: text,
  startedAt: text,
  completedAt: text,
  threadId: text,
  turnId: text,
  summary: text,
  error: text,
  readAt: text,
});
export type Run = z.infer<typeof run>;

/** The latest of each come first. */
export const stored = z.object({ version: z.literal(1), automations: z.array(automation), runs: z.array(run) });

export type AutomationEvent =
  { type: 'automationChanged'; automationId: string; automation?: Automation } | { type: 'runChanged'; run: Run };

// Work that recurs (`automations`), in DotCraft's shapes.
import * as z from 'zod/mini';

const [text, number] = [z.nullish(z.string()), z.nullish(z.number())];

/** Loose, so that each mistake is refused by its own name. */
const schedule = z.object({
  kind: z.string(),
  at: text,
  everyMs: number,
  hour: number,
  minute: number,
  timeZone: text,
  /** Monday is 1. */
  days: z.nullish(z.array(z.number())),
});
export type AutomationSchedule = z.infer<typeof schedule>;

const input = z.object({
  ...{ name: text, prompt: text, status: text, schedule: z.nullish(schedule) },
  ...{ executionMode: text, targetThreadId: text, workspaceMode: text },
  ...{ approvalPolicy: text, notificationPolicy: text, agentProfileId: text },
  // These three are the bundled AppServer's own.
  ...{ providerId: text, model: text, timeoutSeconds: number },
});
export type AutomationInput = z.infer<typeof input>;

const one = { automationId: z.string() };

export const automationRequests = {
  'automation/list': z.object({}),
  'automation/read': z.object(one),
  'automation/create': z.object({ automation: input }),
  /** It replaces every field, so a pause sends them all. */
  'automation/update': z.object({ ...one, expectedVersion: z.int(), automation: input }),
  'automation/delete': z.object(one),
  'automation/run': z.object(one),
  'automation/runs/list': z.object(one),
  'automation/runs/read': z.object({
    ...one,
    runIds: z.array(z.string()).check(z.minLength(1), z.maxLength(200)),
    read: z.boolean(),
  }),
  'automation/presets/list': z.object({ locale: text }),
};

export interface Automation extends AutomationInput {
  id: string;
  name: string;
  version: number;
  createdAt?: string;
  updatedAt?: string;
  nextRunAt?: string;
  /** It has paused by itself, because this many of its runs wait for the user. Sent by the bundled AppServer only. */
  unlandedRuns?: number;
}

export interface AutomationRun {
  id: string;
  automationId: string;
  definitionVersion?: number;
  /** `queued`, `running`, `succeeded`, `failed`, `cancelled` or `interrupted`. */
  status: string;
  deliveryStatus?: string;
  createdAt?: string;
  completedAt?: string;
  threadId?: string;
  summary?: string;
  error?: string;
}

export interface AutomationResults {
  'automation/list': { automations: Automation[] };
  'automation/read': { automation: Automation };
  'automation/create': { automation: Automation };
  'automation/update': { automation: Automation };
  'automation/delete': { ok: boolean };
  'automation/run': { run: AutomationRun };
  'automation/runs/list': { runs: AutomationRun[] };
  'automation/runs/read': { runs: AutomationRun[] };
  'automation/presets/list': { presets: { id: string; name: string; prompt: string }[] };
}

export interface AutomationNotifications {
  'automation/updated': { automationId: string; automation?: Automation; removed: boolean };
  'automation/run/updated': { run: AutomationRun };
}

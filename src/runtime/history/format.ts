// What a thread's files must hold to be read. Whatever an older format lacks is filled in here, and nowhere else.
import * as z from 'zod/mini';

const text = z.string();
const summary = {
  id: text,
  archived: z.boolean(),
  owner: z.looseObject({ channelName: text, userId: text }),
  createdAt: text,
  lastActiveAt: text,
  turnCount: z.number(),
};

export const storedSummary = z.object({
  version: z.literal(1),
  summary: z.looseObject({ ...summary, hasPermissions: z.boolean(), sessionIds: z.array(text) }),
});

export const storedHeader = z.looseObject({
  ...summary,
  config: z.looseObject({}),
  queue: z.array(z.looseObject({ id: text })),
  allowedScopes: z.array(text),
  scopeTexts: z._default(z.record(text, text), {}),
  allowsEdits: z._default(z.boolean(), false),
});

/** Any record but the first. */
export const storedRecord = z.union([
  z.object({ item: z.object({ seq: z.number(), turnId: text, body: z.object({ type: text }) }) }),
  z.object({ turn: z.object({ id: text, status: text, startedAt: text }) }),
  z.object({ change: z.object({}) }),
  z.object({ queued: z.object({ id: text, input: z.array(z.unknown()) }) }),
  z.object({ dequeued: text }),
]);

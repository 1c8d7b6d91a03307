// The items of a thread, by type. A client parses each once, on arrival, and can then trust every field.
import * as z from 'zod/mini';
import { sandboxGrant } from './sandbox';
import type { Item } from './threads';

/** Null and absent mean the same on the wire. */
const maybe = <T>(schema: z.ZodMiniType<T>): z.ZodMiniOptional<z.ZodMiniType<T | undefined>> =>
  z.optional(
    z.pipe(
      z.nullable(schema),
      z.transform(value => value ?? undefined),
    ),
  );
/** For a field that each tool fills in its own way. */
const ifItFits = <T>(schema: z.ZodMiniType<T>): z.ZodMiniOptional<z.ZodMiniType<T | undefined>> =>
  z.optional(z.catch(z.optional(schema), undefined));

const text = maybe(z.string());
const flag = maybe(z.boolean());
const count = maybe(z.number());

const inputPart = z.object({
  type: z.string(),
  text,
  path: text,
  displayPath: text,
  url: text,
  name: text,
  mimeType: text,
  context: maybe(
    z.object({ kind: text, title: text, fileName: text, text, preview: text, selectedText: text, comment: text }),
  ),
});
const fileChanges = z.object({
  kind: z.literal('fileChange'),
  writeState: text,
  changes: z.array(
    z.object({ path: z.string(), kind: z.string(), movedFrom: text, diff: text, additions: count, deletions: count }),
  ),
});
const blocks = ifItFits(z.array(z.object({ type: text, text, data: text, mimeType: text })));

const call = { callId: text, toolName: text, providerFlatName: text };
const callStart = { ...call, arguments: maybe(z.record(z.string(), z.unknown())) };
const callEnd = { ...call, success: flag, status: text, errorCode: text, errorMessage: text };

const payloads = {
  userMessage: z.object({
    text,
    nativeInputParts: maybe(z.array(inputPart)),
    clientUserMessageId: text,
    deliveryMode: text,
    triggerKind: text,
  }),
  agentMessage: z.object({ text }),
  reasoningContent: z.object({ text, subAgentId: text }),
  toolCall: z.object({ ...callStart, subAgentId: text }),
  /** From the bundled runtime. It replaces the turn's earlier ones with this `id`, which its steps have as `subAgentId`. */
  subAgent: z.object({
    id: z.string(),
    parentId: text,
    name: text,
    task: text,
    /** `running`, `completed`, `failed`, `cancelled` or `unknown`. */
    state: text,
    error: text,
    canStop: flag,
  }),
  subAgentMessage: z.object({ text, subAgentId: text }),
  toolResult: z.object({ ...callEnd, result: text, structuredContent: ifItFits(fileChanges), contentItems: blocks }),
  toolExecution: z.object({ ...callEnd, resultPreview: text }),
  commandExecution: z.object({
    callId: text,
    command: text,
    workingDirectory: text,
    aggregatedOutput: text,
    status: text,
    exitCode: count,
    /** Of a command that the bundled runtime ran itself: a job's kind, `checkWithoutTurn` or `checkOfCopy`. */
    purpose: text,
  }),
  approvalRequest: z.object({ requestId: text, callId: text }),
  approvalResponse: z.object({ requestId: text, callId: text, decision: text, rule: text }),
  userInputRequest: z.object({
    requestId: text,
    questions: maybe(z.array(z.object({ id: z.string(), question: z.string(), isSecret: flag }))),
  }),
  userInputResponse: z.object({
    requestId: text,
    response: maybe(z.object({ answers: maybe(z.record(z.string(), z.object({ answers: z.array(z.string()) }))) })),
  }),
  error: z.object({ message: text, code: text }),
  systemNotice: z.object({
    kind: text,
    text,
    message: text,
    fallbackText: text,
    files: text,
    grant: ifItFits(sandboxGrant),
  }),
};

/** MCP, dynamic, web and image calls have no separate result. Types that we do not know are read the same way. */
const wholeCall = z.object({
  ...callStart,
  ...callEnd,
  query: text,
  savedPath: text,
  result: text,
  content: blocks,
  contentItems: blocks,
});

type Payloads = { [Type in keyof typeof payloads]: z.output<(typeof payloads)[Type]> } & {
  wholeCall: z.output<typeof wholeCall> & { wireType: string };
  /** Its payload did not fit its type, and is kept as plain text. */
  unreadable: { wireType: string; callId?: string; text: string };
};

export type ItemType = keyof Payloads;

export type ThreadItem<Type extends ItemType = ItemType> = {
  [One in Type]: {
    type: One;
    id: string;
    turnId: string;
    completed: boolean;
    createdAt?: string;
    payload: Payloads[One];
  };
}[Type];

const looseFields = z.catch(z.object({ callId: ifItFits(z.string()), text: ifItFits(z.string()) }), {});

export function parseItem({ id, type, status, createdAt, payload }: Item, turnId: string): ThreadItem {
  const header = { id: String(id), turnId, completed: status === 'completed', createdAt };
  const wireType = String(type);
  if (Object.hasOwn(payloads, wireType)) {
    const { success, data } = payloads[wireType as keyof typeof payloads].safeParse(payload ?? {});
    if (success) return { ...header, type: wireType, payload: data } as ThreadItem;
  } else {
    const { success, data } = wholeCall.safeParse(payload ?? {});
    if (success) return { ...header, type: 'wholeCall', payload: { ...data, wireType } };
  }
  const { callId, text: words = JSON.stringify(payload, null, 2) } = looseFields.parse(payload);
  return { ...header, type: 'unreadable', payload: { wireType, callId, text: words } };
}

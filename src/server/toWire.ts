import type * as wire from '../protocol/threads';
import { isApproved } from '../runtime/approvals';
import {
  describeInput,
  type Activity,
  type ApprovalItem,
  type Input,
  type Item,
  type ItemBody,
  type PlanEntry,
  type QueuedMessage,
  type ThreadSummary,
  type ThreadView,
  type Turn,
} from '../runtime/model';

const MAX_LISTED_LENGTH = 16 * 1024;

export const itemId = (item: Item): string => `item_${item.seq}`;

function payloadOf(body: ItemBody): object {
  switch (body.type) {
    case 'userMessage':
      return {
        text: describeInput(body.input),
        nativeInputParts: body.input,
        clientUserMessageId: body.clientMessageId,
        deliveryMode: body.queued ? 'queued' : 'normal',
      };
    case 'agentMessage':
    case 'reasoningContent':
      return { text: body.text };
    case 'toolCall':
      return {
        callId: body.callId,
        toolName: body.toolName,
        providerFlatName: body.toolName,
        arguments: body.arguments,
      };
    case 'toolResult': {
      const { callId, toolName, result, success } = body;
      const changes = body.changes?.map(change => ({ ...change, truncated: change.diff === undefined }));
      const structuredContent = changes && {
        kind: 'fileChange',
        writeState: success ? 'applied' : 'notApplied',
        warnings: [],
        changes,
      };
      return { callId, toolName, providerFlatName: toolName, result, success, structuredContent };
    }
    case 'commandExecution':
      return {
        callId: body.callId,
        command: body.command,
        workingDirectory: body.cwd,
        source: 'host',
        aggregatedOutput: body.output,
        status: body.outcome,
        exitCode: body.exitCode,
      };
    case 'approvalRequest':
      return body.subject;
    case 'approvalResponse':
      return {
        requestId: body.requestId,
        callId: body.callId,
        approved: isApproved(body.decision),
        decision: body.decision,
      };
    case 'error':
      return { message: body.message, code: body.code, fatal: true };
    case 'systemNotice':
      return { kind: body.kind, message: body.text, ...('files' in body && { files: body.files }) };
  }
}

export function wireItem(item: Item): wire.Item {
  const { turnId, createdAt, completedAt, body } = item;
  return {
    id: itemId(item),
    turnId,
    type: body.type,
    status: completedAt ? 'completed' : 'started',
    createdAt,
    completedAt,
    payloadKind: body.type,
    payload: payloadOf(body),
  };
}

export function wireTurn(threadId: string, turn: Turn, items?: Item[], waiting = false): wire.Turn {
  const { id, startedAt, completedAt, failure, usage } = turn;
  const status = waiting && turn.status === 'running' ? 'waitingApproval' : turn.status;
  const providerError = failure?.code === 'notLoggedIn' ? 'unauthorized' : undefined;
  return {
    id,
    threadId,
    status,
    startedAt,
    completedAt,
    error: failure?.message,
    providerError,
    tokenUsage: usage,
    items: items?.map(wireItem),
  };
}

export const wireApproval = (threadId: string, item: ApprovalItem): wire.ApprovalRequest => ({
  ...item.body.subject,
  threadId,
  turnId: item.turnId,
  itemId: itemId(item),
});

export function wireActivity({
  activeTurnId,
  waitingOnApproval,
  queuePaused,
  lastTurnStatus,
}: Activity): wire.ThreadActivity {
  return {
    running: !!activeTurnId,
    busy: !!activeTurnId,
    waitingOnApproval,
    waitingOnInput: false,
    queuePaused,
    activeTurnId,
    lastTurnStatus,
  };
}

export function wireQueued(
  threadId: string,
  { id, input, clientMessageId, createdAt }: QueuedMessage,
): wire.QueuedInput {
  return {
    id,
    threadId,
    displayText: describeInput(input),
    nativeInputParts: input,
    materializedInputParts: input,
    clientUserMessageId: clientMessageId,
    status: 'queued',
    createdAt,
  };
}

/** The whole queue goes out with each change to it, so a large part is listed without its content. */
function listed(part: Input): wire.InputPart {
  if (part.type === 'image' && part.url.length > MAX_LISTED_LENGTH) return { type: 'image', omitted: true };
  if (part.type !== 'text' || part.text.length <= MAX_LISTED_LENGTH) return part;
  return { type: 'text', text: `${part.text.slice(0, MAX_LISTED_LENGTH)}…`, omitted: true };
}

export function wireListed(threadId: string, entry: QueuedMessage): wire.QueuedInput {
  const whole = wireQueued(threadId, entry);
  const parts = entry.input.map(listed);
  const displayText = whole.displayText?.slice(0, MAX_LISTED_LENGTH);
  return { ...whole, displayText, nativeInputParts: parts, materializedInputParts: parts };
}

export const wireQueue = (threadId: string, queue: QueuedMessage[]): wire.QueuedInput[] =>
  queue.map(entry => wireListed(threadId, entry));

export const wirePlan = (plan: PlanEntry[]): wire.Plan => ({
  title: '',
  overview: '',
  content: '',
  todos: plan.map((entry, index) => ({ id: `todo_${index + 1}`, ...entry })),
});

export function wireSummary(
  { id, archived, name, owner, createdAt, lastActiveAt, turnCount, providerId }: ThreadSummary,
  activity: Activity,
): wire.ThreadSummary {
  return {
    id,
    status: archived ? 'archived' : 'active',
    displayName: name,
    originChannel: owner.channelName,
    createdAt,
    lastActiveAt,
    turnCount,
    providerId,
    runtime: wireActivity(activity),
  };
}

export function wireThread({ header, activity }: ThreadView, workspacePath: string): wire.Thread {
  // Required by DotCraft's schema, and the same for all our threads.
  const fixed = {
    cwd: workspacePath,
    runtimeWorkspaceRoots: [workspacePath],
    ephemeral: false,
    worktree: null,
    source: { kind: 'user' },
    historyMode: 'server',
    metadata: {},
  };
  const identity = { sessionId: header.id, userId: header.owner.userId, channelContext: header.owner.channelContext };
  return {
    ...wireSummary({ ...header, providerId: header.config.providerId }, activity),
    ...fixed,
    ...identity,
    workspacePath,
    effectiveWorkspacePath: workspacePath,
    configuration: { mode: 'agent', ...header.config },
    queuedInputs: wireQueue(header.id, header.queue),
    plan: header.plan && wirePlan(header.plan),
  };
}

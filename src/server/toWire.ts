import type { ServerNotification, ServerRequests } from '../protocol/serverMessages';
import type * as wire from '../protocol/threads';
import type { CheckResult } from '../runtime/checks/model';
import { resultOf, verdictOf } from '../runtime/checks/verdict';
import type { Job } from '../runtime/jobs/job';
import { isApproved } from '../runtime/permissions/approvals';
import { rootOf, type Worktree } from '../runtime/checkouts/model';
import { describeInput, type ContextUsage, type Input, type PlanEntry } from '../runtime/model';
import type {
  Activity,
  Item,
  ItemBody,
  QueuedMessage,
  ReadState,
  RequestItem,
  ThreadOutcome,
  ThreadSummary,
  ThreadView,
  Turn,
} from '../runtime/history/model';

const MAX_LISTED_LENGTH = 16 * 1024;

export const itemId = (item: Item): string => `item_${item.seq}`;

function payloadOf(body: ItemBody): object {
  switch (body.type) {
    case 'userMessage':
      return {
        text: describeInput(body.input),
        nativeInputParts: body.input,
        clientUserMessageId: body.clientMessageId,
        deliveryMode: (body.steers ?? body.from) ? 'guidance' : body.queued ? 'queued' : 'normal',
        triggerKind: body.from,
      };
    case 'agentMessage':
    case 'subAgentMessage':
    case 'reasoningContent':
      return { text: body.text, subAgentId: body.subAgentId };
    case 'subAgent':
      return { ...body, type: undefined };
    case 'toolCall':
      return {
        callId: body.callId,
        toolName: body.toolName,
        providerFlatName: body.toolName,
        arguments: body.arguments,
        subAgentId: body.subAgentId,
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
      const contentItems = body.images?.map(image => ({ type: 'image', ...image }));
      return { callId, toolName, providerFlatName: toolName, result, success, structuredContent, contentItems };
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
        purpose: body.purpose,
      };
    case 'approvalRequest':
      return body.subject;
    case 'approvalResponse':
      return {
        requestId: body.requestId,
        callId: body.callId,
        approved: isApproved(body.decision),
        decision: body.decision,
        rule: body.rule,
      };
    case 'userInputRequest':
      return { requestId: body.requestId, isBlocking: true, questions: body.questions, subAgent: body.subAgent };
    case 'userInputResponse': {
      const answers = Object.entries(body.answers).map(([id, given]) => [id, { answers: given }] as const);
      return { requestId: body.requestId, response: { answers: Object.fromEntries(answers) } };
    }
    case 'error':
      return { message: body.message, code: body.code, fatal: true };
    case 'systemNotice':
      return {
        kind: body.kind,
        message: body.text,
        fallbackText: body.text,
        ...('files' in body ? { files: body.files } : body.grant && { grant: body.grant }),
      };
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

export const runningStatus = ({ waitingOnApproval, waitingOnInput }: Activity): string =>
  waitingOnApproval ? 'waitingApproval' : waitingOnInput ? 'waitingInput' : 'running';

export function wireTurn(threadId: string, turn: Turn, items?: Item[], activity?: Activity): wire.Turn {
  const { id, startedAt, completedAt, failure, usage, stopReason, waitedMs, check } = turn;
  const status = activity && turn.status === 'running' ? runningStatus(activity) : turn.status;
  const providerError = failure?.code === 'notLoggedIn' ? 'unauthorized' : failure?.cause;
  return {
    id,
    threadId,
    status,
    startedAt,
    completedAt,
    error: failure?.message,
    providerError,
    resetsAt: failure?.resetsAt,
    stopReason,
    waitedMs,
    check: check && wireCheck(check),
    tokenUsage: usage,
    items: items?.map(wireItem),
  };
}

export function wireRequest(
  threadId: string,
  item: RequestItem,
): { method: keyof ServerRequests; params: wire.RequestAddress } {
  const method = item.body.type === 'approvalRequest' ? 'item/approval/request' : 'item/tool/requestUserInput';
  const { requestId } = item.body.type === 'approvalRequest' ? item.body.subject : item.body;
  return {
    method,
    params: { ...payloadOf(item.body), threadId, turnId: item.turnId, itemId: itemId(item), requestId },
  };
}

export function wireActivity({
  activeTurnId,
  job,
  servers,
  waitingOnApproval,
  waitingOnInput = false,
  hasBackgroundWork,
  queuePaused,
  lastTurnStatus,
}: Activity): wire.ThreadActivity {
  return {
    running: !!activeTurnId,
    busy: !!(activeTurnId ?? job),
    waitingOnApproval,
    waitingOnInput,
    hasBackgroundWork,
    queuePaused,
    activeTurnId,
    lastTurnStatus,
    job: job && { id: job.id, kind: job.kind, startedAt: job.startedAt },
    servers: servers?.length ? servers : undefined,
  };
}

export function wireJobUpdate(threadId: string, job: Job): ServerNotification {
  const { id: jobId, state, command, outputTail: output, outputLength, progress } = job;
  const params = {
    threadId,
    jobId,
    isWaiting: state === 'waiting',
    command: command?.text,
    output,
    outputLength,
    progress,
  };
  return { method: 'job/updated', params };
}

export function wireQueued(
  threadId: string,
  { id, input, clientMessageId, createdAt, sendAt }: QueuedMessage,
): wire.QueuedInput {
  return {
    id,
    threadId,
    displayText: describeInput(input),
    nativeInputParts: input,
    materializedInputParts: input,
    clientUserMessageId: clientMessageId,
    status: 'queued',
    sendAt,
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

export function wireContextUsage({ used, size, cost }: ContextUsage): wire.ContextUsage {
  // DotCraft's schema requires these. Agents do not say when they compact, so that is put at the very end.
  const thresholds = {
    warningThreshold: Math.round(size * 0.8),
    errorThreshold: Math.round(size * 0.95),
    autoCompactThreshold: size,
  };
  return { tokens: used, contextWindow: size, percentLeft: Math.max(0, 1 - used / size), cost, ...thresholds };
}

export const wirePlan = (plan: PlanEntry[]): wire.Plan => ({
  title: '',
  overview: '',
  content: '',
  todos: plan.map((entry, index) => ({ id: `todo_${index + 1}`, ...entry })),
});

export const wireReadState = ({ revision, firstUnread }: ReadState = { revision: 0 }): wire.ReadState => ({
  revision: String(revision),
  firstUnread: firstUnread ? { type: firstUnread.turnId ? 'turn' : 'threadStart', ...firstUnread } : null,
});

export function wireCheck(check: CheckResult, hasChanges?: boolean): wire.CheckResult {
  return { ...resultOf(check), verdict: verdictOf(check, hasChanges) };
}

export const wireThreadOutcome = ({
  check,
  totals,
  stayedOut,
  stage,
  overlaps,
  hasPausedAutomation,
}: ThreadOutcome): wire.ThreadOutcome => ({
  check: check && { ...wireCheck(check, !!totals?.fileCount), isStale: !!check.isStale },
  totals,
  stayedOut,
  stage,
  overlaps,
  hasPausedAutomation,
});

export function wireSummary(summary: Omit<ThreadSummary, 'hasPermissions'>, activity: Activity): wire.ThreadSummary {
  const { id, archived, name, owner, createdAt, lastActiveAt, turnCount, providerId } = summary;
  return {
    ...wireThreadOutcome(summary),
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

export function wireWorktree(worktree: Worktree, workspacePath: string, sourceThreadId: string): wire.Worktree {
  const { id, path, branchName, baseRef, baseHead, createdAt } = worktree;
  const source = { workspacePath, sourceWorkspacePath: workspacePath, sourceThreadId };
  return { id, path, branchName, baseRef, baseHead, head: baseHead, createdAt, ...source };
}

export function wireCheckout(
  thread: Pick<ThreadSummary, 'id' | 'worktree'>,
  workspacePath: string,
): { effectiveWorkspacePath: string; worktree: wire.Worktree | null } {
  const worktree = thread.worktree ? wireWorktree(thread.worktree, workspacePath, thread.id) : null;
  return { effectiveWorkspacePath: rootOf(thread, workspacePath), worktree };
}

export function wireThread({ header, activity }: ThreadView, workspacePath: string): wire.Thread {
  // Required by DotCraft's schema, and the same for all our threads.
  const fixed = {
    cwd: rootOf(header, workspacePath),
    runtimeWorkspaceRoots: [rootOf(header, workspacePath)],
    ephemeral: false,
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
    ...wireCheckout(header, workspacePath),
    configuration: { mode: 'agent', ...header.config },
    queuedInputs: wireQueue(header.id, header.queue),
    contextUsage: header.contextUsage && wireContextUsage(header.contextUsage),
    forkedFromId: header.forkedFromId,
    inTerminal: header.session?.inTerminal,
    plan: header.plan && wirePlan(header.plan),
  };
}

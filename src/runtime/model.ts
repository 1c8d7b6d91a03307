import type { ChangeEvent } from './changes/model';
import type { Worktree } from './checkout';

export type Input =
  | { type: 'text'; text: string }
  | { type: 'fileRef'; path: string; displayPath?: string }
  /** A base64 data URL. */
  | { type: 'image'; url: string }
  | { type: 'localImage'; path: string; mimeType?: string };

export interface Message {
  input: Input[];
  /** The sender's own id, by which a resend is recognised. */
  clientMessageId?: string;
  /** False when the sender cannot answer approvals, in which case they are declined. */
  canApprove: boolean;
}

export interface QueuedMessage extends Message {
  id: string;
  createdAt: string;
}

export interface FileChange {
  path: string;
  kind: 'add' | 'update';
  diff?: string;
  additions: number;
  deletions: number;
}

export type Decision = 'accept' | 'acceptForSession' | 'acceptAlways' | 'decline' | 'cancel';

export interface ApprovalSubject {
  requestId: string;
  callId: string;
  approvalType: 'shell' | 'file' | 'tool';
  operation: string;
  target: string;
  scopeKey: string;
  reason: string;
  changes?: FileChange[];
}

export type ItemBody =
  | { type: 'userMessage'; input: Input[]; clientMessageId?: string; queued: boolean }
  | { type: 'agentMessage' | 'reasoningContent'; text: string }
  | { type: 'toolCall'; callId: string; toolName: string; arguments: Record<string, unknown> }
  | { type: 'toolResult'; callId: string; toolName: string; result: string; success: boolean; changes?: FileChange[] }
  | {
      type: 'commandExecution';
      callId: string;
      command: string;
      cwd: string;
      output: string;
      outcome: 'inProgress' | 'completed' | 'failed' | 'cancelled';
      exitCode?: number;
    }
  | { type: 'approvalRequest'; subject: ApprovalSubject }
  | { type: 'approvalResponse'; requestId: string; callId: string; decision: Decision }
  | { type: 'error'; code: FailureCode; message: string }
  | { type: 'systemNotice'; kind: 'contextLost' | 'stoppedEarly'; text: string }
  | FilesNotice;

export interface FilesNotice {
  type: 'systemNotice';
  kind: 'filesUndone' | 'filesReverted' | 'filesRedone' | 'filesMerged';
  text: string;
  /** The names in `text`, for a client that words the notice itself. */
  files: string;
}

export interface Item<Body extends ItemBody = ItemBody> {
  /** Its place in the thread, fixed when it starts. */
  seq: number;
  turnId: string;
  createdAt: string;
  completedAt?: string;
  body: Body;
}

export type FailureCode =
  'noAgent' | 'notLoggedIn' | 'agentCrashed' | 'modelError' | 'unsupported' | 'storageFailed' | 'internal';

export interface Usage {
  inputTokens: number;
  outputTokens: number;
  totalTokens: number;
}

export interface Turn {
  id: string;
  status: 'running' | 'completed' | 'failed' | 'cancelled';
  startedAt: string;
  completedAt?: string;
  clientMessageId?: string;
  failure?: { code: FailureCode; message: string };
  usage?: Usage;
}

export interface PlanEntry {
  content: string;
  priority: string;
  status: string;
}

export interface Owner {
  channelName: string;
  userId: string;
  channelContext?: string;
}

export interface Config {
  /** `agent`, `plan`, or `native:` and one of the agent's own mode ids. */
  mode?: string;
  providerId?: string;
  model?: string;
  approvalPolicy?: string;
  [other: string]: unknown;
}

export interface AgentSessionRef {
  providerId: string;
  sessionId: string;
  /** The mode that the session began in. A restored session reports its last one instead. */
  initialMode?: string;
}

/** What a listing needs. */
export interface ThreadSummary {
  worktree?: Worktree;
  id: string;
  name?: string;
  archived: boolean;
  owner: Owner;
  createdAt: string;
  lastActiveAt: string;
  turnCount: number;
  lastTurnStatus?: Turn['status'];
  providerId?: string;
}

export interface ThreadHeader extends Omit<ThreadSummary, 'providerId'> {
  config: Config;
  session?: AgentSessionRef;
  plan?: PlanEntry[];
  queue: QueuedMessage[];
  /** Scope keys that the user has allowed for the whole thread. */
  allowedScopes: string[];
}

export interface Activity {
  activeTurnId?: string;
  waitingOnApproval: boolean;
  queuePaused: boolean;
  lastTurnStatus?: Turn['status'];
}

export interface ThreadView {
  header: ThreadHeader;
  activity: Activity;
}

export type ApprovalItem = Item<Extract<ItemBody, { type: 'approvalRequest' }>>;

export type ThreadEvent =
  | ChangeEvent
  | { type: 'created' | 'configured'; thread: ThreadView }
  | { type: 'renamed'; name: string }
  | { type: 'modeChanged'; mode: string }
  | { type: 'archived'; archived: boolean }
  | { type: 'deleted' }
  | { type: 'activity'; activity: Activity }
  | { type: 'queue'; queue: QueuedMessage[] }
  | { type: 'plan'; plan: PlanEntry[] }
  | { type: 'turnStarted'; turn: Turn; item: Item }
  | { type: 'turnEnded'; turn: Turn; name?: string }
  | { type: 'itemStarted' | 'itemCompleted' | 'approvalResolved'; item: Item }
  | { type: 'delta'; item: Item; text: string }
  | { type: 'approvalRequested'; item: ApprovalItem; name?: string };

export type RuntimeEvent = (ThreadEvent & { threadId: string }) | { type: 'agentsChanged'; threadId?: undefined };

export const describeInput = (input: Input[]): string =>
  input
    .flatMap(part =>
      part.type === 'text' ? [part.text] : part.type === 'fileRef' ? [`@${part.displayPath ?? part.path}`] : [],
    )
    .join('\n');

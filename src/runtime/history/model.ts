// What a thread is made of, and the events that announce a change to it.
import type { ChangeEvent } from '../changes/model';
import type { Server, SetupState, Stage, Worktree } from '../checkouts/model';
import type { CheckPurpose, CheckResult, StoredCheck } from '../checks/model';
import type { Job, JobKind } from '../jobs/job';
import type {
  AgentSessionRef,
  ApprovalSubject,
  Config,
  ContextUsage,
  Decision,
  Failure,
  FailureCode,
  FileChange,
  Grant,
  Image,
  Input,
  Message,
  PlanEntry,
  Question,
  SubAgent,
  Usage,
} from '../model';

export interface QueuedMessage extends Message {
  id: string;
  createdAt: string;
}

export type NoticeKind =
  | 'contextLost'
  | 'contextHandoff'
  | 'contextMoved'
  | 'forked'
  | 'imported'
  | 'stoppedEarly'
  | 'noOutput'
  | 'ignoredResults'
  | 'agentNotice'
  | 'settingsIgnored'
  | 'sandbox'
  | 'notRemembered';

export type ItemBody =
  | { type: 'userMessage'; input: Input[]; clientMessageId?: string; queued: boolean; steers?: boolean; from?: 'check' }
  | { type: 'agentMessage' | 'subAgentMessage' | 'reasoningContent'; text: string; subAgentId?: string }
  | { type: 'toolCall'; callId: string; toolName: string; arguments: Record<string, unknown>; subAgentId?: string }
  /** It replaces the turn's earlier ones with the same `id`. */
  | ({ type: 'subAgent'; name?: string } & Omit<SubAgent, 'title' | 'cwd'>)
  | {
      type: 'toolResult';
      callId: string;
      toolName: string;
      result: string;
      success: boolean;
      changes?: FileChange[];
      images?: Image[];
    }
  | {
      type: 'commandExecution';
      callId: string;
      command: string;
      cwd: string;
      output: string;
      outcome: 'inProgress' | 'completed' | 'failed' | 'cancelled';
      exitCode?: number;
      purpose?: CheckPurpose | JobKind;
    }
  | { type: 'approvalRequest'; subject: ApprovalSubject }
  | { type: 'approvalResponse'; requestId: string; callId: string; decision: Decision; rule?: string }
  | { type: 'userInputRequest'; requestId: string; questions: Question[]; subAgent?: ApprovalSubject['subAgent'] }
  | { type: 'userInputResponse'; requestId: string; answers: Record<string, string[]> }
  | { type: 'error'; code: FailureCode; message: string }
  | { type: 'systemNotice'; kind: NoticeKind; text: string; grant?: Grant }
  | FilesNotice;

export type BodyOf<Type extends ItemBody['type']> = Extract<ItemBody, { type: Type }>;

interface FilesNotice {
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

export interface Turn {
  id: string;
  status: 'running' | 'completed' | 'failed' | 'cancelled';
  startedAt: string;
  completedAt?: string;
  clientMessageId?: string;
  /** The senders' ids of the messages that were added while it ran. */
  steeredBy?: string[];
  failure?: Failure;
  /** Why its answer was cut short, in the agent's word. */
  stopReason?: string;
  usage?: Usage;
  /** How long it waited for the user. */
  waitedMs?: number;
  check?: CheckResult;
}

export interface Owner {
  channelName: string;
  userId: string;
  channelContext?: string;
}

export interface ReadState {
  /** Grows with each change, so that a reader cannot mark as read what it has not seen. */
  revision: number;
  /** Present while the thread is unread. Without a turn, the user has marked it so. */
  firstUnread?: { turnId?: string };
}

/** Why a thread's work was not merged. */
export interface StayedOut {
  /** With `dependencies`, the check could not be given what it needs. `hook` and `refused` have a `message`. */
  reason: 'conflict' | 'uncommitted' | 'check' | 'baseFails' | 'dependencies' | 'hook' | 'refused';
  base: string;
  files?: string[];
  /** The check or the set-up that has failed. */
  command?: string;
  /** The base's commit at that failure. */
  baseTip?: string;
  /** For a failure, what the agent can be sent. */
  message?: string;
}

/** What a thread's work has come to. */
export interface ThreadOutcome {
  /** Until the next turn, update or merge. */
  stayedOut?: StayedOut | null;
  stage?: Stage;
  /** The unmerged threads whose work would conflict with this one's. */
  overlaps?: string[];
  check?: StoredCheck | null;
  totals?: { fileCount: number; additions: number; deletions: number };
  /** It is the run after which its automation has paused by itself. */
  hasPausedAutomation?: boolean;
}

/** What a listing needs. */
export interface ThreadSummary extends ThreadOutcome {
  readState?: ReadState;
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
  hasPermissions: boolean;
  /** When its scheduled message is due. */
  sendAt?: string;
  /** The agents' sessions that it has had. */
  sessionIds?: string[];
}

export interface ThreadHeader extends Omit<ThreadSummary, 'providerId' | 'hasPermissions' | 'sendAt'> {
  config: Config;
  session?: AgentSessionRef;
  plan?: PlanEntry[];
  queue: QueuedMessage[];
  /** Scope keys that the user has allowed for the whole thread. */
  allowedScopes: string[];
  /** What each of them stands for. */
  scopeTexts: Record<string, string>;
  allowsEdits: boolean;
  contextUsage?: ContextUsage;
  forkedFromId?: string;
  /** The session that it was made from, which is the user's own and is never deleted. */
  importedSessionId?: string;
  /** Its name is its first message or its agent's title, and so gives way to a later title. */
  isAutoNamed?: boolean;
}

export interface Activity {
  activeTurnId?: string;
  job?: Job;
  servers?: Server[];
  waitingOnApproval: boolean;
  waitingOnInput?: boolean;
  hasBackgroundWork?: boolean;
  queuePaused: boolean;
  lastTurnStatus?: Turn['status'];
}

export interface ThreadView {
  header: ThreadHeader;
  activity: Activity;
}

export type RequestItem = Item<BodyOf<'approvalRequest' | 'userInputRequest'>>;

export type ThreadEvent =
  | ChangeEvent
  | { type: 'worktreeUpdated'; setup?: SetupState }
  | { type: 'created' | 'configured' | 'historyChanged'; thread: ThreadView }
  | { type: 'renamed'; name: string }
  | { type: 'modeChanged'; mode: string }
  | { type: 'archived'; archived: boolean }
  | { type: 'deleted' }
  | { type: 'readState'; readState: ReadState }
  | { type: 'outcome'; outcome: ThreadOutcome; sendAt?: string }
  | { type: 'activity'; activity: Activity }
  | { type: 'jobUpdated'; job: Job }
  | { type: 'queue'; queue: QueuedMessage[] }
  | { type: 'plan'; plan: PlanEntry[] }
  | { type: 'turnStarted'; turn: Turn; item?: Item }
  | { type: 'turnEnded'; turn: Turn; name?: string }
  | { type: 'itemStarted' | 'itemCompleted' | 'approvalResolved' | 'questionResolved'; item: Item }
  | { type: 'delta'; item: Item; text: string }
  | { type: 'retrying'; turnId: string; text: string }
  | { type: 'contextUsed'; usage: ContextUsage; turnId?: string }
  | { type: 'approvalRequested' | 'questionAsked'; item: RequestItem; name?: string };

export type RuntimeEvent =
  | (ThreadEvent & { threadId: string })
  | { type: 'agentsChanged'; threadId?: undefined }
  | { type: 'checkChanged'; threadId?: undefined }
  | { type: 'preferencesChanged'; threadId?: undefined }
  | { type: 'jobsChanged'; threadId?: undefined };

export const scheduledTime = (queue: QueuedMessage[]): string | undefined => queue.find(({ sendAt }) => sendAt)?.sendAt;

export const isDue = ({ sendAt }: Pick<QueuedMessage, 'sendAt'>): boolean =>
  !sendAt || Date.parse(sendAt) <= Date.now();

import type { ChangeEvent } from './changes/model';
import type { CheckPurpose, CheckResult, StoredCheck } from './checks/model';
import type { SetupState, Worktree } from './checkouts/model';

export type Input =
  | { type: 'text'; text: string }
  | { type: 'fileRef'; path: string; displayPath?: string }
  /** A base64 data URL. */
  | { type: 'image'; url: string }
  | { type: 'localImage'; path: string; mimeType?: string };

/** The start of an ordinary command, or else the whole of any other. */
export interface CommandRule {
  text: string;
  exact: boolean;
}

/** What is allowed in one turn without a question. */
interface Grants {
  commands: CommandRule[];
  edits: boolean;
}

export interface Message {
  input: Input[];
  /** The sender's own id, by which a resend is recognised. */
  clientMessageId?: string;
  /** False when the sender cannot answer approvals, in which case they are declined. */
  canApprove: boolean;
  /** The same for questions, which are then left unanswered. */
  canAnswer?: boolean;
  grants?: Grants;
  /** It waits in the queue until this time. */
  sendAt?: string;
}

export interface QueuedMessage extends Message {
  id: string;
  createdAt: string;
}

export interface FileChange {
  path: string;
  kind: 'add' | 'update' | 'delete' | 'move';
  movedFrom?: string;
  diff?: string;
  additions: number;
  deletions: number;
}

export type Decision = 'accept' | 'acceptForSession' | 'acceptAlways' | 'decline' | 'cancel';

/** The answer to an approval or a question. */
export interface Reply {
  decision: Decision;
  /** One of the agent's own options. */
  optionId?: string;
  /** Why it was declined. */
  reason?: string;
  remember?: 'threadEdits' | 'commandRules';
  /** The rules that gave this answer in the user's place. */
  rule?: string;
  /** By question. */
  answers?: Record<string, string[]>;
}

export interface ApprovalOption {
  id: string;
  name: string;
  kind: string;
}

export interface Question {
  id: string;
  header: string;
  question: string;
  options: { label: string; description: string }[];
  /** Whether it takes free text. */
  isOther: boolean;
  isSecret: boolean;
  allowsSeveral?: boolean;
  isRequired?: boolean;
  isNumber?: boolean;
}

export interface Image {
  mimeType: string;
  data: string;
}

export interface ApprovalSubject {
  requestId: string;
  callId: string;
  approvalType: 'shell' | 'file' | 'tool';
  operation: string;
  target: string;
  scopeKey: string;
  reason: string;
  changes?: FileChange[];
  /** A plan to approve, in Markdown. */
  plan?: string;
  options?: ApprovalOption[];
  /** The standing permissions that would cover it. */
  offers?: { threadEdits?: boolean; commandRules?: CommandRule[]; commandPrefix?: string };
}

export type NoticeKind =
  | 'contextLost'
  | 'contextHandoff'
  | 'forked'
  | 'imported'
  | 'stoppedEarly'
  | 'noOutput'
  | 'agentNotice'
  | 'settingsIgnored'
  | 'notRemembered'
  | 'rulesSwitchedOff';

export type ItemBody =
  | { type: 'userMessage'; input: Input[]; clientMessageId?: string; queued: boolean; steers?: boolean; from?: 'check' }
  | { type: 'agentMessage' | 'reasoningContent'; text: string }
  | { type: 'toolCall'; callId: string; toolName: string; arguments: Record<string, unknown> }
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
      purpose?: CheckPurpose;
    }
  | { type: 'approvalRequest'; subject: ApprovalSubject }
  | { type: 'approvalResponse'; requestId: string; callId: string; decision: Decision; rule?: string }
  | { type: 'userInputRequest'; requestId: string; questions: Question[] }
  | { type: 'userInputResponse'; requestId: string; answers: Record<string, string[]> }
  | { type: 'error'; code: FailureCode; message: string }
  | { type: 'systemNotice'; kind: NoticeKind; text: string }
  | FilesNotice;

export type BodyOf<Type extends ItemBody['type']> = Extract<ItemBody, { type: Type }>;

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

export interface Failure {
  code: FailureCode;
  message: string;
  /** Which kind of `modelError` it is, where that is known. */
  cause?: 'rateLimitExceeded' | 'contextWindowExceeded' | 'badRequest' | 'serverOverloaded';
  /** When the limit ends, where the agent says so. */
  resetsAt?: string;
}

export interface ContextUsage {
  used: number;
  size: number;
  cost?: { amount: number; currency: string };
}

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
  /** The agent's other settings, by id. */
  options?: Record<string, string>;
  approvalPolicy?: string;
  [other: string]: unknown;
}

export interface AgentSessionRef {
  providerId: string;
  sessionId: string;
  /** The mode that the session began in. A restored session reports its last one instead. */
  initialMode?: string;
  /** It is new to a thread that has a past, and has not yet taken in that conversation. */
  needsHistory?: boolean;
  /** The last try to restore it failed for no clear reason. */
  restoreFailed?: boolean;
  /** Whether its agent can delete it. */
  deletable?: boolean;
  /** How much of its replay the thread has. The next prompt from here ends it. */
  mark?: ReplayMark;
  /** It was handed to the agent's own command line, and has not been read since. */
  inTerminal?: boolean;
}

/** A place in a session's replay: after so many turns, of which the last had this text and so many steps. */
export interface ReplayMark {
  turns: number;
  textLength: number;
  textDigest: string;
  steps: number;
  readAt: string;
}

export interface ReadState {
  /** Grows with each change, so that a reader cannot mark as read what it has not seen. */
  revision: number;
  /** Present while the thread is unread. Without a turn, the user has marked it so. */
  firstUnread?: { turnId?: string };
}

/** What a thread's work has come to. */
export interface ThreadOutcome {
  check?: StoredCheck | null;
  totals?: { fileCount: number; additions: number; deletions: number };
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
  /** The agents' sessions that it has had. A summary from an older release lacks them. */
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
  | { type: 'outcome'; outcome: ThreadOutcome }
  | { type: 'activity'; activity: Activity }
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
  | { type: 'checkChanged'; threadId?: undefined };

/** A message's text, and the files that the text does not mention. */
export function describeInput(input: Input[]): string {
  const texts = input.flatMap(part => (part.type === 'text' ? part.text : []));
  return input
    .flatMap(part => {
      if (part.type !== 'fileRef') return part.type === 'text' ? part.text : [];
      const mention = `@${part.displayPath ?? part.path}`;
      return texts.some(text => text.includes(mention)) ? [] : mention;
    })
    .join('\n');
}

// Wire shapes of conversations. Little beyond ids is required, because DotCraft's generations differ.
import type { Job } from './jobs';
import type { SandboxGrant } from './sandbox';
import type { Server } from './surroundings';

export interface InputPart {
  type: string;
  text?: string | null;
  path?: string | null;
  displayPath?: string | null;
  url?: string | null;
  name?: string | null;
  mimeType?: string | null;
  fileName?: string | null;
  /** In a listing of the queue, a large image has this in place of its `url`. */
  omitted?: boolean;
  /** Of a `contextRef`, which DotCraft's own clients attach. */
  context?: Partial<Record<'kind' | 'title' | 'fileName' | 'text' | 'preview' | 'selectedText' | 'comment', string>>;
}

export interface FileChange {
  path: string;
  /** `add` or `update`, and from the bundled AppServer also `delete` or `move`. */
  kind: string;
  movedFrom?: string;
  /** Unified format. Left out when it is too large. */
  diff?: string;
  additions?: number;
  deletions?: number;
  truncated?: boolean;
}

export type ApprovalDecision = 'accept' | 'acceptForSession' | 'acceptAlways' | 'decline' | 'cancel';

/** The start of a command, or with `exact` the whole of one. */
export interface CommandRule {
  text: string;
  exact: boolean;
}

interface ApprovalDetails {
  requestId: string;
  approvalType: string;
  /** The command for `shell`, else the verb. */
  operation: string;
  target: string;
  scopeKey: string;
  reason?: string;
  callId?: string;
  /** What `acceptAlways` would remember. Sent by DotCraft only. */
  shell?: { rememberedPrefixes?: string[][]; remembersExactCommand?: boolean };
  /** This and the rest are sent by the bundled AppServer only. */
  changes?: FileChange[];
  /** Who asks, if it is not the thread's own agent. */
  subAgent?: { id: string; name?: string };
  /** The agent's own choices. */
  options?: { id: string; name: string; kind: string }[];
  /** The standing permissions that would cover this request. */
  offers?: { threadEdits?: boolean; commandRules?: CommandRule[] };
  /** It is the sandbox that asks, for this. */
  grant?: SandboxGrant;
  /** A plan to approve, in Markdown. */
  plan?: string;
}

/** All but `decision` is understood by the bundled AppServer only. */
export interface ApprovalReply {
  decision: ApprovalDecision;
  optionId?: string;
  /** Why it was declined. The agent is told at once. */
  reason?: string;
  remember?: 'threadEdits' | 'commandRules';
}

export interface RequestAddress {
  threadId: string;
  turnId: string;
  itemId: string;
  requestId: string;
}

export type ApprovalRequest = ApprovalDetails & RequestAddress;

export interface Question {
  id: string;
  header?: string;
  question: string;
  options?: { label: string; description?: string }[];
  isOther?: boolean;
  isSecret?: boolean;
  /** This and the rest are sent by the bundled AppServer only. */
  allowsSeveral?: boolean;
  isRequired?: boolean;
  isNumber?: boolean;
}

export interface UserInputRequest extends RequestAddress, Pick<ApprovalDetails, 'subAgent'> {
  isBlocking?: boolean;
  questions: Question[];
}

export type Answers = Record<string, { answers: string[] }>;

/** As it is on the wire. `parseItem` gives its payload a type. */
export interface Item {
  id: string;
  turnId: string;
  type: string;
  status: string;
  createdAt?: string;
  completedAt?: string;
  payloadKind?: string;
  payload?: unknown;
}

export interface CheckResult {
  command: string;
  status: 'passed' | 'failed';
  /** Absent when it was ended at its time limit. */
  exitCode?: number;
  attempts: number;
  /** It fails without the turn's changes too. */
  failedBefore?: boolean;
  /** But its output now names failures that it did not name then. */
  hasNewFailures?: boolean;
  /** The files with tests that the thread deleted or skipped, and the tests and scripts that it changed after a failure. */
  testsChanged?: string[];
  /** The run before it, on the same files, ended the other way. */
  flaky?: boolean;
  /** Somebody changed files while it ran, so it holds for none. */
  changedDuringRun?: boolean;
  /** What it comes to. A failure stays one while it is stale, for as long as the thread has changed files. */
  verdict: Verdict;
}

/** `doubtful` is a pass with `testsChanged` or `flaky`. */
export type Verdict = 'passed' | 'doubtful' | 'failed' | 'failedBefore' | 'stale';

/** Why a thread's work was not merged. */
export interface StayedOut {
  /**
   * `uncommitted`: the base has uncommitted or unsaved changes in `files`. `baseFails`: the check fails without the work
   * too. `dependencies`: the check could not be given what it needs. `hook` and `refused` have a `message`.
   */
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

/** Work that was applied, or is on another branch, counts as `merged`. */
export type Stage = 'empty' | 'unmerged' | 'conflict' | 'published' | 'merged' | 'discarded';

/** What a thread's work has come to. Sent by the bundled AppServer only. */
export interface ThreadOutcome {
  /** Stale once the files differ from those that were checked. */
  check?: (CheckResult & { isStale: boolean }) | null;
  totals?: { fileCount: number; additions: number; deletions: number } | null;
  /** It holds until the next turn, update or merge. */
  stayedOut?: StayedOut | null;
  /** Of a worktree's work. One that an earlier release has discarded has none. */
  stage?: Stage;
  /** The unmerged threads whose work would conflict with this one's. */
  overlaps?: string[];
  /** It is the run after which its automation has paused by itself. */
  hasPausedAutomation?: boolean;
}

export interface ReadState {
  revision: string;
  /** Null once the thread has been read. */
  firstUnread?: { type?: string; turnId?: string } | null;
}

export interface Turn {
  id: string;
  threadId: string;
  status: string;
  startedAt?: string;
  completedAt?: string;
  error?: string | null;
  providerError?: string | null;
  /** When the limit that failed it ends. This and the next three are sent by the bundled AppServer only. */
  resetsAt?: string;
  /** Why the answer was cut short, if it was: `max_tokens`, `max_turn_requests` or `refusal`. */
  stopReason?: string;
  /** How long it waited for the user. */
  waitedMs?: number;
  check?: CheckResult;
  tokenUsage?: { inputTokens: number; outputTokens: number; totalTokens: number };
  items?: Item[] | null;
}

export interface ThreadActivity {
  running?: boolean;
  busy?: boolean;
  waitingOnApproval?: boolean;
  waitingOnInput?: boolean;
  waitingOnPlanConfirmation?: boolean;
  queuePaused?: boolean;
  hasBackgroundWork?: boolean;
  activeTurnId?: string | null;
  /** What DotCraft does to the thread outside any turn, such as `compacting`. */
  maintenanceKind?: string | null;
  /** This and the rest are sent by the bundled AppServer only. */
  lastTurnStatus?: string;
  job?: Job;
  servers?: Server[];
}

export interface ThreadConfig {
  mode?: string | null;
  providerId?: string | null;
  model?: string | null;
  reasoning?: { enabled?: boolean; effort?: string } | null;
  /** The values of the agent's other settings, by id. Kept by the bundled AppServer only. */
  options?: Record<string, string> | null;
  /** It works in the sandbox, and is not asked. Known to the bundled AppServer only. */
  sandbox?: boolean | null;
  [other: string]: unknown;
}

export interface QueuedInput {
  id: string;
  threadId?: string;
  displayText?: string;
  nativeInputParts?: InputPart[];
  materializedInputParts?: InputPart[];
  clientUserMessageId?: string;
  /** It is scheduled, and waits for this time. Sent by the bundled AppServer only. */
  sendAt?: string;
  status?: string;
  createdAt?: string;
}

export interface Plan {
  title?: string;
  overview?: string;
  content?: string;
  todos?: { id: string; content: string; priority?: string; status: string }[];
}

export interface Worktree {
  id: string;
  path: string;
  branchName: string;
  baseRef?: string;
  baseHead?: string;
  head?: string;
  workspacePath?: string;
  sourceWorkspacePath?: string;
  sourceThreadId?: string;
  createdAt?: string;
}

export interface ThreadSummary extends ThreadOutcome {
  id: string;
  status: string;
  displayName?: string | null;
  originChannel?: string;
  createdAt?: string;
  lastActiveAt?: string;
  turnCount?: number;
  runtime?: ThreadActivity | null;
  source?: { kind?: string; subAgent?: { parentThreadId?: string } } | null;
  /** The thread's agent. Sent by the bundled AppServer only. */
  providerId?: string | null;
  /** When its scheduled message is due. Only in the bundled AppServer's `thread/list` and `thread/outcome/updated`. */
  sendAt?: string;
  effectiveWorkspacePath?: string;
  worktree?: Worktree | null;
  /** On the wire it stands beside the thread. A client puts it here. */
  readState?: ReadState;
}

export interface ContextUsage {
  tokens: number;
  contextWindow: number;
  /** From 0 to 1. */
  percentLeft: number;
  /** Sent by the bundled AppServer only. */
  cost?: { amount: number; currency: string };
}

/** What DotCraft works towards in a thread, over as many turns as it takes. */
export interface Goal {
  objective: string;
  /** `active`, `paused`, `blocked`, `usageLimited`, `budgetLimited` or `complete`. */
  status: string;
  tokenBudget?: number | null;
  tokensUsed?: number;
}

export interface Thread extends ThreadSummary {
  goal?: Goal | null;
  contextUsage?: ContextUsage | null;
  forkedFromId?: string | null;
  /** It was handed to its agent's own command line. Sent by the bundled AppServer only. */
  inTerminal?: boolean;
  workspacePath?: string;
  configuration?: ThreadConfig | null;
  queuedInputs?: QueuedInput[] | null;
  plan?: Plan | null;
  turns?: Turn[] | null;
}

export interface Choice {
  id: string;
  displayName?: string;
  description?: string;
  isDefault?: boolean;
}

interface Model extends Choice {
  /** Sent by DotCraft only. */
  reasoning?: {
    supportedEfforts?: { effort: string; label?: string }[];
    defaultEffort?: string;
    supportsDisable?: boolean;
  } | null;
}

export interface ModelList {
  success: boolean;
  models?: Model[];
  /** Sent by the bundled AppServer only. */
  modes?: Choice[];
  /** The agent's other settings, such as effort. A thread keeps its own in `configuration.options`, by id. */
  options?: { id: string; displayName: string; description?: string; choices: Choice[] }[];
  providerId?: string;
  errorCode?: string;
  errorMessage?: string;
}

export interface Provider extends Choice {
  /** Whether it is known to read and write files through the editor. */
  usesEditorFiles?: boolean;
  /** Its edits go through the editor, but what its model reads comes from the disk. */
  readToolUsesDisk?: boolean;
  /** Where it keeps a list of trusted folders. Until it is `trusted`, it ignores the project's own instructions. */
  folderTrust?: string;
  /** Its own command line can go on with a thread. */
  resumesInTerminal?: boolean;
  /** Why it may change things without asking. */
  approvalWarning?: string;
}

export interface ProviderList {
  providers?: Provider[];
  /** Well-known agents, with how to get them. This and the rest come from the bundled AppServer only. */
  wellKnown?: {
    id: string;
    displayName: string;
    installed: boolean;
    canReinstall?: boolean;
    install: string;
    login: string;
  }[];
  settingsError?: string;
}

// What agents, permissions and threads all speak of.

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

export const GRANT_KINDS = ['host', 'port', 'read', 'write', 'env'] as const;

/** Something that the sandbox withholds unless the user allows it. */
export interface Grant {
  kind: (typeof GRANT_KINDS)[number];
  value: string;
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
  /** It is ours, and not the user's. */
  from?: 'check';
  /** It waits in the queue until this time. */
  sendAt?: string;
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

/** Both sides are the whole file, wherever that could be worked out. */
export interface ProposedEdit {
  path: string;
  /** Undefined for a new file. */
  oldText?: string;
  /** Undefined for a file that is deleted. */
  newText?: string;
  movedFrom?: string;
}

/** An agent to which the thread's agent, or another sub-agent, has handed work. */
export interface SubAgent {
  id: string;
  /** The sub-agent that started it, if one did. */
  parentId?: string;
  title?: string;
  task?: string;
  cwd?: string;
  /** With `unknown`, its agent has lost sight of it. */
  state: 'running' | 'completed' | 'failed' | 'cancelled' | 'unknown';
  error?: string;
  canStop: boolean;
}

/** All that is known so far about one tool call, in one form for every agent. */
export interface ToolCall {
  id: string;
  /** A call of the kind `wait` lasts while sub-agents work, and does nothing itself. */
  kind: 'command' | 'read' | 'search' | 'edit' | 'plan' | 'wait' | 'other';
  title: string;
  status: 'pending' | 'running' | 'completed' | 'failed';
  /** What the agent says of the call before it runs. For a plan, the plan. */
  description?: string;
  command?: string;
  cwd?: string;
  paths: string[];
  input?: Record<string, unknown>;
  edits: ProposedEdit[];
  output: string;
  /** What the latest report added to `output`, where the agent sends it in pieces. */
  appended?: string;
  images?: Image[];
  exitCode?: number;
  /** It has a server outside the sandbox act. */
  leavesSandbox?: boolean;
  /** It is no call of the agent's, but a connection that waits for this. */
  grant?: Grant;
  subAgent?: SubAgent;
  /** The sub-agents that a `wait` is for, where the agent says so. */
  awaited?: string[];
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
  /** Who asks, if it is not the thread's own agent. */
  subAgent?: { id: string; name?: string };
  /** A plan to approve, in Markdown. */
  plan?: string;
  options?: ApprovalOption[];
  /** The standing permissions that would cover it. */
  offers?: { threadEdits?: boolean; commandRules?: CommandRule[] };
  /** What allowing it gives the sandbox. */
  grant?: Grant;
}

export type FailureCode =
  | 'noAgent'
  | 'notLoggedIn'
  | 'agentCrashed'
  | 'modelError'
  | 'unsupported'
  | 'storageFailed'
  | 'timeLimit'
  | 'internal';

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

export interface PlanEntry {
  content: string;
  priority: string;
  status: string;
}

export interface Config {
  /** `agent`, `plan`, or `native:` and one of the agent's own mode ids. */
  mode?: string;
  providerId?: string;
  model?: string;
  /** The agent's other settings, by id. */
  options?: Record<string, string>;
  approvalPolicy?: string;
  /** Its agent and its check are confined, and what stays inside is allowed without asking. */
  sandbox?: boolean;
  [other: string]: unknown;
}

export interface AgentSessionRef {
  providerId: string;
  sessionId: string;
  /** The mode that the session began in. A restored session reports its last one instead. */
  initialMode?: string;
  /** Its agent runs in the sandbox, and keeps it in the home there. */
  isSandboxed?: boolean;
  /** It is new to a thread that has a past, and has not yet taken in that conversation. */
  needsHistory?: boolean;
  /** The last try to restore it failed for no clear reason. */
  restoreFailed?: boolean;
  hasSubAgents?: boolean;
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

export interface CommandEnd {
  outcome: 'completed' | 'failed' | 'cancelled';
  exitCode?: number;
}

/** Follows one command that we run by ourselves. */
export interface CommandObserver {
  write(text: string): void;
  end(end: CommandEnd): void;
}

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

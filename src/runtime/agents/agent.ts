import type { WorkspaceFiles } from '../checkouts/files/workspaceFiles';
import type { Surroundings } from '../checkouts/surroundings';
import type {
  AgentSessionRef,
  ApprovalOption,
  Config,
  ContextUsage,
  Input,
  PlanEntry,
  Question,
  Reply,
  SubAgent,
  ToolCall,
  Usage,
} from '../model';
import type { OnBlocked } from '../sandbox/model';
import type { Sandboxes } from '../sandbox/sandboxes';

/** Why an agent is given the conversation so far as text. */
export type Handover = 'contextLost' | 'contextHandoff' | 'contextMoved';

/** Where an agent reports on one thread, at any time. What it says or asks between turns begins a turn. */
export interface SessionListener {
  /** The session that a prompt is about to go to. */
  session(session: AgentSessionRef, handover?: Handover): void;
  text(words: AgentWords): void;
  tool(call: ToolCall): void;
  subAgent(subAgent: SubAgent): void;
  /** The agent writes this file through us, which `work` does. */
  write(file: string, work: () => Promise<void>): Promise<void>;
  plan(entries: PlanEntry[]): void;
  /** `settingsIgnored` is for what the user has set up and the agent goes without. */
  notice(text: string, kind?: 'settingsIgnored'): void;
  retrying(text: string): void;
  blocked: OnBlocked;
  /** `withdrawn` aborts when the agent no longer needs the answer. */
  approve(call: ToolCall, withdrawn: AbortSignal, options?: ApprovalOption[]): Promise<Reply>;
  ask(questions: Question[], withdrawn: AbortSignal, subAgent?: SubAgent): Promise<Reply>;
  /** The agent is in this mode, which is not the one that it was told. */
  modeChanged(mode: string): void;
  contextUsed(usage: ContextUsage): void;
  titled(title: string): void;
  /** The session's `isOpen` or `hasBackgroundWork` has changed. */
  stateChanged(): void;
}

export type AgentSettings = Pick<Config, 'providerId' | 'model' | 'mode' | 'options' | 'sandbox'>;

export interface TurnRequest extends AgentSettings {
  session?: AgentSessionRef;
  input: Input[];
  /** The conversation before this input, for an agent that does not know it. Empty if there is none. */
  history(): string;
}

export interface TurnOutcome {
  cancelled: boolean;
  /** It was cancelled before the agent got the input. */
  unsent?: boolean;
  /** Why the answer ended before the model was done. */
  stoppedEarly?: string;
  /** The same in the agent's own word, such as `max_tokens`. */
  stopReason?: string;
  usage?: Usage;
}

/** What a change of mode means for the turn that is running. */
export interface ModeEffect {
  /** What the mode lets the agent do without asking. */
  allows?: 'edits' | 'everything';
  /** The mode is stricter, and the agent takes it up only with its next prompt. */
  needsNewPrompt: boolean;
}

export interface Choice {
  id: string;
  displayName: string;
  description?: string;
  isDefault?: boolean;
}

export type FolderTrust = 'trusted' | 'undecided' | 'refused';

export interface AgentCatalog {
  providers: (Choice & {
    usesEditorFiles: boolean;
    readToolUsesDisk: boolean;
    resumesInTerminal: boolean;
    approvalWarning?: string;
    folderTrust?: FolderTrust;
  })[];
  wellKnown: {
    id: string;
    displayName: string;
    installed: boolean;
    canReinstall: boolean;
    install: string;
    login: string;
  }[];
  settingsError?: string;
}

export interface AgentOptions {
  providerId: string;
  models: Choice[];
  modes: Choice[];
  options: (Choice & { choices: Choice[] })[];
}

export interface AgentCommand {
  name: string;
  description: string;
  hint?: string;
}

export interface TerminalCommand {
  command: string;
  args: string[];
  env: Record<string, string>;
}

export type SignInMethod = { id: string; name: string; description?: string } & (
  { kind: 'key' | 'agent' } | ({ kind: 'terminal' } & TerminalCommand)
);

export type SignInInput = { key?: string } & Pick<Reply, 'answers'>;

/** One thread's conversation with its agent. Nothing runs until it is used, and then it listens until it is idle. */
export interface AgentSession {
  /** Whether a running agent has it, and so may speak. */
  readonly isOpen: boolean;
  readonly hasBackgroundWork: boolean;
  /** Lasts until the agent's sub-agents have ended too. Settles soon after `interrupt` aborts, whatever they do. */
  prompt(request: TurnRequest, interrupt: AbortSignal): Promise<TurnOutcome>;
  /** The same for work that the agent has begun by itself. */
  follow(interrupt: AbortSignal): Promise<TurnOutcome>;
  /** Adds input to the running prompt. False where the agent has not taken it, and undefined where it takes none. */
  inject(input: Input[]): Promise<boolean> | undefined;
  /** False if it does not run, or cannot be stopped by itself. */
  stopSubAgent(id: string): boolean;
  /** Applies settings to an open session at once. */
  configure(settings: AgentSettings): Promise<ModeEffect | undefined>;
}

/** What an agent needs of a checkout. */
export interface AgentPlace {
  root: string;
  files: WorkspaceFiles;
  surroundings: Surroundings;
  sandboxes: Sandboxes;
  isSandboxed?: boolean;
}

export const placeFor = (
  { root, files, surroundings, sandboxes }: AgentPlace,
  { sandbox }: AgentSettings,
): AgentPlace => ({ root, files, surroundings, sandboxes, isSandboxed: sandbox });

export interface PastConversation {
  id: string;
  title?: string;
  updatedAt?: string;
}

/** A piece of a message or a thought. */
export interface Words {
  type: 'userMessage' | 'agentMessage' | 'reasoningContent';
  text: string;
  /** A new one starts a new message. */
  messageId?: string;
}

export interface AgentWords extends Words {
  type: 'agentMessage' | 'reasoningContent';
  subAgent?: SubAgent;
}

export type PastStep = AgentWords | { type: 'tool'; call: ToolCall } | { type: 'subAgent'; subAgent: SubAgent };

export interface PastTurn {
  /** The user's message. Empty where the agent spoke first. */
  text: string;
  steps: PastStep[];
}

export type SessionName = Pick<AgentSessionRef, 'providerId' | 'sessionId'>;

/** The conversations that the agents keep by themselves, whichever client they were held in. */
export interface AgentHistory {
  /** The folder's. Where only starting the agent would tell, and it may not be, they are those that it listed last. */
  list(providerId: string, mayStart: boolean): Promise<{ conversations: PastConversation[]; isCurrent: boolean }>;
  read(session: SessionName, place: AgentPlace): Promise<{ title?: string; turns: PastTurn[] }>;
  /** Has our processes let go of a session, and gives the command that opens it in the agent's own command line. */
  release(session: SessionName, place: AgentPlace): Promise<TerminalCommand>;
}

/** Whatever does the threads' work. Its failures are `TurnFailure`s. */
export interface Agents {
  catalog(): Promise<AgentCatalog>;
  /** With `session`, what that session offers if it is open. */
  options(providerId?: string, session?: AgentSessionRef, place?: AgentPlace): Promise<AgentOptions>;
  commands(providerId?: string, place?: AgentPlace): Promise<AgentCommand[]>;
  installCommand(providerId: string): Promise<TerminalCommand & { packages: string[] }>;
  signInMethods(providerId?: string): Promise<{ providerId: string; methods: SignInMethod[] }>;
  /** Gives the agent's questions if it has any, and is then called again with the answers. */
  signIn(providerId: string | undefined, methodId: string, input: SignInInput): Promise<Question[] | undefined>;
  /** Tells an agent, in its own settings, that the user trusts the folder. */
  trustFolder(providerId: string): Promise<void>;
  /** Gets an agent ready for a new thread's first message. A failure is left for that message to meet. */
  warm(providerId: string | undefined, checkout: AgentPlace): void;
  /** Ends the agents that run in a checkout, so that it can be removed. */
  leave(root: string): Promise<void>;
  session(listener: SessionListener, checkout: AgentPlace): AgentSession;
  /** Tells the agent that a session's thread has been deleted. With `close` it keeps the session in its history. */
  discard(session: AgentSessionRef, how: 'close' | 'delete'): void;
  history(): Promise<AgentHistory>;
  onCatalogChange(listener: () => void): void;
  close(): Promise<void>;
}

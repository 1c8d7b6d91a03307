import type { AgentSessionRef, Decision, Input, PlanEntry, Usage } from './model';

export interface ProposedEdit {
  path: string;
  /** Undefined for a new file. */
  oldText?: string;
  newText: string;
}

/** All that is known so far about one tool call, in one form for every agent. */
export interface ToolCall {
  id: string;
  kind: 'command' | 'read' | 'edit' | 'other';
  title: string;
  status: 'pending' | 'running' | 'completed' | 'failed';
  /** What the agent says of the call before it runs. For some it is the only word on where a command runs. */
  description?: string;
  command?: string;
  cwd?: string;
  paths: string[];
  input?: Record<string, unknown>;
  edits: ProposedEdit[];
  output: string;
  exitCode?: number;
}

/** Where an agent reports on one thread. */
export interface SessionListener {
  session(session: AgentSessionRef, contextLost: boolean): void;
  /** A new `messageId` starts a new message. */
  text(type: 'agentMessage' | 'reasoningContent', text: string, messageId?: string): void;
  tool(call: ToolCall): void;
  plan(entries: PlanEntry[]): void;
  /** `withdrawn` aborts when the agent no longer needs the answer. */
  approve(call: ToolCall, withdrawn: AbortSignal): Promise<Decision>;
}

export interface TurnRequest {
  providerId?: string;
  model?: string;
  mode?: string;
  session?: AgentSessionRef;
  input: Input[];
}

export interface TurnOutcome {
  cancelled: boolean;
  /** Why the answer ended before the model was done. */
  stoppedEarly?: string;
  usage?: Usage;
}

export interface Choice {
  id: string;
  displayName: string;
  description?: string;
  isDefault?: boolean;
}

export interface AgentCatalog {
  providers: (Choice & { usesEditorFiles: boolean; readToolUsesDisk: boolean })[];
  wellKnown: { id: string; displayName: string; installed: boolean; install: string; login: string }[];
  settingsError?: string;
}

export interface AgentOptions {
  providerId: string;
  models: Choice[];
  modes: Choice[];
}

/** One thread's conversation with its agent. Nothing runs until it is used. */
export interface AgentSession {
  /** Settles soon after `interrupt` aborts, whatever the agent does. */
  prompt(request: TurnRequest, interrupt: AbortSignal): Promise<TurnOutcome>;
}

/** Whatever does the threads' work. Its failures are `TurnFailure`s. */
export interface Agents {
  catalog(): Promise<AgentCatalog>;
  options(providerId?: string): Promise<AgentOptions>;
  session(listener: SessionListener): AgentSession;
  onCatalogChange(listener: () => void): void;
  close(): Promise<void>;
}

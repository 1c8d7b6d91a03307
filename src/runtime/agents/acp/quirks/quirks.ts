import type { RequestPermissionRequest, SessionUpdate, ToolCallUpdate } from '@agentclientprotocol/sdk';
import type { Environment } from '../../../../system/process/programs';
import type { FolderTrust, ModeEffect, PastConversation, Words } from '../../agent';
import type { Question, ToolCall } from '../../../model';

/** What an agent's private signs can mean for one session. */
export interface Signals {
  modeIs(modeId: string): void;
  retrying(reason: string, attempt?: number): void;
  /** The prompt has failed, however the agent ends it. */
  fails(reason: string): void;
  /** The same, and waiting for the agent to give up is no use. */
  hopeless(reason: string): void;
  /** Whether the agent is at work, with or without a prompt. */
  working(is: boolean): void;
  backgroundWork(has: boolean): void;
  /** When the usage limit that has been reached ends. Undefined while none has been. */
  limitEnds(at: Date | undefined): void;
}

/** Reads one session's private signs. */
export interface Watcher {
  /** True for an update that was such a sign, and is to be shown no further. */
  update?(update: SessionUpdate): boolean;
  notification?(method: string, params: unknown): void;
}

export interface Launch {
  args: string[];
  env: Environment;
  /** Runs the agent's program with other arguments. Gives its output, or undefined if it fails. */
  run: (args: string[]) => Promise<string | undefined>;
}

/** What an agent needs in the sandbox. Files and folders are named as they usually lie in the home. */
export interface SandboxNeeds {
  /** Patterns for its own service. */
  hosts: string[];
  /** Its own variables, which it gets although they are secret. */
  variables: RegExp;
  /** A file is copied at each start, and a folder can be read. */
  settings?: string[];
  /** A setting without what concerns other projects. */
  trim?(name: string, text: string, cwd: string): string | undefined;
  /** JSON files whose tokens it renews. */
  logins?: string[];
  /** The variables that move one of its folders elsewhere, by folder. */
  movedBy?: Record<string, string>;
  /** Where it keeps each conversation in a file that has the session's id in its name. */
  historyFolder?(env: Environment, cwd: string): string;
  /** In place of `askingMode`, where that would have it try each command under limits of its own first. */
  mode?: string;
}

export const within = (folder: string, ...names: string[]): string[] => names.map(name => `${folder}/${name}`);

/** A well-known agent: how to find and get it, and where it departs from the general path. */
export interface Quirks {
  id: string;
  displayName: string;
  command: string;
  args: string[];
  /** Recognises it by its command line or by the name that it reports. */
  pattern: RegExp;
  /** The npm packages, each at the version that is tested. */
  packages: string[];
  nodeMajor: number;
  login: string;
  /** The arguments with which its own command signs the user in. */
  loginArgs?: string[];
  /** The arguments with which its own command opens a session. */
  resumeArgs?(sessionId: string): string[];
  /** For an agent that gives a session's title only in its list: what it calls one that has none yet. */
  listsUntitledAs?: RegExp;
  /** Its reason for refusing a session that another process has open. */
  heldElsewhere?: RegExp;
  /** The variable from which it reads a key. */
  keyVariable?: string;
  /** The mode in which it asks before it edits or runs anything. */
  askingMode?: string;
  sandbox?: SandboxNeeds;
  looserModes?: Record<string, ModeEffect['allows']>;
  takesModeWithPromptOnly?: boolean;
  usesEditorFiles?: boolean;
  /** For an agent whose read tool bypasses the editor: the ids of calls that replace a whole file with the model's text. */
  blindRewrite?: RegExp;
  /**
   * For an agent that turns an error reply into "[object Object]": the versions that are known to read a bare string instead.
   * Its other versions are told that a missing file is empty, or they could create none.
   */
  bareErrorVersions?: RegExp;
  /** It drops image blocks from a prompt that also has a file, but takes an image as a resource. */
  imagesAsResources?: boolean;
  retriesSilently?: boolean;
  /** A session that is never prompted stays out of its history, so one can be opened ahead of need. */
  dropsEmptySessions?: boolean;
  /** What to tell the user when one of its commands ends with no output. */
  silentCommandNotice?: string;
  sessionMeta?: Record<string, unknown>;
  /** For an agent that asks only when it is started so. The warning says what that cannot cover. */
  makeAsk?(launch: Launch): Promise<{ env: Environment; approvalWarning?: string }>;
  /** Gets the agent to restore sessions after it has asked for a sign-in that it does not need. False if it does need one. */
  unlockRestoring?(agent: {
    env: Environment;
    cwd: string;
    authenticate: (methodId: string) => Promise<unknown>;
  }): Promise<boolean>;
  /** For an agent that cannot be asked over ACP to take a session out of its history. */
  deleteSession?(sessionId: string, launch: Launch): Promise<unknown>;
  /** For an agent that ignores a project's own files, and refuses its looser modes, until the user trusts the folder. */
  trust?: {
    stateOf(env: Environment, folder: string): FolderTrust;
    grant(env: Environment, folder: string): void;
    /** What makes it trust the worktree of a folder that it trusts, which lies elsewhere. */
    worktreeEnv: Record<string, string>;
    /** What it would read in a folder. */
    files: string[];
  };
  /** For an agent whose package has a stand-in for its program, at this path, until its install script has run. */
  builtProgram?: string;
  /** It puts its MCP servers on a command line, and expands `${NAME}` in them from its environment. */
  exposesMcpServers?: boolean;
  /** For an agent that cannot be asked over ACP for its conversations. */
  storedConversations?(env: Environment, cwd: string): Promise<PastConversation[]>;
  /** A replayed piece of text without what the agent has added for its model. */
  replayedText?(piece: Words): string;
  watch?(signals: Signals): Watcher;
  /** What the general reading of a tool call misses. */
  readCall?(call: ToolCall, update: ToolCallUpdate): Partial<ToolCall> | undefined;
  /** For an agent whose sub-agents report in its own session: the one that an update or a call comes from. */
  markedSubAgent?(update: object): { id: string; parentId?: string; title?: string } | undefined;
  /** The id of such a sub-agent, if this update says that it is done. */
  endedSubAgent?(update: SessionUpdate): string | undefined;
  /** For an agent that leaves a stopped sub-agent's command running: the `NAME=value` that its processes have. */
  subAgentVariable?(sessionId: string): string | undefined;
  /** After `session/resume` it reports nothing of the session's earlier sub-agents, and drops their requests. */
  resumesWithoutSubAgents?: boolean;
  /** For an agent that asks its questions as a permission request. `answer` gives what to add to the reply. */
  questionsIn?(
    request: RequestPermissionRequest,
  ): { questions: Question[]; answer(answers: Record<string, string[]>): object } | undefined;
}

export const textOfChunk = (update: SessionUpdate, kind: 'agent_message_chunk' | 'agent_thought_chunk'): string =>
  update.sessionUpdate === kind && update.content.type === 'text' ? update.content.text : '';

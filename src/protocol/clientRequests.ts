import * as z from 'zod/mini';
import { agentHistoryRequests, type AgentHistoryResults } from './agentHistory';
import { automationRequests, type AutomationResults } from './automations';
import { changeRequests, type ChangeResults } from './changes';
import { checkRequests, type CheckResults } from './checks';
import { dotcraftRequests, type DotcraftResults } from './dotcraft';
import type { Command, InstallCommand, Permission, ProposedFile, SearchHit, SignInMethod } from './agents';
import { jobRequests } from './jobs';
import { sandboxRequests, type SandboxResults } from './sandbox';
import { supervisorRequests, type SupervisorResults } from './supervisor';
import { surroundingsRequests, type SurroundingsResults } from './surroundings';
import type {
  Item,
  ModelList,
  ProviderList,
  Question,
  QueuedInput,
  ReadState,
  Thread,
  ThreadSummary,
  Turn,
} from './threads';
import { worktreeChoices, worktreeRequests, type Created, type WorktreeResults } from './worktrees';

const text = z.nullish(z.string());
const flag = z.nullish(z.boolean());
const names = z.nullish(z.array(z.string()));
const limit = z.nullish(z.int().check(z.gte(1), z.lte(100)));
const threadId = z.string();

const identity = z.object({ channelName: z.string(), userId: z.string(), workspacePath: text, channelContext: text });
const turnSettings = { mode: text, providerId: text, model: text, approvalPolicy: text };
const config = z.looseObject(turnSettings);
const input = z.array(
  z.object({ type: z.string(), text, path: text, displayPath: text, url: text, mimeType: text, fileName: text }),
);
const page = { threadId, cursor: text, limit, sortDirection: z.nullish(z.enum(['ascending', 'descending'])) };
const itemsView = z.nullish(z.enum(['none', 'summary', 'full']));
/** DotCraft's, which the bundled AppServer reads only to refuse them. */
const extras = { dynamicTools: z.optional(z.unknown()), additionalContext: z.optional(z.unknown()), historyMode: text };
const forkPoint = z.nullish(
  z.object({ turnId: z.string(), itemId: text, position: z.nullish(z.enum(['before', 'after'])) }),
);
const threadSettings = { config: z.nullish(config), displayName: text };
const newThread = { ...threadSettings, ephemeral: flag, cwd: text, ...extras };
const forkOrigin = { forkPoint, identity: z.nullish(identity) };
const message = { threadId, input, clientUserMessageId: text };
/** For one turn of the bundled AppServer: what is allowed without asking, and whether the rest is declined. */
const grants = z.nullish(z.object({ commands: names, edits: flag, declineOthers: flag }));
const oneThread = z.object({ threadId });

const clientCapabilities = z.object({
  approvalSupport: flag,
  streamingSupport: flag,
  requestUserInputSupport: flag,
  commandExecutionStreaming: flag,
  configChange: flag,
  optOutNotificationMethods: names,
  /** Number this connection's notifications, and drop deltas instead of closing it when it is slow. */
  eventSequence: flag,
});
export type ClientCapabilities = z.infer<typeof clientCapabilities>;

/** Requests from a client to an AppServer, with their parameters. */
export const clientRequests = {
  initialize: z.object({
    clientInfo: z.object({ name: z.string(), version: text, title: text }),
    capabilities: z.nullish(clientCapabilities),
  }),
  ping: z.object({}),
  'thread/start': z.object({ identity, ...newThread }),
  'thread/resume': z.object({ threadId, initialTurnsPage: z.nullish(z.object({ limit, itemsView })), ...extras }),
  'thread/subscribe': oneThread,
  'thread/unsubscribe': oneThread,
  'thread/list': z.object({
    identity,
    scope: z.nullish(z.enum(['identity', 'workspace'])),
    crossChannelOrigins: names,
    channelName: text,
    query: text,
    includeArchived: flag,
    includeSubAgents: flag,
    /** These two are ours, under `threadFilters`. An id may be given without its `thread_`. */
    idPrefix: text,
    only: z.nullish(z.enum(['waiting', 'unread'])),
    limit,
    cursor: text,
  }),
  'thread/read': z.object({ threadId, includeTurns: flag }),
  'thread/turns/list': z.object({ ...page, itemsView }),
  'thread/items/list': z.object({ ...page, turnId: text }),
  'thread/search': z.object({
    searchTerm: z.string().check(z.trim(), z.minLength(1)),
    limit,
    cursor: text,
    archived: flag,
  }),
  'thread/fork': z.object({ threadId, ...forkOrigin, ...newThread }),
  'thread/rename': z.object({ threadId, displayName: z.string().check(z.trim(), z.minLength(1), z.maxLength(500)) }),
  'thread/archive': oneThread,
  'thread/unarchive': oneThread,
  'thread/delete': oneThread,
  'thread/readState/update': z.object({
    threadId,
    expectedRevision: z.string(),
    operation: z.object({ type: z.enum(['read', 'unread']) }),
  }),
  'thread/mode/set': z.object({ threadId, mode: z.string() }),
  'thread/config/update': z.object({ threadId, config }),
  'turn/start': z.object({ ...message, ...turnSettings, ...extras, grants, sentAsGoal: flag }),
  'turn/interrupt': z.object({ threadId, turnId: z.string() }),
  'turn/steer': z.object({ ...message, expectedTurnId: z.string() }),
  'turn/enqueue': z.object({ ...message, grants, sendAt: text }),
  'turn/queue/remove': z.object({ threadId, queuedInputId: z.string() }),
  'turn/queue/update': z.object({
    threadId,
    expectedTurnId: z.string(),
    queuedInputId: z.string(),
    status: z.literal('guidancePending'),
  }),
  'turn/queue/start': z.object({ threadId, queuedInputId: text }),
  'model/list': z.object({ providerId: text, refresh: flag, threadId: text }),
  'command/list': z.object({ threadId: text, providerId: text }),
  'command/execute': z.object({ threadId, command: z.string(), arguments: names }),
  ...automationRequests,
  ...dotcraftRequests,
  // The rest are the bundled AppServer's own.
  'provider/list': z.object({}),
  /** Gets the agent and the first snapshot ready while a message is typed. It answers at once. */
  'turn/prepare': z.object({ threadId: text, providerId: text }),
  'turn/subAgent/stop': z.object({ threadId, turnId: z.string(), subAgentId: z.string() }),
  ...changeRequests,
  ...checkRequests,
  ...jobRequests,
  ...sandboxRequests,
  ...surroundingsRequests,
  ...supervisorRequests,
  ...worktreeRequests,
  'worktree/createAndStart': z.object({ identity, ...threadSettings, cwd: text, ...worktreeChoices }),
  'worktree/createAndFork': z.object({
    sourceThreadId: threadId,
    ...forkOrigin,
    ...threadSettings,
    ...worktreeChoices,
  }),
  ...agentHistoryRequests,
  'thread/import': z.object({ identity, providerId: text, sessionId: z.string().check(z.minLength(1)) }),
  'provider/installCommand': z.object({ providerId: z.string() }),
  'provider/trustFolder': z.object({ providerId: z.string() }),
  'provider/signIn/list': z.object({ providerId: text }),
  'provider/signIn': z.object({
    providerId: text,
    methodId: z.string(),
    key: text,
    answers: z.nullish(z.record(z.string(), z.object({ answers: z.array(z.string()) }))),
  }),
  'item/approval/contents': z.object({ threadId, turnId: z.string(), requestId: z.string() }),
  'permission/list': z.object({}),
  'permission/add': z.object({ rule: z.string() }),
  'permission/remove': z.object({ id: z.string() }),
  'workspace/defaults/read': z.object({}),
  'workspace/defaults/update': z.object({ mode: text }),
  'workspace/agent/set': z.object({ providerId: text, model: text }),
};

export interface ServerCapabilities {
  threadManagement?: boolean;
  threadSubscriptions?: boolean;
  approvalFlow?: boolean;
  modeSwitch?: boolean;
  configOverride?: boolean;
  modelCatalogManagement?: boolean;
  requestUserInput?: boolean;
  commandManagement?: boolean;
  threadFork?: boolean;
  gitWorktrees?: boolean;
  automations?: boolean;
  threadGoals?: boolean;
  skillsManagement?: boolean;
  manualCompaction?: boolean;
  threadMaintenanceInterrupt?: boolean;
  // The rest are the bundled AppServer's own.
  acpAgents?: boolean;
  agentSetup?: boolean;
  agentHistory?: boolean;
  standingPermissions?: boolean;
  /** Typed rules, grants for a turn, and scheduled messages. */
  unattendedWork?: boolean;
  eventSequence?: boolean;
  editorLink?: { path: string };
  turnChanges?: boolean;
  worktreeMerge?: boolean;
  worktreeLanding?: boolean;
  checkedLanding?: boolean;
  threadCommit?: boolean;
  checks?: boolean;
  subAgentSteps?: boolean;
  jobs?: boolean;
  surroundings?: boolean;
  sandbox?: boolean;
  threadFilters?: boolean;
}

export interface InitializeResult {
  serverInfo: { name: string; version: string; protocolVersion?: string };
  capabilities: ServerCapabilities;
  dashboardUrl?: string | null;
}

export interface Page<T> {
  data: T[];
  nextCursor?: string | null;
}

export interface ResumeResult {
  thread: Thread;
  instructionSources?: string[];
  /** Absent before DotCraft's current generation. */
  currentState?: {
    itemCount: number;
    pendingRequests: { method: string; requestId: string; itemId: string; turnId: string; isBlocking: boolean }[];
    turnId?: string;
    turnStatus?: string;
    activeItems?: Item[];
    diff?: string;
  };
  initialTurnsPage?: Page<Turn>;
  turnsBackwardsCursor?: string | null;
  itemsBackwardsCursor?: string | null;
}

type Empty = Record<string, never>;

interface Results
  extends
    AgentHistoryResults,
    AutomationResults,
    ChangeResults,
    CheckResults,
    DotcraftResults,
    SandboxResults,
    SupervisorResults,
    SurroundingsResults,
    WorktreeResults {
  'worktree/createAndStart': Created & { thread: Thread };
  'worktree/createAndFork': Created & { thread: Thread };
  initialize: InitializeResult;
  'thread/start': { thread: Thread; instructionSources?: string[] };
  'thread/resume': ResumeResult;
  'thread/list': Page<ThreadSummary> & { totalMatched?: number; readStates?: Record<string, ReadState> | null };
  'thread/readState/update': { readState: ReadState };
  'thread/read': { thread: Thread; readState?: ReadState | null };
  'thread/turns/list': Page<Turn>;
  'thread/items/list': Page<{ turnId: string; item: Item }>;
  'turn/start': { turn: Turn };
  'turn/enqueue': { queuedInput: QueuedInput; queuedInputs: QueuedInput[] };
  'turn/steer': { turnId: string };
  /** `removed` has its images whole, and comes from the bundled AppServer only. */
  'turn/queue/remove': { queuedInputs: QueuedInput[]; removed?: QueuedInput };
  'turn/queue/update': { queuedInputs: QueuedInput[] };
  'turn/queue/start': { turnId: string };
  'model/list': ModelList;
  'thread/search': Page<SearchHit>;
  'thread/fork': { thread: Thread; instructionSources?: string[] };
  'command/list': { commands: Command[] };
  'command/execute': {
    handled: boolean;
    isMarkdown?: boolean;
    message?: string;
    expandedPrompt?: string;
    thread?: Thread;
  };
  'provider/list': ProviderList;
  'provider/installCommand': InstallCommand;
  'provider/signIn/list': { providerId: string; methods: SignInMethod[] };
  /** With `questions` it is not done, and is to be sent again with their `answers`. */
  'provider/signIn': { questions?: Question[] };
  'item/approval/contents': { files: ProposedFile[] };
  'permission/add': { permission: Permission };
  'permission/list': { permissions: Permission[] };
  'workspace/defaults/read': { mode?: string; providerId?: string; model?: string };
}

export type ClientMethod = keyof typeof clientRequests;
export type ParamsOf<M extends ClientMethod> = z.infer<(typeof clientRequests)[M]>;
export type ResultOf<M extends ClientMethod> = M extends keyof Results ? Results[M] : Empty;

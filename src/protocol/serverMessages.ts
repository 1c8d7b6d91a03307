import type { AutomationNotifications } from './automations';
import type { ChangeNotifications } from './changes';
import type { JobUpdate } from './jobs';
import type {
  Answers,
  ApprovalReply,
  ApprovalRequest,
  ContextUsage,
  Goal,
  Item,
  Plan,
  QueuedInput,
  ReadState,
  Thread,
  ThreadActivity,
  ThreadOutcome,
  Turn,
  UserInputRequest,
} from './threads';
import type { WorktreeNotifications } from './worktrees';

interface OfThread {
  threadId: string;
}
interface OfItem extends OfThread {
  turnId?: string;
  item: Item;
}
interface Delta extends OfThread {
  turnId: string;
  itemId: string;
  delta: string;
  deltaKind?: string;
}

/** Notifications from an AppServer to a client. */
interface ServerNotifications extends AutomationNotifications, ChangeNotifications, WorktreeNotifications {
  'thread/started': { thread: Thread };
  'thread/updated': { thread: Thread };
  'thread/renamed': OfThread & { displayName: string };
  'thread/settings/updated': OfThread & { mode: string };
  'thread/archived': OfThread;
  'thread/unarchived': OfThread;
  'thread/deleted': OfThread;
  'thread/readState/changed': OfThread & { readState: ReadState };
  /** This and the next two are sent by the bundled AppServer only. */
  'job/updated': JobUpdate;
  'thread/outcome/updated': OfThread & ThreadOutcome & { sendAt?: string };
  'check/updated': Record<string, never>;
  /** A client has changed the standing permissions, or the defaults for new threads. */
  'preferences/updated': Record<string, never>;
  'thread/rolledBack': OfThread;
  /** Turns that were held elsewhere have been added, and are to be read afresh. */
  'thread/history/changed': OfThread;
  'thread/status/changed': OfThread & { runtime: ThreadActivity };
  'thread/queue/updated': OfThread & { queuedInputs: QueuedInput[] };
  /** This and the next are sent by DotCraft only. */
  'thread/goal/updated': OfThread & { goal: Goal };
  'thread/goal/cleared': OfThread;
  'plan/updated': Partial<OfThread> & Plan;
  'turn/started': { turn: Turn };
  'turn/completed': { turn: Turn };
  'turn/failed': { turn: Turn; error?: string };
  'turn/cancelled': { turn: Turn; reason?: string };
  /** The turn's whole diff so far. Sent by DotCraft only. */
  'turn/diff/updated': OfThread & { turnId: string; diff: string };
  'item/started': OfItem;
  'item/completed': OfItem;
  'item/approval/resolved': OfItem;
  'item/tool/requestUserInput/resolved': OfItem;
  'item/agentMessage/delta': Delta;
  /** Sent by the bundled AppServer only. */
  'item/subAgentMessage/delta': Delta;
  'item/reasoning/delta': Delta;
  'item/commandExecution/outputDelta': Delta;
  'item/usage/delta': OfThread & { turnId?: string; contextUsage?: ContextUsage };
  'system/event': Partial<OfThread> & {
    turnId?: string;
    kind: string;
    fallbackText?: string;
    message?: string;
    contextUsage?: ContextUsage | null;
  };
  'config/changed': { source?: string };
  /** Deltas of this thread were dropped, and no more come until `thread/resume`. */
  'stream/lagged': OfThread & { dropped: number };
  // Names of DotCraft's earlier generations.
  'thread/runtimeChanged': OfThread & { runtime: ThreadActivity };
  'thread/statusChanged': OfThread & { previousStatus: string; newStatus: string };
  'workspace/configChanged': { source?: string };
}

export type ServerNotification = {
  [M in keyof ServerNotifications]: { method: M; params: ServerNotifications[M] };
}[keyof ServerNotifications];

/** Requests from an AppServer to a client. */
export interface ServerRequests {
  'item/approval/request': { params: ApprovalRequest; result: ApprovalReply };
  'item/tool/requestUserInput': { params: UserInputRequest; result: { answers: Answers } };
}

export type DeltaNotification = Extract<ServerNotification, { params: Delta }>;

export const isDelta = (notification: ServerNotification): notification is DeltaNotification =>
  notification.method === 'item/agentMessage/delta' ||
  notification.method === 'item/subAgentMessage/delta' ||
  notification.method === 'item/reasoning/delta' ||
  notification.method === 'item/commandExecution/outputDelta';

export function threadIdOf({ params }: ServerNotification): string | undefined {
  const named = params as { threadId?: string; turn?: Turn; thread?: Thread };
  return named.threadId ?? named.turn?.threadId ?? named.thread?.id;
}

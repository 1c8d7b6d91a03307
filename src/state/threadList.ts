import { threadIdOf, type ServerNotification } from '../protocol/serverMessages';
import type { Stage, Thread, ThreadOutcome, Verdict } from '../protocol/threads';

export type ThreadList = ReadonlyMap<string, Thread>;

export type ThreadListAction =
  | { type: 'listed'; threads: Thread[] }
  | { type: 'notification'; notification: ServerNotification; at: string }
  /** DotCraft's list does not say how a thread's last turn ended. */
  | { type: 'turnEnded'; threadId: string; status: string }
  | { type: 'disconnected' };

export type ThreadPhase = 'waiting' | 'running' | 'planReady' | 'failed' | 'idle';

export function phaseOf({ runtime }: Thread): ThreadPhase {
  if (runtime?.waitingOnApproval || runtime?.waitingOnInput) return 'waiting';
  if (runtime?.running || runtime?.job) return 'running';
  if (runtime?.waitingOnPlanConfirmation) return 'planReady';
  return runtime?.lastTurnStatus === 'failed' ? 'failed' : 'idle';
}

export const hasRunningTurn = (thread: Thread | undefined): boolean =>
  !!thread && (phaseOf(thread) === 'waiting' || !!thread.runtime?.running);

/** With a turn or a job. */
export const isBusy = (thread: Thread | undefined): boolean => hasRunningTurn(thread) || !!thread?.runtime?.job;

export const isCompacting = (thread: Thread | undefined): boolean => thread?.runtime?.maintenanceKind === 'compacting';

export const isUnread = ({ readState }: Thread): boolean => !!readState?.firstUnread;

/** The unseen threads that an earlier release stored, and its runtime, give only the status. */
export const verdictOf = ({ check }: ThreadOutcome): Verdict | undefined => check?.verdict ?? check?.status;

export const stageOf = ({ stage, worktree, status }: Thread): Stage | undefined =>
  stage ?? (worktree && status === 'archived' ? 'discarded' : undefined);

/** Its work has landed or was dropped, so its check is history. */
export const isSettled = ({ stage }: Thread): boolean => stage === 'merged' || stage === 'discarded';

/** What a thread needs from the user. */
export type Attention = 'waiting' | 'working' | 'failed' | 'review' | 'none';

export function attentionOf(thread: Thread): Attention {
  const { status, runtime } = thread;
  const [phase, unread] = [phaseOf(thread), isUnread(thread)];
  if (status === 'archived') return 'none';
  if (phase !== 'idle')
    return ({ waiting: 'waiting', planReady: 'waiting', running: 'working', failed: 'failed' } as const)[phase];
  const hasFailed = ['failed', 'failedBefore'].includes(verdictOf(thread) ?? '') && !isSettled(thread);
  if (hasFailed || thread.stayedOut?.command) return 'failed';
  // Unread and stopped means that it was cut off.
  return !unread
    ? 'none'
    : runtime?.lastTurnStatus === 'cancelled' && thread.readState?.firstUnread?.turnId
      ? 'failed'
      : 'review';
}

/** Where a list puts it. Only what has landed, was dropped or had nothing to land is done. */
export type Group = Attention | 'land' | 'scheduled';

export function groupOf(thread: Thread): Group {
  const attention = attentionOf(thread);
  if (attention !== 'none' || thread.status === 'archived') return attention;
  if (thread.sendAt) return 'scheduled';
  return ['unmerged', 'conflict', 'published'].includes(thread.stage ?? '') ? 'land' : 'none';
}

/** Its last turn was stopped or cut off, so its work may be half done. */
export const isUnfinished = ({ runtime }: Thread): boolean => runtime?.lastTurnStatus === 'cancelled';

/** It may be merged along with others, unasked. */
export const isPlainlyReady = (thread: Thread): boolean =>
  groupOf(thread) === 'land' && thread.stage === 'unmerged' && !thread.check?.testsChanged && !isUnfinished(thread);

/** It has ended, and nobody has looked at it. */
export const isUnseen = (thread: Thread): boolean =>
  isUnread(thread) && ['failed', 'review'].includes(attentionOf(thread));

export const checkStateOf = ({ check }: Thread): 'passed' | 'failed' | 'stale' | undefined =>
  check?.isStale ? 'stale' : check?.status;

/** The thread that started this one as its sub-agent. */
export const parentIdOf = ({ source }: Thread): string | undefined => source?.subAgent?.parentThreadId;

export const listOf = (threads: Thread[]): ThreadList => new Map(threads.map(thread => [thread.id, thread]));

export const newestFirst = (list: ThreadList): Thread[] =>
  [...list.values()].sort((a, b) => Date.parse(b.lastActiveAt ?? '') - Date.parse(a.lastActiveAt ?? '') || 0);

/** Gives the same object back when the notification does not concern a thread's header. */
export function applyToThread(thread: Thread, { method, params }: ServerNotification): Thread {
  switch (method) {
    case 'thread/started':
      return { ...params.thread, ...thread };
    case 'thread/updated':
      return { ...thread, ...params.thread };
    case 'thread/renamed':
      return { ...thread, displayName: params.displayName };
    case 'thread/settings/updated':
      return { ...thread, configuration: { ...thread.configuration, mode: params.mode } };
    case 'thread/archived':
    case 'thread/unarchived':
      return { ...thread, status: method === 'thread/archived' ? 'archived' : 'active' };
    case 'thread/status/changed':
      return { ...thread, runtime: params.runtime };
    case 'thread/readState/changed':
      return { ...thread, readState: params.readState };
    case 'thread/outcome/updated': {
      const { check, totals, stayedOut, stage, overlaps, sendAt } = params;
      return { ...thread, check, totals, stayedOut, stage, overlaps, sendAt };
    }
    case 'thread/queue/updated':
      return { ...thread, queuedInputs: params.queuedInputs };
    case 'thread/goal/updated':
      return { ...thread, goal: params.goal };
    case 'thread/goal/cleared':
      return { ...thread, goal: undefined };
    case 'item/usage/delta':
    case 'system/event':
      return params.contextUsage ? { ...thread, contextUsage: params.contextUsage } : thread;
    case 'plan/updated':
      return {
        ...thread,
        plan: { title: params.title, overview: params.overview, content: params.content, todos: params.todos },
      };
    default:
      return thread;
  }
}

/** With no link nothing is known to run, and work that was under way must not read as finished. */
const cutOff = (thread: Thread): Thread => ({
  ...thread,
  runtime: { lastTurnStatus: hasRunningTurn(thread) ? 'cancelled' : thread.runtime?.lastTurnStatus },
});

export function reduceThreadList(list: ThreadList, action: ThreadListAction): ThreadList {
  const withThread = (thread: Thread): ThreadList => new Map(list).set(thread.id, thread);
  switch (action.type) {
    case 'listed':
      return listOf(action.threads);
    case 'disconnected':
      return new Map([...list].map(([id, thread]) => [id, cutOff(thread)]));
    case 'turnEnded': {
      const thread = list.get(action.threadId);
      return thread ? withThread({ ...thread, runtime: { ...thread.runtime, lastTurnStatus: action.status } }) : list;
    }
    case 'notification': {
      const { notification, at } = action;
      const known = list.get(threadIdOf(notification) ?? '');
      if (!known) return notification.method === 'thread/started' ? withThread(notification.params.thread) : list;
      if (notification.method === 'thread/deleted') return new Map([...list].filter(([id]) => id !== known.id));
      const thread = applyToThread(known, notification);
      if (thread === known) return list;
      return withThread(hasRunningTurn(thread) === hasRunningTurn(known) ? thread : { ...thread, lastActiveAt: at });
    }
  }
}

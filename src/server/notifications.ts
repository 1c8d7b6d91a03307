import type { DeltaNotification, ServerNotification } from '../protocol/serverMessages';
import type { Item, RuntimeEvent } from '../runtime/history/model';
import {
  itemId,
  wireActivity,
  wireContextUsage,
  wireItem,
  wireJobUpdate,
  wirePlan,
  wireQueue,
  wireReadState,
  wireThread,
  wireThreadOutcome,
  wireTurn,
} from './toWire';

const textDeltas: Partial<Record<Item['body']['type'], DeltaNotification['method']>> = {
  agentMessage: 'item/agentMessage/delta',
  subAgentMessage: 'item/subAgentMessage/delta',
  reasoningContent: 'item/reasoning/delta',
};

const feedEvents = new Set<RuntimeEvent['type']>([
  'queue',
  'turnStarted',
  'turnEnded',
  'itemStarted',
  'itemCompleted',
  'delta',
  'approvalRequested',
  'approvalResolved',
  'snapshotProgress',
  'worktreeUpdated',
  'jobUpdated',
  'questionAsked',
  'questionResolved',
  'retrying',
  'contextUsed',
]);

/** Whether an event goes to the thread's attached connections only. The rest go to all. */
export const isFeedEvent = (event: RuntimeEvent): boolean => feedEvents.has(event.type);

/** An event's notifications, followed by the names that older clients know. */
export function notificationsFor(
  event: RuntimeEvent,
  workspace: string,
  itemsOf: (turnId: string) => Item[],
): ServerNotification[] {
  if (event.type === 'agentsChanged')
    return (['config/changed', 'workspace/configChanged'] as const).map(method => ({
      method,
      params: { source: 'acp-agents.json' },
    }));
  if (event.type === 'checkChanged') return [{ method: 'check/updated', params: {} }];
  if (event.type === 'preferencesChanged') return [{ method: 'preferences/updated', params: {} }];
  if (event.type === 'jobsChanged') return [];
  const { threadId } = event;
  const ofItem = (
    method: 'item/started' | 'item/completed' | 'item/approval/resolved' | 'item/tool/requestUserInput/resolved',
    item: Item,
  ): ServerNotification => ({ method, params: { threadId, turnId: item.turnId, item: wireItem(item) } });
  switch (event.type) {
    case 'created':
    case 'configured':
      return [
        {
          method: event.type === 'created' ? 'thread/started' : 'thread/updated',
          params: { thread: wireThread(event.thread, workspace) },
        },
      ];
    case 'historyChanged':
      return [
        { method: 'thread/updated', params: { thread: wireThread(event.thread, workspace) } },
        { method: 'thread/history/changed', params: { threadId } },
      ];
    case 'renamed':
      return [{ method: 'thread/renamed', params: { threadId, displayName: event.name } }];
    case 'modeChanged':
      return [{ method: 'thread/settings/updated', params: { threadId, mode: event.mode } }];
    case 'archived': {
      const [previousStatus, newStatus] = event.archived ? ['active', 'archived'] : ['archived', 'active'];
      return [
        { method: event.archived ? 'thread/archived' : 'thread/unarchived', params: { threadId } },
        { method: 'thread/statusChanged', params: { threadId, previousStatus, newStatus } },
      ];
    }
    case 'deleted':
      return [{ method: 'thread/deleted', params: { threadId } }];
    case 'readState':
      return [{ method: 'thread/readState/changed', params: { threadId, readState: wireReadState(event.readState) } }];
    case 'outcome':
      return [
        {
          method: 'thread/outcome/updated',
          params: { threadId, ...wireThreadOutcome(event.outcome), sendAt: event.sendAt },
        },
      ];
    case 'activity':
      return (['thread/status/changed', 'thread/runtimeChanged'] as const).map(method => ({
        method,
        params: { threadId, runtime: wireActivity(event.activity) },
      }));
    case 'jobUpdated':
      return [wireJobUpdate(threadId, event.job)];
    case 'queue':
      return [{ method: 'thread/queue/updated', params: { threadId, queuedInputs: wireQueue(threadId, event.queue) } }];
    case 'plan':
      return [{ method: 'plan/updated', params: { threadId, ...wirePlan(event.plan) } }];
    case 'turnStarted':
      return [
        { method: 'turn/started', params: { turn: wireTurn(threadId, event.turn, event.item ? [event.item] : []) } },
      ];
    case 'turnEnded': {
      const turn = wireTurn(threadId, event.turn, itemsOf(event.turn.id));
      if (event.turn.failure) return [{ method: 'turn/failed', params: { turn, error: event.turn.failure.message } }];
      return [{ method: turn.status === 'completed' ? 'turn/completed' : 'turn/cancelled', params: { turn } }];
    }
    case 'itemStarted':
      return [ofItem('item/started', event.item)];
    case 'itemCompleted':
      return [ofItem('item/completed', event.item)];
    case 'approvalResolved':
      return [ofItem('item/approval/resolved', event.item)];
    case 'delta': {
      const { type } = event.item.body;
      const method = textDeltas[type] ?? 'item/commandExecution/outputDelta';
      return [
        {
          method,
          params: {
            threadId,
            turnId: event.item.turnId,
            itemId: itemId(event.item),
            delta: event.text,
            deltaKind: type,
          },
        },
      ];
    }
    case 'changesUpdated':
      return [{ method: 'changes/updated', params: { threadId } }];
    case 'worktreeUpdated':
      return [{ method: 'worktree/updated', params: { threadId, setup: event.setup } }];
    case 'snapshotProgress':
      return [{ method: 'changes/progress', params: { threadId, done: event.done, total: event.total } }];
    case 'questionResolved':
      return [ofItem('item/tool/requestUserInput/resolved', event.item)];
    case 'retrying':
      return [
        {
          method: 'system/event',
          params: { threadId, turnId: event.turnId, kind: 'streamError', fallbackText: event.text },
        },
      ];
    case 'contextUsed': {
      // Agents report how full the context is, and no increments.
      const none = {
        inputTokens: 0,
        outputTokens: 0,
        cachedInputTokens: 0,
        cacheWriteInputTokens: 0,
        reasoningOutputTokens: 0,
        freshInputTokens: 0,
      };
      return [
        {
          method: 'item/usage/delta',
          params: { threadId, turnId: event.turnId, ...none, contextUsage: wireContextUsage(event.usage) },
        },
      ];
    }
    case 'approvalRequested':
    case 'questionAsked':
      return [];
  }
}

import type { Page, ParamsOf } from '../../protocol/clientRequests';
import type * as wire from '../../protocol/threads';
import type { PageQuery } from '../../runtime/history';
import type { Item } from '../../runtime/model';
import type { Thread } from '../../runtime/thread';
import { decodeCursor, encodeCursor } from '../cursors';
import { itemId, wireItem, wireThread, wireTurn } from '../toWire';
import type { Handlers } from './handler';

const DEFAULT_TURNS = 20;
const DEFAULT_ITEMS = 100;

type TurnsQuery = Omit<ParamsOf<'thread/turns/list'>, 'threadId'>;

function pageQuery(scope: string, { cursor, limit, sortDirection }: TurnsQuery, defaultLimit: number): PageQuery {
  const from = decodeCursor(scope, cursor);
  return {
    from: from === undefined ? undefined : Number(from),
    limit: limit ?? defaultLimit,
    descending: sortDirection !== 'ascending',
  };
}

function itemsOfTurn(thread: Thread, turnId: string): Item[] {
  const items: Item[] = [];
  for (let from: number | undefined = 0; from !== undefined;) {
    const page = thread.items({ from, limit: Infinity, descending: false }, turnId);
    items.push(...page.entries);
    from = page.next;
  }
  return items;
}

/** The question and the final answer. */
const summarize = (items: Item[]): Item[] =>
  [
    items.find(item => item.body.type === 'userMessage'),
    items.findLast(item => item.body.type === 'agentMessage'),
  ].filter(item => item !== undefined);

function turnsPage(thread: Thread, query: TurnsQuery): Page<wire.Turn> {
  const { id } = thread.header;
  const { entries, next } = thread.turns(pageQuery(`turns ${id}`, query, DEFAULT_TURNS));
  const shown = (turnId: string): Item[] =>
    query.itemsView === 'full'
      ? itemsOfTurn(thread, turnId)
      : query.itemsView === 'summary'
        ? summarize(itemsOfTurn(thread, turnId))
        : [];
  return {
    data: entries.map(turn => wireTurn(id, turn, shown(turn.id), thread.activity.waitingOnApproval)),
    nextCursor: encodeCursor(`turns ${id}`, next),
  };
}

export const historyHandlers: Handlers = {
  // Attaching and taking the snapshot are one synchronous step, so each change is in exactly one of snapshot and feed.
  'thread/resume': ({ threadId, initialTurnsPage }, { runtime, feed, operate }) =>
    operate(threadId, thread => {
      thread.record.requireUnarchived();
      feed.attach(threadId);
      const { activeTurnId, waitingOnApproval } = thread.activity;
      const { lastSeq, itemCount } = thread.extent;
      return {
        thread: wireThread(thread.view, runtime.workspace),
        instructionSources: [],
        currentState: {
          itemCount,
          pendingRequests: thread.approvals.map(item => ({
            method: 'item/approval/request',
            requestId: item.body.subject.requestId,
            itemId: itemId(item),
            turnId: item.turnId,
            isBlocking: true,
          })),
          turnId: activeTurnId,
          turnStatus: activeTurnId && (waitingOnApproval ? 'waitingApproval' : 'running'),
          activeItems: thread.activeItems.filter(item => feed.wants(item)).map(wireItem),
        },
        initialTurnsPage: initialTurnsPage
          ? turnsPage(thread, { ...initialTurnsPage, itemsView: initialTurnsPage.itemsView ?? 'summary' })
          : undefined,
        turnsBackwardsCursor: encodeCursor(`turns ${threadId}`, thread.header.turnCount),
        itemsBackwardsCursor: encodeCursor(`items ${threadId}`, lastSeq),
      };
    }),

  'thread/read': ({ threadId, includeTurns }, { runtime }) =>
    runtime.use(threadId, thread => {
      const turns = includeTurns
        ? turnsPage(thread, { limit: Infinity, sortDirection: 'ascending', itemsView: 'full' }).data
        : undefined;
      return { thread: { ...wireThread(thread.view, runtime.workspace), turns } };
    }),

  'thread/turns/list': (query, { runtime }) => runtime.use(query.threadId, thread => turnsPage(thread, query)),

  'thread/items/list': (query, { runtime }) =>
    runtime.use(query.threadId, thread => {
      const scope = `items ${query.threadId}`;
      const { entries, next } = thread.items(pageQuery(scope, query, DEFAULT_ITEMS), query.turnId ?? undefined);
      return {
        data: entries.map(item => ({ turnId: item.turnId, item: wireItem(item) })),
        nextCursor: encodeCursor(scope, next),
      };
    }),
};

import type { Page, ParamsOf } from '../../protocol/clientRequests';
import type * as wire from '../../protocol/threads';
import type { PageQuery } from '../../runtime/history/pages';
import type { Item } from '../../runtime/history/model';
import type { Thread } from '../../runtime/threads/thread';
import { decodeCursor, encodeCursor } from '../cursors';
import { refuseUnhonoured } from '../fromWire';
import { runningStatus, wireItem, wireReadState, wireRequest, wireThread, wireTurn } from '../toWire';
import { requireSendableWhole, summaryOfTurn, wholeTurn } from '../turnItems';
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

function turnsPage(thread: Thread, query: TurnsQuery): Page<wire.Turn> {
  const { id } = thread.header;
  const { entries, next } = thread.turns(pageQuery(`turns ${id}`, query, DEFAULT_TURNS));
  if (query.itemsView === 'full')
    requireSendableWhole(
      thread,
      entries.map(turn => turn.id),
    );
  const shown = (turnId: string): Item[] =>
    query.itemsView === 'full'
      ? wholeTurn(thread, turnId)
      : query.itemsView === 'summary'
        ? summaryOfTurn(thread, turnId)
        : [];
  return {
    data: entries.map(turn => wireTurn(id, turn, shown(turn.id), thread.activity)),
    nextCursor: encodeCursor(`turns ${id}`, next),
  };
}

export const historyHandlers: Handlers = {
  // Attaching and taking the snapshot are one synchronous step, so each change is in exactly one of snapshot and feed.
  'thread/resume': ({ threadId, initialTurnsPage, ...extras }, { runtime, feed, operate }) =>
    operate(threadId, thread => {
      refuseUnhonoured(extras);
      thread.record.requireUnarchived();
      feed.attach(threadId);
      const { activeTurnId } = thread.activity;
      const { lastSeq, itemCount } = thread.extent;
      return {
        thread: wireThread(thread.view, runtime.workspace),
        instructionSources: [],
        currentState: {
          itemCount,
          pendingRequests: thread.requests.map(({ item }) => {
            const { method, params } = wireRequest(threadId, item);
            return {
              method,
              requestId: params.requestId,
              itemId: params.itemId,
              turnId: item.turnId,
              isBlocking: true,
            };
          }),
          turnId: activeTurnId,
          turnStatus: activeTurnId && runningStatus(thread.activity),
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
    runtime.threads.use(threadId, thread => {
      const turns = includeTurns
        ? turnsPage(thread, { limit: Infinity, sortDirection: 'ascending', itemsView: 'full' }).data
        : undefined;
      const readState = wireReadState(thread.header.readState);
      return { thread: { ...wireThread(thread.view, runtime.workspace), turns }, readState };
    }),

  'thread/turns/list': (query, { runtime }) => runtime.threads.use(query.threadId, thread => turnsPage(thread, query)),

  'thread/items/list': (query, { runtime }) =>
    runtime.threads.use(query.threadId, thread => {
      const scope = `items ${query.threadId}`;
      const { entries, next } = thread.items(pageQuery(scope, query, DEFAULT_ITEMS), query.turnId ?? undefined);
      return {
        data: entries.map(item => ({ turnId: item.turnId, item: wireItem(item) })),
        nextCursor: encodeCursor(scope, next),
      };
    }),
};

import { isDelta, type ServerNotification } from '../protocol/serverMessages';
import type { HistoryPage, ThreadFact } from '../protocol/threadFacts';
import type { FileChange, Item, Thread, Turn } from '../protocol/threads';
import { findItem, itemKey, prependItems, upsertItem, type Chunks } from './rows';
import { applyToThread } from './threadList';

export interface TurnState {
  /** `running` also while it waits: no notification says when a wait ends, and the prompts already show it. */
  status: string;
  error?: string | null;
  /** Its error has a row of its own. */
  hasErrorItem?: boolean;
  /** Applied file changes in order, each with the item that reported it. */
  edits: { itemId: string; change: FileChange }[];
}

export interface Transcript {
  thread: Thread;
  chunks: Chunks;
  /** The text so far of each unfinished item. It is apart from the rows, so that a delta touches none of them. */
  live: Partial<Record<string, string>>;
  turns: Partial<Record<string, TurnState>>;
  lastTurnId?: string;
  hasOlder: boolean;
}

export const isTurnOver = (status: string | undefined): boolean =>
  status === 'completed' || status === 'failed' || status === 'cancelled';

export function runningTurnId({ lastTurnId, turns }: Transcript): string | undefined {
  return lastTurnId === undefined || isTurnOver(turns[lastTurnId]?.status) ? undefined : lastTurnId;
}

const storedText = (item: Item): string => item.payload?.text ?? item.payload?.aggregatedOutput ?? '';

/** A message's text or a command's output, as far as it has come. */
export const textOf = (live: Transcript['live'], item: Item): string =>
  live[itemKey(item.turnId, item.id)] ?? storedText(item);

export function reduceTranscript(state: Transcript | undefined, fact: ThreadFact): Transcript | undefined {
  if (fact.type === 'snapshot') return fromSnapshot(fact.thread, fact.history, fact.activeItems);
  if (!state) return state;
  return fact.type === 'older' ? withOlder(state, fact.history) : withNotification(state, fact.notification);
}

function fromSnapshot(thread: Thread, history: HistoryPage, activeItems: Item[]): Transcript {
  const lastTurnId = history.turns.at(-1)?.id ?? thread.runtime?.activeTurnId ?? undefined;
  const state = withOlder({ thread, chunks: [], live: {}, turns: {}, lastTurnId, hasOlder: false }, history);
  // The page was read after the snapshot, so its unfinished items may hold deltas that are still to come.
  const rewound = { ...state, live: { ...state.live } };
  for (const item of activeItems) delete rewound.live[itemKey(item.turnId, item.id)];
  return activeItems.reduce(withItem, rewound);
}

function withOlder(state: Transcript, { turns, items, hasOlder }: HistoryPage): Transcript {
  const live = { ...state.live };
  const noted = { ...state.turns };
  for (const { id, status, error } of turns)
    if (!isTurnOver(noted[id]?.status))
      noted[id] = { edits: [], ...noted[id], status: isTurnOver(status) ? status : 'running', error };
  for (const item of items.toReversed()) {
    if (item.status !== 'completed') live[itemKey(item.turnId, item.id)] ??= storedText(item);
    noted[item.turnId] = noteItem(noted[item.turnId], item, 'before');
  }
  return { ...state, chunks: prependItems(state.chunks, items), live, turns: noted, hasOlder };
}

/** What a turn's footer needs to know about one of its items. */
function noteItem(turn: TurnState | undefined, item: Item, place: 'before' | 'after'): TurnState {
  const known = turn ?? { status: 'running', edits: [] };
  if (item.type === 'error') return { ...known, hasErrorItem: true };
  const content = item.payload?.structuredContent;
  if (
    content?.kind !== 'fileChange' ||
    content.writeState === 'notApplied' ||
    known.edits.some(edit => edit.itemId === item.id)
  )
    return known;
  const edits = (content.changes ?? []).map(change => ({ itemId: item.id, change }));
  return { ...known, edits: place === 'before' ? [...edits, ...known.edits] : [...known.edits, ...edits] };
}

function withItem(state: Transcript, item: Item): Transcript {
  const key = itemKey(item.turnId, item.id);
  const known = findItem(state.chunks, item);
  const isDone = item.status === 'completed' || (known?.id === item.id && known.status === 'completed');
  const { [key]: soFar, ...others } = state.live;
  const turn = noteItem(state.turns[item.turnId], item, 'after');
  return {
    ...state,
    chunks: upsertItem(state.chunks, item),
    live: isDone ? others : { ...others, [key]: soFar ?? storedText(item) },
    turns: turn === state.turns[item.turnId] ? state.turns : { ...state.turns, [item.turnId]: turn },
  };
}

function withTurn(state: Transcript, { id, items }: Turn, status: string, error?: string | null): Transcript {
  const known = state.turns[id];
  const turn =
    known && isTurnOver(known.status) && !isTurnOver(status) ? known : { edits: [], ...known, status, error };
  const next = { ...state, turns: { ...state.turns, [id]: turn }, lastTurnId: known ? state.lastTurnId : id };
  return (items ?? []).map(item => ({ ...item, turnId: id })).reduce(withItem, next);
}

function withNotification(state: Transcript, notification: ServerNotification): Transcript {
  if (isDelta(notification)) {
    const { turnId, itemId, delta } = notification.params;
    const key = itemKey(turnId, itemId);
    return state.live[key] === undefined
      ? state
      : { ...state, live: { ...state.live, [key]: state.live[key] + delta } };
  }
  const { method, params } = notification;
  switch (method) {
    case 'turn/started':
      return { ...withTurn(state, params.turn, 'running'), lastTurnId: params.turn.id };
    case 'turn/completed':
      return withTurn(state, params.turn, 'completed');
    case 'turn/cancelled':
      return withTurn(state, params.turn, 'cancelled');
    case 'turn/failed':
      return withTurn(state, params.turn, 'failed', params.error ?? params.turn.error);
    case 'item/started':
    case 'item/completed':
      return withItem(state, { ...params.item, turnId: params.turnId ?? params.item.turnId });
    default: {
      const thread = applyToThread(state.thread, notification);
      return thread === state.thread ? state : { ...state, thread };
    }
  }
}

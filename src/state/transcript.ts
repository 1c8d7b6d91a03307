import type { ThreadItem } from '../protocol/items';
import type { JobUpdate } from '../protocol/jobs';
import type { ServerNotification } from '../protocol/serverMessages';
import type { HistoryPage, ThreadFact, TurnHeader } from '../protocol/threadFacts';
import type { FileChange, Thread } from '../protocol/threads';
import { itemKey, prependItems, upsertItem, type Chunks } from './rows';
import { applyToThread } from './threadList';

export interface TurnState extends Omit<TurnHeader, 'id' | 'threadId'> {
  /** `running` also while it waits: no notification says when a wait ends, and the requests already show it. */
  status: string;
  /** All that it has changed, where the server sends that. */
  diff?: string;
  /** The file changes that its tools have reported, in order, each with the item that reported it. */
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
  /** What holds the turn up, such as a retry. It lasts until the turn moves on. */
  holdUp?: { kind: string; text?: string } | { kind: 'snapshot'; done: number; total: number };
  /** The latest news of each of the thread's jobs, by its id. */
  jobUpdates?: Partial<Record<string, JobUpdate>>;
}

const holdUpKinds = new Set(['streamError', 'compacting']);

export const isTurnOver = (status: string | undefined): boolean =>
  status === 'completed' || status === 'failed' || status === 'cancelled';

export function runningTurnId({ lastTurnId, turns }: Transcript): string | undefined {
  return lastTurnId === undefined || isTurnOver(turns[lastTurnId]?.status) ? undefined : lastTurnId;
}

function storedText({ payload }: ThreadItem): string {
  return ('aggregatedOutput' in payload ? payload.aggregatedOutput : 'text' in payload ? payload.text : '') ?? '';
}

/** A message's text or a command's output, as far as it has come. */
export const textOf = (live: Transcript['live'], item: ThreadItem): string =>
  live[itemKey(item.turnId, item.id)] ?? storedText(item);

export function reduceTranscript(state: Transcript | undefined, fact: ThreadFact): Transcript | undefined {
  if (fact.type === 'snapshot') return fromSnapshot(fact.thread, fact.history, fact.activeItems);
  if (!state) return state;
  switch (fact.type) {
    case 'older':
      return withOlder(state, fact.history);
    case 'turn':
      // An end repeats the turn's items, and those not yet loaded must not be put after the rest.
      return (state.hasOlder && isTurnOver(fact.turn.status) ? [] : fact.items).reduce(
        withItem,
        withTurn(state, fact.turn),
      );
    case 'item':
      return withItem(state, fact.item);
    case 'delta': {
      const key = itemKey(fact.turnId, fact.itemId);
      const soFar = state.live[key];
      if (soFar === undefined) return state;
      return { ...state, holdUp: undefined, live: { ...state.live, [key]: soFar + fact.delta } };
    }
    case 'notification':
      return withNotification(state, fact.notification);
  }
}

function fromSnapshot(thread: Thread, history: HistoryPage, activeItems: ThreadItem[]): Transcript {
  const lastTurnId = (thread.runtime?.running && thread.runtime.activeTurnId) || history.turns.at(-1)?.id;
  const state = withOlder({ thread, chunks: [], live: {}, turns: {}, lastTurnId, hasOlder: false }, history);
  // The page was read after the snapshot, so its unfinished items may hold deltas that are still to come.
  const rewound = { ...state, live: { ...state.live } };
  for (const item of activeItems) delete rewound.live[itemKey(item.turnId, item.id)];
  return activeItems.reduce(withItem, rewound);
}

/** An end is final, although a start may be seen again after it. */
function noteTurn(known: TurnState | undefined, header: TurnHeader): TurnState {
  if (known && isTurnOver(known.status) && !isTurnOver(header.status)) return known;
  return { edits: [], ...known, ...header, status: isTurnOver(header.status) ? header.status : 'running' };
}

function noteEdits(turn: TurnState | undefined, item: ThreadItem, place: 'before' | 'after'): TurnState {
  const known = turn ?? { status: 'running', edits: [] };
  const content = item.type === 'toolResult' ? item.payload.structuredContent : undefined;
  if (!content || content.writeState === 'notApplied' || known.edits.some(edit => edit.itemId === item.id))
    return known;
  const edits = content.changes.map(change => ({ itemId: item.id, change }));
  return { ...known, edits: place === 'before' ? [...edits, ...known.edits] : [...known.edits, ...edits] };
}

function withOlder(state: Transcript, { turns, items, hasOlder }: HistoryPage): Transcript {
  const live = { ...state.live };
  const noted = { ...state.turns };
  for (const turn of turns) noted[turn.id] = noteTurn(noted[turn.id], turn);
  for (const item of items.toReversed()) {
    if (!item.completed) live[itemKey(item.turnId, item.id)] ??= storedText(item);
    noted[item.turnId] = noteEdits(noted[item.turnId], item, 'before');
  }
  return { ...state, chunks: prependItems(state.chunks, items), live, turns: noted, hasOlder };
}

function withItem(state: Transcript, item: ThreadItem): Transcript {
  const key = itemKey(item.turnId, item.id);
  const [chunks, { completed }] = upsertItem(state.chunks, item);
  const { [key]: soFar, ...others } = state.live;
  const turn = noteEdits(state.turns[item.turnId], item, 'after');
  return {
    ...state,
    chunks,
    holdUp: undefined,
    live: completed ? others : { ...others, [key]: soFar ?? storedText(item) },
    turns: turn === state.turns[item.turnId] ? state.turns : { ...state.turns, [item.turnId]: turn },
  };
}

function withTurn(state: Transcript, turn: TurnHeader): Transcript {
  const known = state.turns[turn.id];
  return {
    ...state,
    holdUp: undefined,
    turns: { ...state.turns, [turn.id]: noteTurn(known, turn) },
    lastTurnId: known && isTurnOver(turn.status) ? state.lastTurnId : turn.id,
  };
}

function withNotification(state: Transcript, notification: ServerNotification): Transcript {
  const { method, params } = notification;
  if (method === 'system/event') {
    const { kind, fallbackText, message } = params;
    const holdUp = holdUpKinds.has(kind) ? { kind, text: fallbackText ?? message } : undefined;
    return { ...state, holdUp, thread: applyToThread(state.thread, notification) };
  }
  if (method === 'job/updated') return { ...state, jobUpdates: { ...state.jobUpdates, [params.jobId]: params } };
  if (method === 'changes/progress')
    return { ...state, holdUp: params.done < params.total ? { kind: 'snapshot', ...params } : undefined };
  if (method === 'turn/diff/updated') {
    const turn = state.turns[params.turnId];
    return turn ? { ...state, turns: { ...state.turns, [params.turnId]: { ...turn, diff: params.diff } } } : state;
  }
  // DotCraft's earliest plans name no thread, and can only be those of one that is at work.
  if (method === 'plan/updated' && !params.threadId && !runningTurnId(state)) return state;
  const thread = applyToThread(state.thread, notification);
  if (thread === state.thread) return state;
  const hasJobEnded = state.thread.runtime?.job && !thread.runtime?.job;
  return { ...state, thread, jobUpdates: hasJobEnded ? undefined : state.jobUpdates };
}

import type { Item } from '../protocol/threads';

const CHUNK_SIZE = 100;

/** One line of a transcript: a message, or a tool call with everything that belongs to it. */
export interface Row {
  key: string;
  turnId: string;
  /** The type of its item, or `tool` for items that are joined by call. */
  kind: string;
  /** By item type. */
  items: Partial<Record<string, Item>>;
}

/** Rows in runs that keep their identity, so that a change to one row copies and redraws one run. */
export type Chunks = readonly (readonly Row[])[];

const joinedByCall = new Set(['toolCall', 'toolResult', 'commandExecution', 'toolExecution', 'approvalResponse']);
const promptItems = new Set(['approvalRequest', 'approvalResponse', 'userInputRequest', 'userInputResponse']);
const machineTriggers = new Set(['kickoff', 'subagentMailbox', 'terminal', 'subagent', 'workflow', 'thread']);

/** Item ids repeat in every turn. */
export const itemKey = (turnId: string, itemId: string): string => `${turnId}/${itemId}`;

function rowFor(item: Item): Row | undefined {
  const { type, turnId, payload } = item;
  const items = { [type]: item };
  if (joinedByCall.has(type) && payload?.callId)
    return { key: `${turnId}/call/${payload.callId}`, turnId, kind: 'tool', items };
  const isHidden =
    promptItems.has(type) ||
    machineTriggers.has(payload?.triggerKind ?? '') ||
    (joinedByCall.has(type) && item.status !== 'completed');
  return isHidden
    ? undefined
    : { key: itemKey(turnId, item.id), turnId, kind: joinedByCall.has(type) ? 'tool' : type, items };
}

/** An item can be seen more than once, and its completed form is final. */
function merge(row: Row, item: Item): Row {
  const known = row.items[item.type];
  return known?.id === item.id && known.status === 'completed' && item.status !== 'completed'
    ? row
    : { ...row, items: { ...row.items, [item.type]: item } };
}

export function findItem(chunks: Chunks, item: Item): Item | undefined {
  const key = rowFor(item)?.key;
  const [chunk, index] = locate(chunks, key);
  return chunks[chunk]?.[index]?.items[item.type];
}

/** From the end, where nearly every change is. */
function locate(chunks: Chunks, key: string | undefined): [chunk: number, index: number] {
  for (let chunk = chunks.length - 1; chunk >= 0; chunk--) {
    const index = chunks[chunk]?.findLastIndex(row => row.key === key) ?? -1;
    if (index >= 0) return [chunk, index];
  }
  return [-1, -1];
}

export function upsertItem(chunks: Chunks, item: Item): Chunks {
  const row = rowFor(item);
  if (!row) return chunks;
  const [at, index] = locate(chunks, row.key);
  const [chunk, known] = [chunks[at], chunks[at]?.[index]];
  if (chunk && known) return chunks.with(at, chunk.with(index, merge(known, item)));
  const last = chunks.at(-1);
  return last && last.length < CHUNK_SIZE ? chunks.with(-1, [...last, row]) : [...chunks, [row]];
}

/** Puts older items in front. A call that began among them moves its row there. */
export function prependItems(chunks: Chunks, items: Item[]): Chunks {
  const rows = new Map<string, Row>();
  for (const item of items) {
    const row = rowFor(item);
    if (row) rows.set(row.key, merge(rows.get(row.key) ?? row, item));
  }
  const rest = chunks.map(chunk => {
    const split = chunk.filter(row => rows.has(row.key));
    for (const row of split) rows.set(row.key, { ...row, items: { ...rows.get(row.key)?.items, ...row.items } });
    return split.length > 0 ? chunk.filter(row => !rows.has(row.key)) : chunk;
  });
  const older = [...rows.values()];
  const olderChunks = Array.from({ length: Math.ceil(older.length / CHUNK_SIZE) }, (_, index) =>
    older.slice(index * CHUNK_SIZE, (index + 1) * CHUNK_SIZE),
  );
  return [...olderChunks, ...rest.filter(chunk => chunk.length > 0)];
}

import type { ItemType, ThreadItem } from '../protocol/items';

const CHUNK_SIZE = 100;

/** One line of a transcript: a message, or a tool call or a question with everything that belongs to it. */
export interface Row {
  key: string;
  turnId: string;
  /** The type of its one item, or what its items make up together. */
  kind:
    | 'userMessage'
    | 'agentMessage'
    | 'reasoningContent'
    | 'subAgent'
    | 'subAgentMessage'
    | 'error'
    | 'systemNotice'
    | 'unreadable'
    | 'tool'
    | 'question'
    | 'ownCommand';
  items: { [Type in ItemType]?: ThreadItem<Type> };
}

/** Rows in runs that keep their identity, so that a change to one row copies and redraws one run. */
export type Chunks = readonly (readonly Row[])[];

const machineTriggers = new Set(['kickoff', 'subagentMailbox', 'terminal', 'subagent', 'workflow', 'thread']);

/** Item ids repeat in every turn. */
export const itemKey = (turnId: string, itemId: string): string => `${turnId}/${itemId}`;

const subAgentKey = (turnId: string, id: string): string => `${turnId}/subAgent/${id}`;

/** The key of the sub-agent's row, if this row is a step of one. */
export function parentKeyOf({ turnId, items }: Row): string | undefined {
  const { toolCall, subAgentMessage, reasoningContent, subAgent } = items;
  const id = (toolCall ?? subAgentMessage ?? reasoningContent)?.payload.subAgentId ?? subAgent?.payload.parentId;
  return id && subAgentKey(turnId, id);
}

/** Finds the latest row that matches. */
type Lookup = (matches: (row: Row) => boolean) => Row | undefined;

/** Where an item belongs. Undefined for one that is not shown. */
function placeOf(item: ThreadItem, latest: Lookup): Pick<Row, 'key' | 'kind'> | undefined {
  const { turnId } = item;
  const key = itemKey(turnId, item.id);
  const ofCall = (callId: string | undefined): Pick<Row, 'key' | 'kind'> | undefined =>
    callId ? { key: `${turnId}/call/${callId}`, kind: 'tool' } : undefined;
  const inTurn: Lookup = matches => latest(row => row.turnId === turnId && matches(row));
  if (item.type === 'commandExecution' && item.payload.purpose) return { key, kind: 'ownCommand' };
  switch (item.type) {
    case 'toolCall':
    case 'toolResult':
    case 'toolExecution':
    case 'commandExecution':
      return ofCall(item.payload.callId) ?? (item.completed ? { key, kind: 'tool' } : undefined);
    case 'wholeCall':
      return { key, kind: 'tool' };
    case 'unreadable':
      return ofCall(item.payload.callId) ?? { key, kind: 'unreadable' };
    // DotCraft's answer names only its request, and its earliest requests name no call.
    case 'approvalRequest': {
      const { callId } = item.payload;
      return inTurn(({ items: { toolCall, wholeCall, toolResult } }) =>
        callId ? (toolCall ?? wholeCall)?.payload.callId === callId : !!toolCall && !toolResult,
      );
    }
    case 'approvalResponse':
      return (
        ofCall(item.payload.callId) ??
        inTurn(
          ({ items }) => !!items.approvalRequest && items.approvalRequest.payload.requestId === item.payload.requestId,
        )
      );
    case 'userInputRequest':
    case 'userInputResponse':
      return { key: `${turnId}/question/${item.payload.requestId}`, kind: 'question' };
    case 'subAgent':
      return { key: subAgentKey(turnId, item.payload.id), kind: item.type };
    case 'userMessage':
      return machineTriggers.has(item.payload.triggerKind ?? '') ? undefined : { key, kind: item.type };
    default:
      return { key, kind: item.type };
  }
}

/** An item can be seen more than once, and its completed form is final. */
function merge(row: Row, item: ThreadItem): Row {
  const known = row.items[item.type];
  return known?.id === item.id && known.completed && !item.completed
    ? row
    : { ...row, items: { ...row.items, [item.type]: item } };
}

/** From the end, where nearly every change is. */
function locate(chunks: Chunks, matches: (row: Row) => boolean): [chunk: number, index: number] {
  for (let chunk = chunks.length - 1; chunk >= 0; chunk--) {
    const index = chunks[chunk]?.findLastIndex(matches) ?? -1;
    if (index >= 0) return [chunk, index];
  }
  return [-1, -1];
}

export function findRow(chunks: Chunks, matches: (row: Row) => boolean): Row | undefined {
  const [chunk, index] = locate(chunks, matches);
  return chunks[chunk]?.[index];
}

/** Also gives the item as it now stands, which is the earlier one if that was final. */
export function upsertItem(chunks: Chunks, item: ThreadItem): [Chunks, ThreadItem] {
  const place = placeOf(item, matches => findRow(chunks, matches));
  if (!place) return [chunks, item];
  const [at, index] = locate(chunks, ({ key }) => key === place.key);
  const chunk = chunks[at];
  const row = merge(chunk?.[index] ?? { ...place, turnId: item.turnId, items: {} }, item);
  if (chunk) return [chunks.with(at, chunk.with(index, row)), row.items[item.type] ?? item];
  const last = chunks.at(-1);
  return [last && last.length < CHUNK_SIZE ? chunks.with(-1, [...last, row]) : [...chunks, [row]], item];
}

/** Puts older items in front. A call that began among them moves its row there. */
export function prependItems(chunks: Chunks, items: ThreadItem[]): Chunks {
  const rows = new Map<string, Row>();
  for (const item of items) {
    const place = placeOf(item, matches => [...rows.values()].findLast(matches));
    if (place) rows.set(place.key, merge(rows.get(place.key) ?? { ...place, turnId: item.turnId, items: {} }, item));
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

import type { Item } from './model';
import type { ThreadLog } from './threadLog';

/** A page ends early rather than grow far past this. */
const PAGE_BYTES = 2 * 1024 * 1024;

export interface PageQuery {
  /** The position of the first entry, inclusive. */
  from?: number;
  limit: number;
  descending: boolean;
}

export interface Page<T> {
  entries: T[];
  next?: number;
}

export function pageOf<T>(
  all: T[],
  positionOf: (entry: T, index: number) => number,
  { from, limit, descending }: PageQuery,
  bytesOf: (entry: T) => number = () => 0,
): Page<T> {
  const entries: T[] = [];
  let bytes = 0;
  for (let step = 0; step < all.length; step++) {
    const index = descending ? all.length - 1 - step : step;
    const entry = all[index] as T;
    const position = positionOf(entry, index);
    if (from !== undefined && (descending ? position > from : position < from)) continue;
    if (entries.length >= limit || bytes > PAGE_BYTES) return { entries, next: position };
    entries.push(entry);
    bytes += bytesOf(entry);
  }
  return { entries };
}

/** Stored and unfinished items together, in the order in which they started. */
export function pageOfItems(log: ThreadLog, active: Item[], query: PageQuery, turnId?: string): Page<Item> {
  const all = [...log.items, ...active]
    .filter(entry => !turnId || entry.turnId === turnId)
    .sort((a, b) => a.seq - b.seq);
  const { entries, next } = pageOf(
    all,
    entry => entry.seq,
    query,
    entry => ('length' in entry ? entry.length : 0),
  );
  const stored = log.read(entries.filter(entry => 'offset' in entry));
  return { entries: entries.map(entry => ('offset' in entry ? (stored.shift() as Item) : entry)), next };
}

/** The stored items from a place onwards, read a page at a time. */
export function* itemsFrom(log: ThreadLog, seq: number, order: 'ascending' | 'descending'): Generator<Item> {
  for (let from: number | undefined = seq; from !== undefined;) {
    const page = pageOfItems(log, [], { from, limit: 500, descending: order === 'descending' });
    yield* page.entries;
    from = page.next;
  }
}

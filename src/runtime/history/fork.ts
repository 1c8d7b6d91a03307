import { Refusal } from '../errors';
import { itemsFrom } from './pages';
import type { Item, Turn } from './model';
import type { LogRecord, ThreadLog } from './threadLog';

export interface ForkPoint {
  turnId: string;
  seq?: number;
  position: 'before' | 'after';
}

/** The place of the last item that a fork keeps. */
function lastKept({ items }: ThreadLog, point?: ForkPoint): number {
  if (!point) return Infinity;
  const named = items.filter(({ turnId, seq }) => turnId === point.turnId && seq === (point.seq ?? seq));
  const edge = point.position === 'before' ? named[0] : named.at(-1);
  if (!edge) throw new Refusal('turnNotFound', 'The thread has no such turn or item to fork from.');
  return point.position === 'before' ? edge.seq - 1 : edge.seq;
}

/**
 * A thread's history up to a point, as records for a new thread. That thread has no session, so its agent is told
 * this much and knows nothing of what came after.
 */
export function forkRecords(source: ThreadLog, point?: ForkPoint): LogRecord[] {
  const last = lastKept(source, point);
  const items: Item[] = [];
  for (const item of itemsFrom(source, 0, 'ascending')) {
    const previous = items.at(-1);
    if (item.seq <= last) items.push(item);
    // The files are shared, so what was undone later is undone for the fork too.
    else if (previous && 'files' in item.body) items.push({ ...item, seq: previous.seq + 1, turnId: previous.turnId });
  }
  const kept = new Set(items.map(({ turnId }) => turnId));
  const turns = [...source.turns.values()]
    .filter(({ id }) => kept.has(id))
    .map(({ id, status, startedAt, completedAt, failure, usage, waitedMs, check }): Turn => ({
      id,
      status: status === 'running' ? 'cancelled' : status,
      startedAt,
      completedAt,
      failure,
      usage,
      waitedMs,
      check,
    }));
  const final = items.at(-1);
  if (!final) return [];
  const now = new Date().toISOString();
  const text = 'This thread was forked here. The agent gets the messages above as text.';
  const body = { type: 'systemNotice', kind: 'forked', text } as const;
  items.push({ seq: final.seq + 1, turnId: final.turnId, createdAt: now, completedAt: now, body });
  return [...turns.map(turn => ({ turn })), ...items.map(item => ({ item })), { change: { lastActiveAt: now } }];
}

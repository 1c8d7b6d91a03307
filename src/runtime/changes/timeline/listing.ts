import type { Ledgers, ListedTurn } from './ledger';
import { pathsOf, type Change, type Doubt } from '../model';

/** Work that another thread finished up to this long before ours began may well be uncommitted still. */
const SHARED_WITHIN_MS = 24 * 3600_000;

export interface MarkedChange extends Change {
  /** Another thread changed this file too. */
  shared: boolean;
  doubt?: Doubt;
}

/** Gives the function that marks changes of these turns. */
export function marker(ledgers: Ledgers, threadId: string): (changes: Change[], turns: ListedTurn[]) => MarkedChange[] {
  const [first] = ledgers.of(threadId).records;
  const since = (first?.startedAt ?? 0) - SHARED_WITHIN_MS;
  const others = first ? ledgers.threadIds(since).filter(id => id !== threadId) : [];
  const theirs = new Set(
    others
      .flatMap(id => ledgers.of(id).applied)
      .filter(turn => turn.root === first?.root && turn.endedAt >= since)
      .flatMap(({ changes, authors }) => {
        const disowned = new Set(authors.flatMap(([path, author]) => (author === 'other' ? path : [])));
        return changes.flatMap(pathsOf).filter(path => !disowned.has(path));
      }),
  );
  return (changes, turns) => {
    const doubts = new Map(turns.flatMap(turn => turn.doubts));
    return changes.map(change => ({
      ...change,
      shared: pathsOf(change).some(path => theirs.has(path)),
      doubt: doubts.get(change.path) ?? doubts.get(change.oldPath ?? ''),
    }));
  };
}

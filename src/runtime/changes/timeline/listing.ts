// A thread's turns as they are listed beside its transcript. It needs no content, so it also serves expired turns.
import { groupBy, pathsOf, type Change, type Edit, type Reason, type SnapshotFailure } from '../model';
import type { RecordedTurn } from './history';
import { editsOf, select } from './selection';
import type { Timeline } from './timeline';

/** Work that another thread finished up to this long before ours began may well be uncommitted still. */
const SHARED_WITHIN_MS = 24 * 3600_000;

export interface ListedChange extends Change {
  ignored?: boolean;
  /** Another thread changed this file too. */
  shared?: boolean;
  /** Why it is not the turn's, or was not until the user included it. */
  reason?: Reason;
}

export interface ListedTurn {
  turnId: string;
  state: 'applied' | 'undone' | 'expired' | 'unrecorded';
  /** What stands of its own work, or else what was undone. */
  changes: ListedChange[];
  meanwhile: ListedChange[];
  unrecorded: string[];
  failure?: SnapshotFailure;
}

/** One row for each file, with its lines added up. */
const rowsOf = (edits: Edit[]): ListedChange[] =>
  [...groupBy(edits, edit => edit.path).values()]
    .map(all =>
      all
        .map((edit): ListedChange => ({ ...edit, reason: edit.author === 'turn' ? undefined : edit.author }))
        .reduce((sum, row) => ({
          ...sum,
          after: row.after,
          reason: row.reason ?? sum.reason,
          additions: sum.additions + row.additions,
          deletions: sum.deletions + row.deletions,
        })),
    )
    .sort((a, b) => (a.path < b.path ? -1 : 1));

/** Gives the function that marks the files which other threads have changed too. */
export function sharedMarker(timeline: Timeline, threadId: string): (changes: ListedChange[]) => ListedChange[] {
  const since = (timeline.of(threadId).turns[0]?.startedAt ?? Infinity) - SHARED_WITHIN_MS;
  const turns = [...timeline.threads].flatMap(([id, history]) => (id === threadId ? [] : history.turns));
  const theirs = new Set(editsOf(select(turns.filter(turn => turn.endedAt >= since)).own).flatMap(pathsOf));
  return changes => changes.map(change => ({ ...change, shared: pathsOf(change).some(path => theirs.has(path)) }));
}

/** Turns that touched nothing are left out. */
export function listTurns(timeline: Timeline, threadId: string): ListedTurn[] {
  const mark = sharedMarker(timeline, threadId);
  const listed = (turn: RecordedTurn): ListedTurn => {
    const { turnId, failure, unrecorded, isExpired } = turn;
    const { own, meanwhile, undone } = select([turn]);
    const isUndone = own.length === 0 && undone.length > 0;
    return {
      turnId,
      failure,
      unrecorded,
      state: failure ? 'unrecorded' : isUndone ? 'undone' : isExpired ? 'expired' : 'applied',
      changes: mark(rowsOf(editsOf(isUndone ? undone : own))),
      meanwhile: rowsOf(editsOf(meanwhile)),
    };
  };
  return timeline
    .of(threadId)
    .turns.filter(turn => turn.failure || turn.edits.length + turn.unrecorded.length > 0)
    .map(listed);
}

// A thread's side of undo, revert and redo: it must be idle, and its transcript says what was done.
import { Refusal } from '../../errors';
import type { Input } from '../../model';
import type { Thread } from '../../threads/thread';
import type { Outcome } from '../model';

const MAX_NAMED = 5;

const WORDS = {
  undo: { doing: 'undoing', kind: 'filesUndone', done: 'Undid the changes to' },
  revert: { doing: 'reverting', kind: 'filesReverted', done: 'Reverted changes to' },
  redo: { doing: 'redoing', kind: 'filesRedone', done: 'Redid the changes to' },
  merge: { doing: 'merging', kind: 'filesMerged', done: 'Merged into the folder:' },
} as const;

export async function restoreFiles<T extends Outcome>(
  thread: Thread,
  action: keyof typeof WORDS,
  work: () => Promise<T>,
): Promise<T> {
  const { doing, kind, done } = WORDS[action];
  const outcome = await thread.runner.restore(doing, work);
  const { written } = outcome;
  const more = written.length > MAX_NAMED ? ` and ${written.length - MAX_NAMED} more` : '';
  const files = written.slice(0, MAX_NAMED).join(', ') + more;
  if (written.length > 0) thread.record.addNotice({ kind, text: `${done} ${files}.`, files });
  return outcome;
}

/** The turn, with all after it if asked. */
export function turnIdsFrom(thread: Thread, turnId: string, andLater = false): string[] {
  const all = [...thread.record.log.turns.keys()];
  if (!all.includes(turnId)) throw new Refusal('turnNotFound', 'There is no such turn.');
  return andLater ? all.slice(all.indexOf(turnId)) : [turnId];
}

export function inputOf(thread: Thread, turnId: string): Input[] | undefined {
  const body = thread.items({ limit: 1, descending: false }, turnId).entries[0]?.body;
  return body?.type === 'userMessage' ? body.input : undefined;
}

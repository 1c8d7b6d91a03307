// One thread's side of review and undo: it must be idle while files are put back, and its transcript says what was done.
import { nameSome } from '../text';
import type { Thread } from './thread';
import type { ChangeTracker } from '../changes/changeTracker';
import type { Outcome } from '../changes/model';

const FILES_IN_NOTICE = 5;

const WORDS = {
  undo: { doing: 'undoing', kind: 'filesUndone', done: 'Undid the changes to' },
  revert: { doing: 'reverting', kind: 'filesReverted', done: 'Reverted changes to' },
  redo: { doing: 'redoing', kind: 'filesRedone', done: 'Redid the changes to' },
  merge: { doing: 'merging', kind: 'filesMerged', done: 'Merged into the folder:' },
} as const;

export async function restoreFiles<T extends Outcome>(
  thread: Thread,
  action: keyof typeof WORDS,
  work: (tracker: ChangeTracker) => Promise<T>,
): Promise<T> {
  const outcome = await thread.whileIdle(WORDS[action].doing, async () => work(await thread.checkout.changes()));
  noteFiles(thread, action, outcome.written);
  return outcome;
}

export function noteFiles(thread: Thread, action: keyof typeof WORDS, written: string[]): void {
  const { kind, done } = WORDS[action];
  const files = nameSome(written, FILES_IN_NOTICE);
  if (written.length > 0) thread.addNotice({ kind, text: `${done} ${files}.`, files });
}

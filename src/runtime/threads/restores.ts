// The jobs that write a thread's recorded changes back, and the notices that they leave in its transcript.
import type { ChangeTracker } from '../changes/changeTracker';
import type { Outcome, WriteChoices } from '../changes/model';
import type { Checkouts } from '../checkouts/checkouts';
import type { Job, JobRequest } from '../jobs/job';
import { nameSome } from '../text';
import type { Thread } from './thread';
import type { Threads } from './threads';

const FILES_IN_NOTICE = 5;

const NOTICES = {
  undo: { kind: 'filesUndone', done: 'Undid the changes to' },
  revert: { kind: 'filesReverted', done: 'Reverted changes to' },
  redo: { kind: 'filesRedone', done: 'Redid the changes to' },
  merge: { kind: 'filesMerged', done: 'Merged into the folder:' },
} as const;

export interface WriteRequest extends JobRequest, Pick<WriteChoices, 'force' | 'keep' | 'all'> {
  threadId: string;
  /** The files for which the caller holds unsaved text. */
  unsaved: string[];
}

export function writeChoicesFor(
  job: Job,
  { force, keep, all, unsaved }: WriteRequest,
  checkouts: Checkouts,
): WriteChoices {
  return {
    force,
    keep,
    all,
    isUnsaved: checkouts.unsavedTest(unsaved),
    signal: job.signal,
    onProgress: share => job.setProgress(share),
  };
}

export function noteFiles(thread: Thread, action: keyof typeof NOTICES, written: string[]): void {
  const { kind, done } = NOTICES[action];
  const files = nameSome(written, FILES_IN_NOTICE);
  if (written.length > 0) thread.record.addItem({ type: 'systemNotice', kind, text: `${done} ${files}.`, files });
}

export function restore<T extends Outcome>(
  { threads, checkouts }: { threads: Threads; checkouts: Checkouts },
  action: 'undo' | 'revert' | 'redo' | 'undoInGit' | 'stage',
  request: WriteRequest,
  work: (tracker: ChangeTracker, choices: WriteChoices, thread: Thread) => Promise<T>,
): Promise<T> {
  return threads.runJob(action === 'stage' ? 'stage' : 'restore', request, async (job, thread) => {
    const outcome = await work(await thread.checkout.changes(), writeChoicesFor(job, request, checkouts), thread);
    if (action !== 'stage' && action !== 'undoInGit') noteFiles(thread, action, outcome.written);
    return outcome;
  });
}

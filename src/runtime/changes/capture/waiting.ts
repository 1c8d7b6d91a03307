// A turn's wait for a snapshot: bounded, ended by a stop, and with progress once it is long.
import { unlessAborted, withDeadline } from '../../../system/async';
import { SnapshotError } from '../model';

/** A snapshot that is over sooner is not worth a progress bar. */
const PROGRESS_AFTER_MS = 700;
const PROGRESS_EVERY_MS = 250;

export interface SnapshotProgress {
  done: number;
  total: number;
}

interface Wait {
  waitMs: number;
  stop?: AbortSignal;
  progress: () => SnapshotProgress | undefined;
  /** If it is called at all, the last call has `done` equal to `total`. */
  report: (count: SnapshotProgress) => void;
}

/** Undefined after a stop. */
export async function waitForSnapshot<T>(
  work: Promise<T>,
  { waitMs, stop, progress, report }: Wait,
): Promise<T | undefined> {
  let total = 0;
  const tick = (): void => {
    const count = progress();
    if (count && count.done < count.total) {
      total = count.total;
      report(count);
    }
    timer = setTimeout(tick, PROGRESS_EVERY_MS);
  };
  let timer = setTimeout(tick, PROGRESS_AFTER_MS);
  const tooSlow = (): Error => new SnapshotError('tooSlow', `A snapshot took more than ${waitMs / 1000} s.`);
  try {
    return await withDeadline(stop ? unlessAborted(work, stop) : work, waitMs, tooSlow);
  } finally {
    clearTimeout(timer);
    if (total > 0) report({ done: total, total });
  }
}

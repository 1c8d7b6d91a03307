// What a thread's check results come to. These are pure.
import type { CheckResult, StoredCheck } from './model';

/** `failedBefore` is a failure that is all older than the thread's turn. */
export type Verdict = 'passed' | 'failed' | 'failedBefore' | 'stale';

/** Other changes to the files do not mend a failure, but an undo of all the thread's own does. */
export function verdictOf(check: CheckResult & { isStale?: boolean }, hasChanges = true): Verdict {
  if (check.isStale && (check.status === 'passed' || !hasChanges)) return 'stale';
  if (check.status === 'passed') return 'passed';
  return check.failedBefore && !check.hasNewFailures ? 'failedBefore' : 'failed';
}

/** Keeps the earlier blame if the files are unchanged, or if the thread had already broken the check. */
export function withEarlierBlame(check: StoredCheck, earlier: StoredCheck | null | undefined): StoredCheck {
  if (check.status === 'passed' || earlier?.status !== 'failed' || earlier.command !== check.command) return check;
  const isUnchanged = check.files.some(fingerprint => earlier.files.includes(fingerprint));
  if (!isUnchanged && verdictOf(earlier) === 'failedBefore') return check;
  return { ...check, failedBefore: earlier.failedBefore, hasNewFailures: earlier.hasNewFailures };
}

// What a thread's check results come to. These are pure.
import type { CheckResult, StoredCheck } from './model';

/** `doubtful` is a pass that is flaky or has changed tests. `failedBefore` is a failure that is all older than the turn. */
export type Verdict = 'passed' | 'doubtful' | 'failed' | 'failedBefore' | 'stale';

/** Other changes to the files do not mend a failure, but an undo of all the thread's own does. */
export function verdictOf(check: CheckResult & { isStale?: boolean }, hasChanges = true): Verdict {
  if (check.changedDuringRun) return 'stale';
  if (check.isStale && (check.status === 'passed' || !hasChanges)) return 'stale';
  if (check.status === 'passed') return check.flaky || check.testsChanged ? 'doubtful' : 'passed';
  return check.failedBefore && !check.hasNewFailures ? 'failedBefore' : 'failed';
}

export const isOnSameFiles = (one: StoredCheck, other: StoredCheck): boolean =>
  one.files.some(fingerprint => other.files.includes(fingerprint));

/** Without what only the thread's latest result needs. */
export function resultOf(check: CheckResult): CheckResult {
  const { command, status, exitCode, attempts, failedBefore, hasNewFailures, testsChanged, flaky, changedDuringRun } =
    check;
  return { command, status, exitCode, attempts, failedBefore, hasNewFailures, testsChanged, flaky, changedDuringRun };
}

/** Keeps the earlier blame if the files are unchanged, or if the thread had already broken the check. */
export function withEarlierBlame(check: StoredCheck, earlier: StoredCheck | null | undefined): StoredCheck {
  if (check.status === 'passed' || earlier?.status !== 'failed' || earlier.command !== check.command) return check;
  if (!isOnSameFiles(check, earlier) && verdictOf(earlier) !== 'failed') return check;
  return { ...check, failedBefore: earlier.failedBefore, hasNewFailures: earlier.hasNewFailures };
}

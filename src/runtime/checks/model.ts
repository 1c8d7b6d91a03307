import type { Environment, Program } from '../../system/process/programs';
import type { CommandObserver } from '../model';

/** How a check ended. */
export interface CheckResult {
  command: string;
  status: 'passed' | 'failed';
  /** Absent when it was ended at its time limit. */
  exitCode?: number;
  attempts: number;
  /** It fails without the turn's changes too. */
  failedBefore?: boolean;
  /** With `failedBefore`, its output also names failures that it did not name then. */
  hasNewFailures?: boolean;
}

/** A thread's latest result. */
export interface StoredCheck extends CheckResult {
  /** The fingerprints of the files for which it holds: as they were before the run, and with what the run wrote. */
  files: string[];
  isStale?: boolean;
}

/** What a command's item is, when we ran it ourselves. */
export type CheckPurpose = 'check' | 'checkWithoutTurn' | 'checkOfCopy';

export interface CheckWatch {
  stop: AbortSignal;
  /** Gives the observer of one run. */
  observe: (purpose: CheckPurpose, cwd: string) => CommandObserver;
}

export interface CheckOptions {
  workspace: string;
  environment: () => Promise<Environment>;
  reaper?: Program;
}

import type { Environment, Program } from '../../system/process/programs';
import type { Version } from '../git/diff';
import type { Run } from '../jobs/runScript';
import type { CommandObserver } from '../model';
import type { OnBlocked } from '../sandbox/model';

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
  /** The files with tests that the thread deleted or skipped, and the tests and scripts that it changed after a failure. */
  testsChanged?: string[];
  /** The run before it, on the same files, ended the other way. */
  flaky?: boolean;
  /** Somebody changed files while it ran, so it holds for none. */
  changedDuringRun?: boolean;
}

/** A thread's latest result. */
export interface StoredCheck extends CheckResult {
  /** The fingerprints of the files for which it holds: as they were before the run, and with what the run wrote. */
  files: string[];
  isStale?: boolean;
  /** What tests and scripts held at a failure: all that the thread has changed, or after a pass those that are named. */
  atFailure?: [path: string, Version][];
}

export interface CheckRun extends Run {
  /** Has the whole output of a failure. */
  logFile?: string;
}

/** What a command's item is, when we ran it ourselves. */
export type CheckPurpose = 'check' | 'checkWithoutTurn' | 'checkOfCopy';

export interface CheckWatch {
  stop: AbortSignal;
  /** Gives the observer of one run. */
  observe: (purpose: CheckPurpose, cwd: string) => CommandObserver;
  /** Tells the user why nothing runs yet. */
  note: (text: string) => void;
  /** With this, it runs in the sandbox. */
  onBlocked?: OnBlocked;
}

export interface CheckOptions {
  workspace: string;
  /** The workspace's private folder. */
  folder: string;
  environment: () => Promise<Environment>;
  reaper?: Program;
}

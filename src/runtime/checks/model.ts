import type { Environment } from '../../system/process/programs';

/** How a turn's check ended. */
export interface CheckResult {
  command: string;
  status: 'passed' | 'failed';
  /** Absent when it was ended at its time limit. */
  exitCode?: number;
  attempts: number;
  /** It fails without the turn's changes too. */
  failedBefore?: boolean;
  /** But its output now names failures that it did not name then. */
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

export interface Run {
  exitCode?: number;
  output: string;
}

export interface RunPlace {
  cwd: string;
  purpose: CheckPurpose;
  adapt?: (env: Environment) => Environment;
}

export type Runner = (script: string, place: RunPlace, stop: AbortSignal) => Promise<Run>;

// One run of a set-up or a check.
import { removeSecrets } from '../../system/logging/secrets';
import type { Confinement } from '../../system/process/processTree';
import type { Environment, Program } from '../../system/process/programs';
import { runProgram } from '../../system/process/runProgram';
import { shellProgram } from '../../system/process/shell';
import type { CommandObserver } from '../model';
import { clip, extend } from '../text';

/** A shell says this too for what it cannot start. */
const NOT_STARTED = 127;

export interface Run {
  /** Absent when it was stopped, or ended at its time limit. */
  exitCode?: number;
  output: string;
}

export interface ScriptOptions {
  cwd: string;
  env: Environment;
  confinement?: Confinement;
  timeoutSeconds?: number;
  /** What it has started lives on, as a set-up's service does. */
  leavesDescendants?: boolean;
  reaper?: Program;
  observer: CommandObserver;
  stop: AbortSignal;
}

export async function runScript(
  command: string,
  { timeoutSeconds, observer, stop, ...options }: ScriptOptions,
): Promise<Run> {
  let output = '';
  const onOutput = (text: string): void => {
    output = extend(output, text);
    observer.write(text);
  };
  const limit = new AbortController();
  const deadline = timeoutSeconds && setTimeout(() => limit.abort(), timeoutSeconds * 1000);
  const ending = AbortSignal.any([stop, limit.signal]);
  const exit = await runProgram(shellProgram(command, options.env), { ...options, stop: ending, onOutput });
  clearTimeout(deadline);
  if (limit.signal.aborted) onOutput(`\nThe check was ended at its time limit of ${timeoutSeconds} s.\n`);
  const exitCode = ending.aborted ? undefined : (exit.exitCode ?? NOT_STARTED);
  observer.end({ outcome: stop.aborted ? 'cancelled' : exitCode === 0 ? 'completed' : 'failed', exitCode });
  return { exitCode, output: clip(removeSecrets(output)) };
}

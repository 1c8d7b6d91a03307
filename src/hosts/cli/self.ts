import os from 'node:os';
import { nodeProgram, type Program } from '../../system/process/programs';
import { UsageError } from './command';

/** This bundle, as a program to run again. */
export const self: Program = nodeProgram(__filename);

/** Calls back with the exit code that the signal would have given. */
export function onStopSignal(stop: (signal: string, exitCode: number) => void): void {
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const)
    process.on(signal, () => stop(signal, 128 + os.constants.signals[signal]));
}

export const IDLE_FLAG = {
  'idle-seconds': { value: 'N', help: 'End after this long without work. The default is 1800.' },
};

export function idleMsFrom({ 'idle-seconds': seconds }: { 'idle-seconds'?: string }): number {
  const ms = Number(seconds ?? 30 * 60) * 1000;
  if (!(ms > 0 && ms < 2 ** 31)) throw new UsageError('--idle-seconds takes a positive number, up to 24 days.');
  return ms;
}

import os from 'node:os';
import { nodeProgram, type Program } from '../../system/process/programs';

/** This bundle, as a program to run again. */
export const self: Program = nodeProgram(__filename);

/** Calls back with the exit code that the signal would have given. */
export function onStopSignal(stop: (signal: string, exitCode: number) => void): void {
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const)
    process.on(signal, () => stop(signal, 128 + os.constants.signals[signal]));
}

import { ProcessTree, type Exit, type TreeOptions } from './processTree';
import type { Program } from './programs';

const STOP_GRACE_MS = 3000;

export interface RunOptions extends TreeOptions {
  input?: string | Buffer;
  /** Ends it with all that it has started. */
  stop: AbortSignal;
  /** Gets both of its streams. */
  onOutput: (text: string) => void;
}

/** Runs a set-up, a check, or a git command with the user's hooks. It never rejects. */
export async function runProgram(program: Program, { input, stop, onOutput, ...options }: RunOptions): Promise<Exit> {
  if (stop.aborted) return { exitCode: null };
  const tree = new ProcessTree(program, options);
  const streams = [tree.child.stdout, tree.child.stderr];
  let stopping: Promise<void> | undefined;
  const interrupt = (): void => void (stopping = tree.interrupt(STOP_GRACE_MS));
  tree.child.stdin.end(input);
  for (const stream of streams) stream.setEncoding('utf8').on('data', onOutput);
  stop.addEventListener('abort', interrupt);
  const exit = await tree.exited;
  stop.removeEventListener('abort', interrupt);
  await stopping;
  // They go on flowing, or a background job that holds them would block.
  for (const stream of streams) stream.off('data', onOutput);
  if (exit.error) onOutput(exit.error.message);
  return exit;
}

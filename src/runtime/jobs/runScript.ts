import { PassThrough, type Readable } from 'node:stream';
import { ProcessTree, type Exit } from '../../system/process/processTree';
import type { Environment, Program } from '../../system/process/programs';
import { shellProgram } from '../../system/process/shell';

const STOP_GRACE_MS = 2000;

export interface ScriptPlace {
  cwd: string;
  env: Environment;
  /** Our own program, which ends the script if this process dies. */
  reaper?: Program;
}

/** Starts a script of the user's. Aborting `stop` ends it and all that it has started. `exited` never rejects. */
export function runScript(
  script: string,
  place: ScriptPlace,
  stop: AbortSignal,
): { output: Readable; exited: Promise<Exit> } {
  const tree = new ProcessTree(shellProgram(script, place.env), place);
  tree.child.stdin.end();
  const output = new PassThrough({ encoding: 'utf8' });
  for (const stream of [tree.child.stdout, tree.child.stderr]) stream.setEncoding('utf8').pipe(output, { end: false });
  const end = (): void => void tree.end(STOP_GRACE_MS, 'signal');
  if (stop.aborted) end();
  stop.addEventListener('abort', end);
  const exited = tree.exited.finally(() => {
    stop.removeEventListener('abort', end);
    output.destroy();
  });
  return { output, exited };
}

// The folder's set-up command, and one run of it in a worktree.
import { PassThrough } from 'node:stream';
import * as z from 'zod/mini';
import { readStored, writeJsonFile } from '../../../system/fs/jsonFile';
import type { SetupSuggestion } from '../../../system/fs/setupSuggestion';
import { OutputTail } from '../../../system/process/outputTail';
import { ProcessTree } from '../../../system/process/processTree';
import type { Environment, Program } from '../../../system/process/programs';
import { shellProgram } from '../../../system/process/shell';
import type { SetupState } from '../model';

const REPORT_EVERY_MS = 250;
const STOP_GRACE_MS = 2000;

const stored = z.object({
  version: z.literal(1),
  command: z.optional(z.string()),
  /** The last suggestion that the user accepted or declined. */
  answered: z.optional(z.string()),
});

/** It is the user's own choice, and so is kept outside the workspace. */
export class SetupCommand {
  constructor(private readonly file: string) {}

  get command(): string | undefined {
    return this.read().command;
  }

  /** A suggestion is offered once, and again when its text changes, unless the user has a command of their own. */
  isWorthOffering({ command: suggested }: SetupSuggestion): boolean {
    const { command, answered } = this.read();
    return suggested !== answered && suggested !== command && (command === undefined || command === answered);
  }

  set(command: string | undefined, answered = this.read().answered): void {
    writeJsonFile(this.file, { version: 1, command: command?.trim() || undefined, answered }, 'durable');
  }

  private read(): Partial<z.infer<typeof stored>> {
    return readStored(this.file, stored).value ?? {};
  }
}

export interface SetupContext {
  cwd: string;
  env: Environment;
  reaper?: Program;
  onOutput: (state: SetupState) => void;
}

/** Never rejects. Aborting `skip` ends the command and all that it has started. */
export async function runSetup(
  command: string,
  { cwd, env, reaper, onOutput }: SetupContext,
  skip: AbortSignal,
): Promise<SetupState> {
  if (skip.aborted) return { command, status: 'skipped', outputTail: '' };
  const tree = new ProcessTree(shellProgram(command, env), { cwd, env, reaper });
  tree.child.stdin.end();
  const both = new PassThrough();
  const output = new OutputTail(both);
  for (const stream of [tree.child.stdout, tree.child.stderr]) stream.pipe(both, { end: false });
  let timer: NodeJS.Timeout | undefined;
  const report = (): void => {
    timer = undefined;
    onOutput({ command, status: 'running', outputTail: output.text });
  };
  both.on('data', () => (timer ??= setTimeout(report, REPORT_EVERY_MS)));
  skip.addEventListener('abort', () => void tree.end(STOP_GRACE_MS, 'signal'));
  const { exitCode, error } = await tree.exited;
  both.destroy();
  clearTimeout(timer);
  const status = skip.aborted ? 'skipped' : exitCode === 0 ? 'succeeded' : 'failed';
  return { command, status, exitCode: exitCode ?? undefined, outputTail: output.text + (error?.message ?? '') };
}

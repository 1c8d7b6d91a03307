import { redact } from '../../system/logging/secrets';
import type { Git } from '../../system/process/git';
import type { Program } from '../../system/process/programs';
import { runProgram } from '../../system/process/runProgram';
import { Refusal } from '../errors';
import type { CommandObserver } from '../model';

const MAX_QUOTED_LENGTH = 2000;

/** What a git command needs of the job that runs it. */
export interface GitJob {
  observe(command: string): CommandObserver;
  note(line: string): void;
  signal: AbortSignal;
  reaper?: Program;
}

interface Options {
  job: GitJob;
  /** What the user is told if it fails, above what it printed. */
  failure: string;
  input?: string;
  /** In place of the job's own signal. */
  stop?: AbortSignal;
}

/** For a command that runs the user's hooks or reaches a remote, and so may never end. Gives the end of its output. */
export async function runForUser(
  git: Git,
  args: string[],
  { job, failure, input, stop = job.signal }: Options,
): Promise<string> {
  const command = `git ${args[0]}`;
  const observer = job.observe(command);
  let printed = '';
  const onOutput = (text: string): void => {
    printed = (printed + text).slice(-2 * MAX_QUOTED_LENGTH);
    observer.write(text);
  };
  const { cwd, env } = git;
  const { exitCode } = await runProgram(git.command(args), {
    cwd,
    env,
    input,
    stop,
    onOutput,
    reaper: job.reaper,
    leavesDescendants: true,
  });
  const outcome = exitCode === 0 ? 'completed' : stop.aborted ? 'cancelled' : 'failed';
  observer.end({ outcome, exitCode: stop.aborted ? undefined : (exitCode ?? undefined) });
  if (outcome === 'completed') return printed;
  if (outcome === 'cancelled') throw new Refusal('cancelled', `${command} was stopped.`);
  throw new Refusal('invalid', `${failure}\n${redact(printed).trim().slice(-MAX_QUOTED_LENGTH)}`.trim());
}

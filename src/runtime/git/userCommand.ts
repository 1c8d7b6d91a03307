// Git commands that run the user's hooks or filters, or reach a remote, and so may never end.
import fs from 'node:fs';
import path from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { redact } from '../../system/logging/secrets';
import { joinWithNul, type Git } from '../../system/process/git';
import type { Program } from '../../system/process/programs';
import { runProgram } from '../../system/process/runProgram';
import { Refusal } from '../errors';
import type { CommandObserver } from '../model';
import type { Repository } from './repository';

const MAX_QUOTED_LENGTH = 2000;
const MAX_REASON_LENGTH = 200;
/** What lint-staged, lefthook and their like print for a step that has gone well. */
const PROGRESS = /^(\[(STARTED|COMPLETED|SKIPPED|DATA|TITLE)\]|[✔✓❯→↓⧗>│╭╰┃]|hint:)/;
const COMPLAINT = /error|fatal|fail|invalid|reject|refus|denied|must|not |[✖✗×]/i;
/** Node prints the line that threw above the error. */
const THROWN = /^\w*Error\b.*:/;

/** What a git command needs of the job that runs it. */
export interface GitJob {
  observe(command: string): CommandObserver;
  note(line: string): void;
  signal: AbortSignal;
  reaper?: Program;
}

interface Options {
  job: GitJob;
  /** What the user is told if it fails, ahead of the reason that it printed. */
  failure: string;
  input?: string | string[];
  /** It runs a hook that can refuse. Git then ends with 1, and with 128 for a fault of its own. */
  isHooked?: boolean;
  /** What the job shows in place of the command. */
  title?: string;
}

/** The line that most likely says why, and then the end of the output. */
function explain(failure: string, printed: string): string {
  const text = redact(stripVTControlCharacters(printed)).trim();
  const lines = text.split(/\s*[\r\n]\s*/).filter(line => !PROGRESS.test(line));
  const reason = lines.find(line => THROWN.test(line)) ?? lines.find(line => COMPLAINT.test(line)) ?? lines[0] ?? '';
  const rest = lines.length > 1 ? lines.join('\n').slice(-MAX_QUOTED_LENGTH) : '';
  return `${failure} ${reason.replace(/\s+/g, ' ').slice(0, MAX_REASON_LENGTH)}\n${rest}`.trim();
}

/** Gives the end of its output. */
export async function runForUser(git: Git, args: string[], options: Options): Promise<string> {
  const { job, failure, input, isHooked, title = `git ${args[0]}` } = options;
  const { signal: stop, reaper } = job;
  const observer = job.observe(title);
  let printed = '';
  const onOutput = (text: string): void => {
    printed = (printed + text).slice(-4 * MAX_QUOTED_LENGTH);
    observer.write(text);
  };
  const { exitCode } = await runProgram(git.command(args), {
    cwd: git.cwd,
    env: git.env,
    input: Array.isArray(input) ? joinWithNul(input) : input,
    stop,
    onOutput,
    reaper,
    leavesDescendants: true,
  });
  const outcome = exitCode === 0 ? 'completed' : stop.aborted ? 'cancelled' : 'failed';
  observer.end({ outcome, exitCode: stop.aborted ? undefined : (exitCode ?? undefined) });
  if (outcome === 'completed') return printed;
  if (outcome === 'cancelled') throw new Refusal('cancelled', `${title} was stopped.`);
  throw new Refusal(isHooked && exitCode === 1 ? 'hookRefused' : 'invalid', explain(failure, printed));
}

export const hasHook = ({ paths }: Repository, ...names: string[]): boolean =>
  names.some(name => fs.existsSync(path.join(paths.hooks, name)));

/** For a step that we take in git's place. An alias runs it in git's own shell, as `git hook run` does only from git 2.36. */
export async function runHook(repository: Repository, name: string, args: string[], job: GitJob): Promise<void> {
  if (!hasHook(repository, name)) return;
  const { git, top, paths } = repository;
  const alias = 'alias.run-hook=!run() { test ! -x "$1" || "$@" || exit 1; }; run';
  await runForUser(git.with(top, {}, [alias]), ['run-hook', path.join(paths.hooks, name), ...args], {
    job,
    failure: `The ${name} hook refused.`,
    isHooked: true,
    title: `${name} hook`,
  });
}

/** How a commit is to be made, as the user has chosen. */
export interface CommitChoices {
  message: string;
  /** Skips the hooks that can refuse. */
  noVerify?: boolean;
}

/** Commits what the index of `repository` holds. */
export function runCommit(repository: Repository, { message, noVerify }: CommitChoices, job: GitJob): Promise<string> {
  return runForUser(repository.git, ['commit', '--quiet', '--file=-', ...(noVerify ? ['--no-verify'] : [])], {
    job,
    failure: 'Git did not make the commit.',
    input: message,
    isHooked: !noVerify && hasHook(repository, 'pre-commit', 'commit-msg'),
  });
}

// What is read from a failed check's output.
import { stripVTControlCharacters } from 'node:util';
import type { Run } from '../jobs/runScript';
import type { CheckRun } from './model';

const TAIL_LENGTH = 6000;
const FIRST_FAILURE_LENGTH = 3000;
/**
 * Reporters that print each test as it ends have the failure far above their last lines. A monorepo's runner puts the
 * package before each line, as `api:test:` or `[api]`.
 */
const FAILED_TEST = /^(?:[\w@[][^\n✓✔]{0,80}?[:|\]] )?[ \t]*(not ok\b|[✖✕×]|FAIL|--- FAIL)/m;
const ERROR = /\b\w*(Error|Exception)\b:|\berror\b/;
const MISSING_DEPENDENCY = /Cannot find (module|package) '[^./]|No module named|: (command )?not found$/m;
const ALIKE_SHARE = 0.7;

/** Without colours, and with only the last state of each line that was redrawn. */
export const plainOutput = (output: string): string =>
  stripVTControlCharacters(output)
    .split('\n')
    .map(line => line.split('\r').findLast(Boolean) ?? '')
    .join('\n');

/** Installing it mends such a failure, and changes only files that git ignores. */
export const lacksDependency = ({ output }: Run): boolean => MISSING_DEPENDENCY.test(output);

export function failureMessage(command: string, { exitCode, output, logFile }: CheckRun): string {
  const text = plainOutput(output).trimEnd();
  const cut = Math.max(0, text.length - TAIL_LENGTH);
  const start = text.slice(0, cut).search(FAILED_TEST);
  const first = start < 0 ? '' : `${text.slice(start, Math.min(cut, start + FIRST_FAILURE_LENGTH))}\n`;
  const shown = cut > 0 ? `${first}[…]\n${text.slice(cut)}` : text;
  const fence = '`'.repeat(Math.max(3, ...[...shown.matchAll(/`+/g)].map(([run]) => run.length + 1)));
  return [
    `The project's check ${exitCode === undefined ? 'did not end in time' : `failed with exit code ${exitCode}`}: ${command}`,
    shown ? `${fence}\n${shown}\n${fence}` : 'It printed nothing.',
    ...(logFile ? [`The whole output is in ${logFile}`] : []),
    'Find the cause and fix it. Do not weaken or skip a test to make it pass. The check runs again when you have finished.',
  ].join('\n\n');
}

/** Without what differs from run to run: folders, times and counts. */
function linesOf({ output }: Run, roots: string[]): Set<string> {
  const text = roots.reduce((rest, root) => rest.replaceAll(root, ''), plainOutput(output).trimEnd());
  return new Set(text.replace(/[\d.]+/g, '').split(/\s*\n\s*/));
}

export function isSameFailure(one: Run, other: Run, roots: string[]): boolean {
  const [mine, theirs] = [linesOf(one, roots), linesOf(other, roots)];
  const shared = [...mine].filter(line => theirs.has(line)).length;
  return one.exitCode === other.exitCode && shared >= ALIKE_SHARE * Math.max(mine.size, theirs.size);
}

export function hasNewFailures(before: Run, now: Run, root: string): boolean {
  const old = linesOf(before, [root]);
  const isNewFailure = (line: string): boolean => !old.has(line) && (FAILED_TEST.test(line) || ERROR.test(line));
  return before.exitCode !== now.exitCode || [...linesOf(now, [root])].some(isNewFailure);
}

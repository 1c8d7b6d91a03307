// What is read from a failed check's output.
import { stripVTControlCharacters } from 'node:util';
import type { Run } from '../jobs/runScript';

const TAIL_LENGTH = 6000;
const FIRST_FAILURE_LENGTH = 3000;
/** Reporters that print each test as it ends have the failure far above their last lines. */
const FAILED_TEST = /^\s*(not ok \d|✖|✕|FAIL\b|FAILED\b|--- FAIL)/m;
const FAILURE = /^(not ok|[✖✕×]|FAIL|--- FAIL)|\b\w*(Error|Exception)\b:|\berror\b/;
const ALIKE_SHARE = 0.7;

const plain = (output: string): string => stripVTControlCharacters(output).replaceAll('\r\n', '\n').trimEnd();

export function failureMessage(command: string, { exitCode, output }: Run): string {
  const text = plain(output);
  const cut = Math.max(0, text.length - TAIL_LENGTH);
  const start = text.slice(0, cut).search(FAILED_TEST);
  const first = start < 0 ? '' : `${text.slice(start, Math.min(cut, start + FIRST_FAILURE_LENGTH))}\n`;
  const shown = cut > 0 ? `${first}[…]\n${text.slice(cut)}` : text;
  const fence = '`'.repeat(Math.max(3, ...[...shown.matchAll(/`+/g)].map(([run]) => run.length + 1)));
  return [
    `The project's check ${exitCode === undefined ? 'did not end in time' : `failed with exit code ${exitCode}`}: ${command}`,
    shown ? `${fence}\n${shown}\n${fence}` : 'It printed nothing.',
    'Find the cause and fix it. Do not weaken or skip a test to make it pass. The check runs again when you have finished.',
  ].join('\n\n');
}

/** Without what differs from run to run: folders, times and counts. */
function linesOf({ output }: Run, roots: string[]): Set<string> {
  const text = roots.reduce((rest, root) => rest.replaceAll(root, ''), plain(output));
  return new Set(text.replace(/[\d.]+/g, '').split(/\s*\n\s*/));
}

export function isSameFailure(one: Run, other: Run, roots: string[]): boolean {
  const [mine, theirs] = [linesOf(one, roots), linesOf(other, roots)];
  const shared = [...mine].filter(line => theirs.has(line)).length;
  return one.exitCode === other.exitCode && shared >= ALIKE_SHARE * Math.max(mine.size, theirs.size);
}

export function hasNewFailures(before: Run, now: Run, root: string): boolean {
  const old = linesOf(before, [root]);
  return (
    before.exitCode !== now.exitCode || [...linesOf(now, [root])].some(line => FAILURE.test(line) && !old.has(line))
  );
}

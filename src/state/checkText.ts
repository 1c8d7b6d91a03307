// How a check and its output read.
import type { CheckResult } from '../protocol/threads';
import { nameSome } from './fileNotes';
import { english } from './translate';

const TESTS_IN_LINE = 3;

type ShownCheck = Omit<CheckResult, 'verdict'> & { isStale?: boolean };

/** A few words for a list, a banner or a question. */
export function checkWords(check: ShownCheck, t = english): string {
  const tests = nameSome(check.testsChanged ?? [], t, TESTS_IN_LINE).join(t(', '));
  return tests ? t('{0}, with changed tests: {1}', statusWords(check, t), tests) : statusWords(check, t);
}

function statusWords(check: ShownCheck, t: typeof english): string {
  if (check.changedDuringRun) return t('check stale, files changed while it ran');
  if (check.isStale) return check.status === 'passed' ? t('check stale, had passed') : t('check stale, had failed');
  if (check.flaky)
    return check.status === 'passed' ? t('check flaky, passed this time') : t('check flaky, failed this time');
  if (check.status === 'passed') return t('check passed');
  if (check.hasNewFailures) return t('check has old and new failures');
  return check.failedBefore ? t('check fails without this work too') : t('check failed');
}

const MAX_LINE_LENGTH = 300;
const STACK_FRAME = /^\s*(at .*(:\d+|\))[\s{]*$|File ".*", line \d+)/;
const NOT_OWN = /node_modules|node:|site-packages|<anonymous>\)/;
const NOISE = /^\s*(\^+$|npm (error|ERR!|notice)|throw |node:[\w/]+:\d+$)/;
const FAILURE = /\b(\w*error|\w*exception|fail(s|ed|ing|ure)?|not ok|panic(ked)?|expected|assert\w*)\b|[✖✕✗]/i;
const NO_FAILURE = /^\s*(ok \d|[✓✔√]|# Subtest)|\b(fail\w*|errors?):? 0\b|\b0 (fail\w*|errors?)\b/i;

/** The lines that say what failed, or else the last ones. */
export function failureLines(output: string, count: number): string {
  const lines = output.split('\n').flatMap(line => (line.trim() ? line.slice(0, MAX_LINE_LENGTH) : []));
  // One frame in the project's own code says where, and the rest say nothing.
  const place = lines.find(line => STACK_FRAME.test(line) && !NOT_OWN.test(line));
  const said = lines.filter(line => line === place || !(STACK_FRAME.test(line) || NOISE.test(line)));
  const failures = said.filter(line => line === place || (FAILURE.test(line) && !NO_FAILURE.test(line)));
  if (said.length <= count || failures.every(line => line === place))
    return (said.length > 0 ? said : lines).slice(-count).join('\n');
  // The first failure is the cause more often than not, and the last line has the count.
  return [...new Set([...failures.slice(0, count - 1), ...failures.slice(-1)].map(line => line.trim()))].join('\n');
}

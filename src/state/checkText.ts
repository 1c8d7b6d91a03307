// How a check and its output read.
import type { CheckResult } from '../protocol/threads';
import { english } from './translate';

/** A few words for a list, a banner or a question. */
export function checkWords(check: CheckResult & { isStale?: boolean }, t = english): string {
  if (check.status === 'passed') return check.isStale ? t('check stale, had passed') : t('check passed');
  if (check.isStale) return t('check stale, had failed');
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

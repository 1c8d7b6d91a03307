import { expect, test } from 'vitest';
import { failureMessage, isSameFailure } from '../../../../src/runtime/checks/failureText';
import { failureLines } from '../../../../src/state/checkText';

test('the agent gets the first failed test although it is far from the end, without colours, in a fence that holds', () => {
  const passes = 'ok 2 - fine\n'.repeat(2000);
  const output = `${passes}\x1b[31mnot ok 7 - sums\x1b[0m\r\n  \`\`\`expected 3\n${passes}# fail 1\n`;
  const message = failureMessage('npm test', { exitCode: 1, output });
  expect(message).toMatch(/npm test\n\n````\nnot ok 7 - sums\n {2}```expected 3\n.*\[…\].*# fail 1\n````\n/s);
  expect(message.length).toBeLessThan(10_000);
});

test.each(['api:test: FAIL', '[api] FAIL', 'packages/api test:  FAIL'])(
  'the agent gets a failure after the prefix in "%s", and only the last state of a line that was redrawn',
  failure => {
    const frames = Array.from({ length: 479 }, (_, done) => `\rbuilt ${done}`).join('');
    const output = `${failure} sums\n${'web:test: ✓ fine\n'.repeat(3000)}${frames}\r\n`;
    const message = failureMessage('npm test', { exitCode: 1, output });
    expect(message).toContain(`${failure} sums`);
    expect(message.match(/built \d+/g)).toEqual(['built 478']);
  },
);

test('failures are the same whatever their folder and times, and not with another cause or code', () => {
  const run = (output, exitCode = 1) => ({ output, exitCode });
  const here = run('/a/x.js:3\nAssertionError: sum\ntook 12.5 ms');
  expect(isSameFailure(here, run('/copy/x.js:4\nAssertionError: sum\ntook 3 ms'), ['/copy', '/a'])).toBe(true);
  expect(isSameFailure(here, run("/copy/x.js:1\nCannot find module 'b'\ntook 3 ms"), ['/copy', '/a'])).toBe(false);
  expect(isSameFailure(here, run(here.output, 127), [])).toBe(false);
});

test('a preview has the lines that say what failed, and no stack frames', () => {
  const frames = '    at run (/p/node_modules/x.js:1:2)\n'.repeat(8);
  const output = `${'✔ handles an error\n'.repeat(9)}✖ adds\n  AssertionError: 3 !== 4\n${frames}\npass 9\nfail 1\n`;
  expect(failureLines(output, 4)).toBe('✖ adds\nAssertionError: 3 !== 4\nfail 1');
  expect(failureLines('one\ntwo\nthree\n', 2)).toBe('two\nthree');
});

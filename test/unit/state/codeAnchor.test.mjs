import { expect, test } from 'vitest';
import { anchorAt, linesOf, locate } from '../../../src/state/codeAnchor';

const follow = (before, first, last, after) => locate(anchorAt(before.split(' '), first, last), after.split(' '));

test.each([
  ['lines are added above it', 'a b c', 1, 1, 'x y a b c', { line: 3, isFound: true }],
  ['it moves away from its neighbours', 'a b c d e', 1, 2, 'a d e b c', { line: 3, isFound: true }],
  ['it is indented', 'a b c', 1, 1, 'if a \tb c', { line: 2, isFound: true }],
  ['it is copied', 'a b c', 1, 1, 'b x a b c', { line: 3, isFound: true }],
  ['it is one of several alike', 'f } g } h }', 3, 3, 'e } f } g } h }', { line: 5, isFound: true }],
  ['it is rewritten', 'a b c', 1, 1, 'x a B c', { line: 2, isFound: false }],
  ['it is rewritten, and its twin is not', 'f } x y g } h', 5, 5, 'f } x y g ] h', { line: 5, isFound: false }],
  ['only a twin is left', 'f } g } h', 3, 3, 'x } y', { line: 2, isFound: false }],
  ['the file is emptied', 'a b c', 2, 2, '', { line: 0, isFound: false }],
])('a passage is followed when %s', (_, before, first, last, after, expected) => {
  expect(follow(before, first, last, after)).toEqual(expected);
});

test('line endings and a byte order mark do not count', () => {
  const anchor = anchorAt(linesOf('one\ntwo\n'), 0, 1);
  expect(locate(anchor, linesOf('\uFEFFone\r\ntwo\r\n'))).toEqual({ line: 0, isFound: true });
});

test('a minified line is kept short, and still found', () => {
  const text = `${'x'.repeat(1_000_000)}\n`;
  const anchor = anchorAt(linesOf(text), 0, 0);
  expect(JSON.stringify(anchor).length).toBeLessThan(1000);
  expect(locate(anchor, linesOf(`new\n${text}`))).toEqual({ line: 1, isFound: true });
});

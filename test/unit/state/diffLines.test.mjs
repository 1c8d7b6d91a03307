import { expect, test } from 'vitest';
import { diffLines } from '../../../src/state/diffLines';

const shown = diff => diffLines([diff]).map(({ kind, text }) => `${kind}|${text}`);

test('a change keeps one line of context, with a gap before the next', () => {
  expect(shown('--- a/f\n+++ b/f\n@@ -1,7 +1,7 @@\n a\n b\n-c\n d\n e\n f\n+g\n')).toEqual([
    'same|b',
    'removed|c',
    'same|d',
    'gap|',
    'same|f',
    'added|g',
  ]);
});

test('the indent that all lines share is left out', () => {
  expect(shown('@@\n-    a\n+      a\n')).toEqual(['removed|a', 'added|  a']);
});

test('a removed line that looks like a header is shown', () => {
  expect(shown('@@\n--- a comment\n')).toEqual(['removed|-- a comment']);
});

import fc from 'fast-check';
import { expect, test } from 'vitest';
import { fileChange } from '../../../src/runtime/changes/fileChanges';
import { patchesOf, proposedSides, sidesFromArguments } from '../../../src/state/diffSides';
import { sidesOfPatches } from '../../../src/state/patchSides';

test('both sides can be had from the first, for any change', () => {
  const text = fc
    .array(fc.constantFrom('a\n', 'b\n', '-- c\n', '\n', '🌍'), { maxLength: 20 })
    .map(parts => parts.join(''));
  fc.assert(
    fc.property(text, text, (before, after) => {
      const { diff } = fileChange('/w', { path: 'a b.txt', oldText: before, newText: after });
      expect(proposedSides(before.replaceAll('\n', '\r\n'), [diff])).toEqual({ before, after, whole: true });
    }),
    { seed: 5, numRuns: 300 },
  );
});

test('a file that has moved on shows the changed passages', () => {
  const { diff } = fileChange('/w', { path: 'a', oldText: 'a\n', newText: 'b\n' });
  expect(sidesOfPatches('other\n', patchesOf([diff]))).toEqual({ before: 'a\n', after: 'b\n', whole: false });
});

test("a call's arguments stand in for a missing diff, literally", () => {
  expect(sidesFromArguments('x a', { oldText: 'a', newText: '$&$&' }).after).toBe('x $&$&');
});

import { expect, test } from 'vitest';
import { fileChange } from '../../../src/runtime/changes/fileChanges';
import { patchesByFile, sidesOfPatches } from '../../../src/state/patchSides';
import { sidesFromArguments } from '../../../src/state/proposals';

test('a file that has moved on shows the changed passages', () => {
  const { diff } = fileChange('/w', { path: 'a', oldText: 'a\n', newText: 'b\n' });
  expect(sidesOfPatches('other\n', patchesByFile([diff]).get('a'))).toEqual({
    before: 'a\n',
    after: 'b\n',
    whole: false,
  });
});

test("a call's arguments stand in for a missing diff, literally", () => {
  expect(sidesFromArguments('x a', { oldText: 'a', newText: '$&$&' }).after).toBe('x $&$&');
});

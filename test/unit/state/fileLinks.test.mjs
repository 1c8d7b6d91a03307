import { expect, test } from 'vitest';
import { looksLikeFile, splitAtPlaces } from '../../../src/state/fileLinks';

test.each(['a.ts', 'src/a.ts:3', 'a.ts:180-190', 'a.ts#L3-L5', 'C:\\src\\a.cs:1:2', '文档/说明.md'])(
  '%s is a file',
  text => {
    expect(looksLikeFile(text)).toBe(true);
  },
);

test.each(['items.length', '1.5', 'npm test', '//host/share/a.ts', '\\\\host\\a.ts'])('%s is no file', text => {
  expect(looksLikeFile(text)).toBe(false);
});

test('places are found in running text, also Chinese, and a time or a port is none', () => {
  const pieces = splitAtPlaces('At 10:30 (src/a.ts:7:2) on localhost:80, 见b.py:3。');
  expect(pieces.filter(({ isPlace }) => isPlace).map(({ text }) => text)).toEqual(['src/a.ts:7:2', 'b.py:3']);
});

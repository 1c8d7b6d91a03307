import { expect, test } from 'vitest';
import { listParts, pagingOf, shownPart } from '../../../src/state/reviewParts';

const named = (first, last) => Array.from({ length: last - first + 1 }, (_, index) => `f${first + index}`);
const at = (shown, files = named(1, 110)) => pagingOf(files, undefined, shown);

test('an ordinary review is in one piece, and a bigger one begins with its first part', () => {
  expect(pagingOf(named(1, 50))).toBeUndefined();
  const paging = pagingOf(named(1, 51));
  expect(shownPart(paging).files).toEqual(named(1, 25));
  expect(listParts(paging.parts).map(({ first, last }) => `${first}-${last}`)).toEqual(['1-25', '26-50', '51-51']);
});

test.each([
  [1, undefined, 1],
  [1, 'next', 2],
  [1, 'previous', 0],
  [0, 'previous', 0],
  [4, 'next', 4],
  [3, 0, 0],
  [1, 'all', 'all'],
  ['all', undefined, 'all'],
  ['all', 2, 2],
])('from %s, the move %s shows %s', (from, move, shown) => {
  expect(pagingOf(named(1, 110), at(from), move).shown).toBe(shown);
});

test('going on shows each file once, while files are reordered, dropped and added', () => {
  let files = named(1, 110);
  let paging = pagingOf(files);
  const seen = [...shownPart(paging).files];
  while (shownPart(paging).last < files.length) {
    files = files.filter(file => file !== seen.at(-1)).reverse();
    if (seen.length === 50) files.unshift('added');
    paging = pagingOf(files, paging, 'next');
    seen.push(...shownPart(paging).files);
  }
  expect(seen).toEqual([...named(1, 110), 'added']);
});

test('a part that has lost its files is passed over, in both directions', () => {
  const files = [...named(1, 25), ...named(51, 110)];
  expect(shownPart(pagingOf(files, at(0), 'next'))).toMatchObject({ first: 26, files: named(51, 75) });
  expect(shownPart(pagingOf(files, at(1), 'next')).files).toEqual(named(51, 75));
  expect(shownPart(pagingOf(files, at(2), 'previous')).files).toEqual(named(1, 25));
  expect(shownPart(pagingOf(named(1, 100), at(4))).files).toEqual(named(76, 100));
});

test('a review that shrinks keeps its parts until one would hold it', () => {
  expect(shownPart(pagingOf(named(2, 51), at(0, named(1, 51)), 'next')).files).toEqual(named(26, 50));
  expect(pagingOf(named(20, 44), at(1))).toBeUndefined();
});

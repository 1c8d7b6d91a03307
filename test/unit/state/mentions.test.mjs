import { expect, test } from 'vitest';
import { mentionOf, mentions, mentionsIn, splitAtMentions, typedAtEnd } from '../../../src/state/mentions';

test.each(['a.ts', 'my docs/a b.md', '源码/入口.ts', 'src/'])('%s is found again within a sentence', path => {
  expect(mentions(`move it from (${mentionOf(path)}), please`, path)).toBe(true);
});

test('a path that only begins like a mention is not mentioned', () => {
  expect(mentions('see @src/a.tsx', 'src/a.ts')).toBe(false);
});

test('an e-mail address is no mention', () => {
  expect(mentionsIn('write to ada@example.com')).toEqual([]);
});

test.each([
  ['from @a to @sr', '@sr'],
  ['看看@"my do', '@"my do'],
  ['/rev', '/rev'],
  ['@a ', undefined],
  ['and /rev', undefined],
  ['/usr/bin', undefined],
])('at the end of %j, %j is being typed', (text, typed) => {
  expect(typedAtEnd(text)).toBe(typed);
});

test('only mentions of the given files are split off, without the punctuation after them', () => {
  expect(splitAtMentions('Ask @ada about @a.ts.', ['a.ts'])).toEqual([
    { text: 'Ask @ada about ' },
    { text: '@a.ts', path: 'a.ts' },
    { text: '.' },
  ]);
});

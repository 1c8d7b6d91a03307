import { expect, test } from 'vitest';
import { byPrefix } from '../../../../../src/hosts/cli/terminal/ids';

const all = ['thread_ab', 'thread_abc', 'thread_x'].map(id => ({ id }));

test.each([
  ['x', 'thread_x'],
  ['thread_x', 'thread_x'],
  ['thread_ab', 'thread_ab'],
])('"%s" names %s', (prefix, id) => {
  expect(byPrefix(all, prefix, 'thread').id).toBe(id);
});

test('a start that several ids share names none', () => {
  expect(() => byPrefix(all, 'a', 'thread')).toThrow('could be any of 2 threads');
});

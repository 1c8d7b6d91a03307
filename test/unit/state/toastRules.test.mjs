import { expect, test } from 'vitest';
import { asTitle, claimDelay, isOpenableUrl, plain, shorten } from '../../../src/state/toastRules';

test('a focused window with the folder claims first, and one without the folder last', () => {
  const delay = (focused, hasFolder) => claimDelay('all', { focused, hasFolder });
  expect(delay(true, true)).toBeLessThan(delay(false, true));
  expect(delay(false, true)).toBeLessThan(delay(true, false));
});

test.each([
  ['workspace', { focused: true, hasFolder: false }],
  ['off', { focused: true }],
])('with notifications set to %s, a window that is %o claims nothing', (scope, standing) => {
  expect(claimDelay(scope, standing)).toBeUndefined();
});

test('only three schemes open', () => {
  const allowed = ['https://a', 'HTTP://a', 'dotcraft://w/open'];
  expect([...allowed, 'command:x', 'file:///a', 'vscode://a', ' https://a', null].filter(isOpenableUrl)).toEqual(
    allowed,
  );
});

test('link and icon syntax is broken up', () => {
  expect(plain('[a](command:b) $(zap)')).not.toMatch(/\]\(|\$\(/);
});

test('a text is never cut within a character', () => {
  expect(shorten('ab🌍cd', 4)).toBe('ab…');
});

test.each([
  ['autoEdit', 'Auto Edit'],
  ['accept-edits', 'Accept Edits'],
  ['YOLO mode', 'YOLO mode'],
])('%s is named %s', (id, name) => {
  expect(asTitle(id)).toBe(name);
});

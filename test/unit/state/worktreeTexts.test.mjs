import { expect, test } from 'vitest';
import { draftMessage } from '../../../src/state/worktreeTexts';

test.each([
  ['fix the login form. It loses focus', 'Fix the login form'],
  ['parse.js should accept v1.2', 'parse.js should accept v1.2'],
  [
    'Explain in the manual why the parser keeps quotes, and then rem…',
    'Explain in the manual why the parser keeps quotes, and then',
  ],
  ['  ', "Commit a thread's changes"],
])('the thread "%s" drafts the message "%s"', (displayName, message) => {
  expect(draftMessage({ displayName })).toBe(message);
});

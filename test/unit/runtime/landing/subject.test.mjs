import { expect, test } from 'vitest';
import { draftSubject } from '../../../../src/runtime/landing/subject';

const conventional = ['fix(router): keep the hash', 'docs: add a recipe', 'chore: up deps', 'Update README.md'];

test.each([
  ['fix the login form. It loses focus', [], [], 'Fix the login form'],
  ['parse.js should accept v1.2', [], [], 'parse.js should accept v1.2'],
  ['Explain why the parser keeps quotes, and then rem…', [], [], 'Explain why the parser keeps quotes, and then'],
  ['  ', [], [], "Commit a thread's changes"],
  ['Add a reset helper', ['src/store.ts'], conventional, 'feat: add a reset helper'],
  ['Fix the watcher', ['src/store.ts'], conventional, 'fix: fix the watcher'],
  ['Explain plugins', ['docs/plugins.md'], conventional, 'docs: explain plugins'],
  ['useStore should warn', ['src/store.ts'], conventional, 'feat: useStore should warn'],
  ['perf: cache getters', ['src/store.ts'], conventional, 'perf: cache getters'],
  ['Close idle links', ['net/http/pool.go'], ['net/http: fix a leak', 'os: add Root'], 'net/http: close idle links'],
  ['Round totals (SHOP-7)', ['a'], ['SHOP-1 Add a cart', 'SHOP-2 Show tax'], 'SHOP-7 Round totals'],
  ['Round totals', ['a'], ['SHOP-1 Add a cart', 'SHOP-2 Show tax'], 'Round totals'],
  ['round totals', ['ui/a'], ['[ui] Add a cart.', '[db] Store tax.'], '[ui] Round totals.'],
  ['修复登录表单。它会失去焦点', ['a'], conventional, 'fix: 修复登录表单'],
])('the task "%s" follows the form of the log', (task, files, subjects, expected) => {
  expect(draftSubject(task, files, subjects)).toBe(expected);
});

test('a long subject is cut between words', () => {
  const subject = draftSubject('Rename '.concat('something '.repeat(20)), ['a'], conventional);
  expect(subject).toMatch(/^refactor: rename( something){5}$/);
});

import { expect, test } from 'vitest';
import { commentsMessage, findingsIn, reviewRequest } from '../../../src/state/reviewMessages';

const comment = (file, line, code, text, more) => ({
  ...{ file, line, anchor: { code }, text, side: 'after', isFound: true, isOnProposal: false },
  ...more,
});
const section = (file, body) => `diff --git a/${file} b/${file}\n${body}\n`;

test('each comment has its path, its lines and its code, in the order of the files', () => {
  const comments = [
    comment('b.ts', 9, ['gone()'], 'Keep this', { side: 'before' }),
    comment('a.ts', 11, ['one', 'two'], 'Merge them'),
    comment('a.ts', 1, ['old'], 'Why?', { isFound: false }),
  ];
  expect(commentsMessage(comments).split('\n\n')).toEqual([
    'Please address these 3 review comments.',
    '1. a.ts:2 (the file no longer has this code)\n> old\nWhy?',
    '2. a.ts:12-13\n> one\n> two\nMerge them',
    '3. b.ts:10 (before the change)\n> gone()\nKeep this',
  ]);
});

test('a long passage is quoted by its two ends, under its whole range', () => {
  const code = Array.from({ length: 5000 }, (_, index) => `line ${index + 1}`);
  const message = commentsMessage([comment('a.ts', 0, code, 'Too long')]);
  expect(message).toMatch(/a\.ts:1-5000\n> line 1\n[^]*> line 20\n> \[…\]\n> line 4981\n[^]*5000\nToo long$/);
});

test('a reviewer gets whole files that fit, no binary content, and the names of the rest', () => {
  const patch = [
    section('big.json', `+${'x'.repeat(200_000)}`),
    section('logo.png', 'GIT binary patch\nliteral 9\nzzzz'),
    section('notes.md', '+```js'),
  ].join('');
  const [request, diff] = reviewRequest('Fix it', patch).map(({ text }) => text);
  expect(request).toMatch(/> Fix it\n\n1 more .*: big\.json$/);
  expect(diff).toBe(
    `changes.diff\n\`\`\`\`diff\n${section('logo.png', 'Binary file')}${section('notes.md', '+```js')}\`\`\`\``,
  );
});

test("a reviewer's findings are its last words, without its remarks on the way", () => {
  const [call, said] = [{ type: 'toolCall' }, text => ({ type: 'agentMessage', payload: { text } })];
  expect(findingsIn([said('Let me look.'), call, said('One.'), said('Two.'), call])).toBe('One.\n\nTwo.');
  expect(findingsIn([call])).toBe('');
});

import { expect, test } from 'vitest';
import { newErrors } from '../../../src/state/newErrors';

const errorIn = (text, line, marked, message = `Bad ${marked}`) => ({
  ...{ line, marked, message, rule: 'ts 1' },
  lineText: text.split('\n')[line].trim(),
});
const before = 'use(old);\nfine(1);\n';
const old = errorIn(before, 0, 'old');

test.each([
  ['moved', '// note\n  use(old);\n', 1, 'Bad old'],
  ['whose line was edited', 'use(old, 2);\n', 0, 'Bad old'],
  ['that is worded anew', 'use(old);\n', 0, 'Bad old, did you mean gold?'],
])('an old error %s is not new, with or without a baseline', (_, after, line, message) => {
  const errors = [errorIn(after, line, 'old', message)];
  expect(newErrors(errors, { errors: [old], isComplete: true }, { before, after })).toEqual({
    certain: [],
    unsure: [],
  });
  expect(newErrors(errors, undefined, { before, after })).toEqual({ certain: [], unsure: errors });
});

test('a second error like an old one is new', () => {
  const after = `again(old);\n${before}`;
  const errors = [errorIn(after, 0, 'old'), errorIn(after, 1, 'old')];
  expect(newErrors(errors, { errors: [old], isComplete: true }, { before, after }).certain).toEqual([errors[0]]);
});

test('on a line that the turn left alone, only a complete baseline makes an error new', () => {
  const after = `${before}fresh();\n`;
  const errors = [errorIn(after, 1, 'fine'), errorIn(after, 2, 'fresh')];
  const found = isComplete => newErrors(errors, { errors: [], isComplete }, { before, after });
  expect(found(true)).toEqual({ certain: errors, unsure: [] });
  expect(found(false)).toEqual({ certain: [errors[1]], unsure: [errors[0]] });
  expect(newErrors(errors, undefined, { after }).certain).toEqual(errors);
});

import { expect, test } from 'vitest';
import { leftOutText } from '../../../src/state/changeText';

test('what was passed over is named by its kind, and only the first of many files are', () => {
  const outcome = {
    meanwhile: [{ path: 'mine.txt', reason: 'savedInEditor' }],
    left: Array.from({ length: 12 }, (_, index) => `f${index}`),
  };
  expect(leftOutText(outcome, 'stage')).toBe(
    'Changed meanwhile, and so not staged: mine.txt: you saved it in the editor. ' +
      'In another repository, and so not staged: f0, f1, f2, f3, f4, f5, f6, f7, f8, f9, and 2 more.',
  );
});

test('a name that looks like a placeholder stays as it is', () => {
  expect(leftOutText({ left: ['{0}', '$&'] }, 'restore')).toBe('Not recorded, and so not restored: {0}, $&.');
});

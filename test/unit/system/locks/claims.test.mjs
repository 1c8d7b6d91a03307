import { expect, test } from 'vitest';
import { claim } from '../../../../src/system/locks/claims';
import { sandbox } from '../../../support/fixtures.mjs';

test('a claim is won once', () => {
  const { home } = sandbox();
  expect(['a', 'a', 'b'].filter(key => claim(home, key))).toEqual(['a', 'b']);
});

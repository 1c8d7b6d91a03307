import { expect, test } from 'vitest';
import { resetTimeIn } from '../../../../../src/runtime/agents/acp/resetTime';

const now = new Date(2027, 0, 2, 14, 0, 0);

test.each([
  ['Quota exceeded. Suggested retry after 3600s', new Date(2027, 0, 2, 15)],
  ['Your quota will reset after 1h2m30s', new Date(2027, 0, 2, 15, 2, 30)],
  ['Try again in 2 days 3 hours', new Date(2027, 0, 4, 17)],
  ["You've hit your usage limit. Try again at 3:45 PM", new Date(2027, 0, 2, 15, 46)],
  ['Try again at Jan 5th, 2027 12:10 AM', new Date(2027, 0, 5, 0, 11)],
  ['Weekly limit reached, resets Sep 15 at 7pm', new Date(2027, 8, 15, 19, 1)],
  ['Limit reached, resets 9am', new Date(2027, 0, 3, 9, 1)],
  ['Try again in 20ms', undefined],
  ['Rate limit exceeded for 3 models', undefined],
])('%j ends at %s', (reason, time) => {
  expect(resetTimeIn(reason, now)).toBe(time?.toISOString());
});

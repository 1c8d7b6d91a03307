import { expect, test } from 'vitest';
import { laterTime } from '../../../src/state/laterTime';

const now = new Date(2027, 0, 2, 14, 0, 0);

test.each([
  ['14:30', new Date(2027, 0, 2, 14, 30)],
  ['9:05', new Date(2027, 0, 3, 9, 5)],
  ['3 pm', new Date(2027, 0, 2, 15)],
  ['in 1h 30m', new Date(2027, 0, 2, 15, 30)],
  ['2027-01-04T08:00', new Date(2027, 0, 4, 8)],
  ...['', '5', '25:00', 'soon', '2020-01-01T08:00', '99999999999999h'].map(typed => [typed, undefined]),
])('%j is %s', (typed, time) => {
  expect(laterTime(typed, now)).toEqual(time);
});

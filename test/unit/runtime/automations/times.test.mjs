import { expect, test } from 'vitest';
import { nextTime } from '../../../../src/runtime/automations/times';
import { scheduleFrom, scheduleText } from '../../../../src/state/automationText';

/** The times at which it runs, each served a second late. */
function runs(typed, zone, from, count) {
  const schedule = scheduleFrom(typed, zone);
  const times = [nextTime(schedule, new Date(from))];
  while (times.length < count) times.push(nextTime(schedule, new Date(Date.parse(times.at(-1)) + 1000), times.at(-1)));
  return times.map(time => time.slice(5, 16));
}

test.each([
  ['Europe/Berlin', '02:30', '2027-03-27T00:00Z', ['03-27T01:30', '03-28T01:00', '03-29T00:30']],
  ['America/New_York', '02:00', '2027-03-13T00:00Z', ['03-13T07:00', '03-14T07:00', '03-15T06:00']],
  ['Australia/Sydney', '02:30', '2027-10-01T00:00Z', ['10-01T16:30', '10-02T16:00', '10-03T15:30']],
])('in %s, %s moves forward to 03:00 on the night that skips it', (zone, time, from, times) =>
  expect(runs(`daily ${time}`, zone, from, 3)).toEqual(times),
);

test.each([
  ['Europe/Berlin', '02:30', '2027-10-30T00:00Z', /^10-30T00:30,10-31T0[01]:30,11-01T01:30$/],
  ['America/New_York', '01:30', '2027-11-06T00:00Z', /^11-06T05:30,11-07T0[56]:30,11-08T06:30$/],
])('in %s, %s runs once on the night that repeats it', (zone, time, from, times) =>
  expect(runs(`daily ${time}`, zone, from, 3).join()).toMatch(times),
);

test('days are those of its zone', () => {
  expect(runs('weekly sun,thu 08:00', 'Asia/Tokyo', '2027-01-04T00:00Z', 3)).toEqual([
    '01-06T23:00',
    '01-09T23:00',
    '01-13T23:00',
  ]);
  expect(runs('weekdays 9 am', 'UTC', '2027-01-08T00:00Z', 2)).toEqual(['01-08T09:00', '01-11T09:00']);
});

test('missed times are dropped, and a wait counts from the planned time', () => {
  const [planned, now] = ['2027-01-01T02:00:00.000Z', new Date('2027-01-04T09:20Z')];
  expect(nextTime(scheduleFrom('every 2h'), now, planned)).toBe('2027-01-04T10:00:00.000Z');
  expect(nextTime(scheduleFrom('daily 02:00', 'UTC'), now, planned)).toBe('2027-01-05T02:00:00.000Z');
});

test('a schedule reads as it is typed, and a mistyped one is none', () => {
  for (const typed of ['every 2h', 'every 90s', 'daily 02:00', 'weekdays 09:05', 'weekly mon,thu 21:00'])
    expect(scheduleText(scheduleFrom(typed))).toBe(typed);
  for (const typed of ['', 'every', 'every 0s', 'daily 25:00', 'daily', 'weekly 09:00', 'weekly moon 09:00'])
    expect(scheduleFrom(typed), typed).toBeUndefined();
});

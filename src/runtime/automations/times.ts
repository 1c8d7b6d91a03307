import { Cron } from 'croner';
import { attempt } from '../../system/errors';
import { AutomationRefusal } from '../errors';
import type { Schedule } from './model';

const MAX_INTERVAL_MS = 315_576_000_000;

const isWhole = (value: number | undefined, least: number, most: number): boolean =>
  Number.isInteger(value) && value !== undefined && value >= least && value <= most;

function problemWith({ kind, at, everyMs, hour, minute, timeZone, days = [] }: Schedule): [string, string] | undefined {
  if (kind === 'at') return Date.parse(at ?? '') ? undefined : ['atRequired', 'It needs a time, in ISO 8601 form.'];
  if (kind === 'every')
    return isWhole(everyMs, 1, MAX_INTERVAL_MS) ? undefined : ['invalidInterval', 'Its wait must be up to ten years.'];
  if (!['daily', 'weekdays', 'weekly'].includes(kind)) return ['invalidKind', `There is no schedule "${kind}".`];
  if (!isWhole(hour, 0, 23) || !isWhole(minute, 0, 59)) return ['invalidTime', 'Its time must be from 00:00 to 23:59.'];
  if (!timeZone) return ['timeZoneRequired', 'It needs a time zone.'];
  if (!attempt(() => new Intl.DateTimeFormat('en', { timeZone })))
    return ['invalidTimeZone', `There is no time zone "${timeZone}".`];
  const hasDays = days.length > 0 && days.every(day => isWhole(day, 1, 7));
  return kind !== 'weekly' || hasDays ? undefined : ['daysRequired', 'It needs days, from 1 for Monday to 7.'];
}

export function checkSchedule(schedule: Schedule): void {
  const [reason, message = ''] = problemWith(schedule) ?? [];
  if (reason) throw new AutomationRefusal(`schedule.${reason}`, message);
}

/** A time of the clock that is repeated at the end of summer time counts once. */
const dayOf = (time: Date, timeZone?: string): string => time.toLocaleDateString('en', { timeZone });

/**
 * The first time after `now`. With `planned`, the time that has just been served: waits count from that, so that they
 * do not drift, and all that were missed since are dropped.
 */
export function nextTime(schedule: Schedule, now: Date, planned?: string): string | undefined {
  const { kind, at = '', everyMs = 0, hour, minute, timeZone, days = [] } = schedule;
  if (kind === 'at') return planned ? undefined : new Date(at).toISOString();
  if (kind === 'every') {
    const from = planned ? Date.parse(planned) : now.getTime();
    return new Date(from + everyMs * (Math.max(0, Math.floor((now.getTime() - from) / everyMs)) + 1)).toISOString();
  }
  const weekdays = kind === 'daily' ? '*' : kind === 'weekdays' ? '1-5' : days.join(',');
  const times = new Cron(`${minute} ${hour} * * ${weekdays}`, { timezone: timeZone }).nextRuns(3, now);
  const served = planned && dayOf(new Date(planned), timeZone);
  return times.find(time => time > now && dayOf(time, timeZone) !== served)?.toISOString();
}

// How a schedule is typed, and how an automation reads, in the command and in the editor.
import type { Automation, AutomationRun, AutomationSchedule } from '../protocol/automations';
import { clockTimeOf, timeText, UNIT_MS, waitMsOf } from './laterTime';
import { english } from './translate';

const DAYS = ['mon', 'tue', 'wed', 'thu', 'fri', 'sat', 'sun'];

const ownZone = (): string => Intl.DateTimeFormat().resolvedOptions().timeZone;

/** Reads `every 2h`, `daily 02:00`, `weekdays 9 am` or `weekly mon,thu 09:00`. */
export function scheduleFrom(typed: string, timeZone = ownZone()): AutomationSchedule | undefined {
  const [, kind, rest = ''] = /^(every|daily|weekdays|weekly) +(.*)$/.exec(typed.trim().toLowerCase()) ?? [];
  if (kind === 'every') return waitMsOf(rest) > 0 ? { kind, everyMs: waitMsOf(rest) } : undefined;
  const [, names = '', time = ''] = kind === 'weekly' ? (/^([a-z, ]+) (\d.*)$/.exec(rest) ?? []) : [rest, '', rest];
  const days = names.split(/[, ]+/).map(name => DAYS.indexOf(name.slice(0, 3)) + 1);
  const clock = clockTimeOf(time);
  if (!kind || !clock || (kind === 'weekly' && days.includes(0))) return undefined;
  return { kind, ...clock, timeZone, ...(kind === 'weekly' && { days: [...new Set(days)].sort() }) };
}

/** As it is typed. */
export function scheduleText({ kind, at, everyMs, hour, minute, days }: AutomationSchedule): string {
  if (kind === 'at') return timeText(at ?? '');
  const [unit, ms] = Object.entries(UNIT_MS).find(([, size]) => (everyMs ?? 0) % size === 0) ?? ['s', UNIT_MS.s];
  if (kind === 'every') return `every ${(everyMs ?? 0) / ms}${unit}`;
  const clock = [hour, minute].map(part => String(part ?? 0).padStart(2, '0')).join(':');
  return [kind, ...(kind === 'weekly' ? [days?.map(day => DAYS[day - 1]).join(',')] : []), clock].join(' ');
}

export function nextRunText({ status, nextRunAt, unlandedRuns }: Automation, t = english, locale?: string): string {
  if (unlandedRuns) return t('paused itself when {0} runs were waiting', unlandedRuns);
  return status === 'paused' ? t('paused') : nextRunAt ? t('next {0}', timeText(nextRunAt, locale)) : t('completed');
}

export function runText({ status }: AutomationRun, t = english): string {
  const words: Partial<Record<string, string>> = {
    succeeded: t('last run succeeded'),
    failed: t('last run failed'),
    cancelled: t('last run was stopped'),
    interrupted: t('last run was cut off'),
  };
  return words[status] ?? t('running now');
}

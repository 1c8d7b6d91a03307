/** The largest first. */
export const UNIT_MS = { d: 86_400_000, h: 3_600_000, m: 60_000, s: 1000 };

/** Of a wait such as `1h 30m`. It is 0 for anything else. */
export function waitMsOf(text: string): number {
  const [, days = 0, hours = 0, minutes = 0, seconds = 0] =
    /^(?:(\d+) ?d)? ?(?:(\d+) ?h)? ?(?:(\d+) ?m(?:in)?)? ?(?:(\d+) ?s)?$/i.exec(text) ?? [];
  const { d, h, m, s } = UNIT_MS;
  return Number(days) * d + Number(hours) * h + Number(minutes) * m + Number(seconds) * s;
}

/** Reads `14:30` or `2:30 pm`. */
export function clockTimeOf(text: string): { hour: number; minute: number } | undefined {
  const [, hour, minute = 0, half] = /^([01]?\d|2[0-3])(?=:| ?[ap])(?::([0-5]\d))?(?: ?([ap])m)?$/i.exec(text) ?? [];
  if (!hour) return undefined;
  return {
    hour: half ? (Number(hour) % 12) + (half.toLowerCase() === 'p' ? 12 : 0) : Number(hour),
    minute: Number(minute),
  };
}

/** A time to come as a user types it: a time of the clock, a wait, or an ISO date and time. */
export function laterTime(typed: string, now = new Date()): Date | undefined {
  const text = typed.trim().replace(/^in /i, '');
  const time = new Date(/^\d{4}-\d\d-\d\d[T ]\d/.test(text) ? text : now.getTime() + waitMsOf(text));
  const clock = clockTimeOf(text);
  if (clock) {
    time.setHours(clock.hour, clock.minute, 0, 0);
    if (time <= now) time.setDate(time.getDate() + 1);
  }
  return time > now ? time : undefined;
}

/** The day is named unless it is today. */
export function timeText(iso: string, locale?: string, now = new Date()): string {
  const time = new Date(iso);
  const day = time.toDateString() === now.toDateString() ? {} : ({ month: 'short', day: 'numeric' } as const);
  return time.toLocaleString(locale, { ...day, hour: 'numeric', minute: '2-digit' });
}

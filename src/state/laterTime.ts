const UNIT_MS = { h: 3_600_000, m: 60_000, s: 1000 };

/** A time to come as a user types it: `14:30`, `2:30 pm`, a wait such as `1h 30m`, or an ISO date and time. */
export function laterTime(typed: string, now = new Date()): Date | undefined {
  const text = typed.trim().replace(/^in /i, '');
  const [, hours = 0, minutes = 0, seconds = 0] =
    /^(?:(\d+) ?h)? ?(?:(\d+) ?m(?:in)?)? ?(?:(\d+) ?s)?$/i.exec(text) ?? [];
  const [, hour, minute = 0, half] = /^([01]?\d|2[0-3])(?=:| ?[ap])(?::([0-5]\d))?(?: ?([ap])m)?$/i.exec(text) ?? [];
  const waitMs = Number(hours) * UNIT_MS.h + Number(minutes) * UNIT_MS.m + Number(seconds) * UNIT_MS.s;
  const time = new Date(/^\d{4}-\d\d-\d\d[T ]\d/.test(text) ? text : now.getTime() + waitMs);
  if (hour) {
    time.setHours(
      half ? (Number(hour) % 12) + (half.toLowerCase() === 'p' ? 12 : 0) : Number(hour),
      Number(minute),
      0,
      0,
    );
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

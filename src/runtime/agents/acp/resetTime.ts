// When a model's limit ends. Agents say so only in the words of their error.

const UNIT_MS: Record<string, number> = { d: 86_400_000, h: 3_600_000, m: 60_000, s: 1000 };
const HALF_A_YEAR_MS = 182 * 86_400_000;
const AMOUNT = String.raw`(\d+(?:\.\d+)?) ?(d|h|m(?!s|illi)|s)[a-z]*`;
const DELAY = new RegExp(String.raw`\b(?:retry|reset|again)\w*[^.\d]{0,20}((?:${AMOUNT},? ?(?:and )?)+)`, 'i');
const CLOCK =
  /\b(?:again at|resets?(?: at)?) (?:([a-z]{3} \d+)(?:st|nd|rd|th)?,? (\d{4} )?(?:at )?)?(\d\d?)(?::(\d\d))? ?([ap])m\b/i;

/** A clock time is this machine's, since the agent that prints it runs here. */
function atClockTime([, day, year, hour, minute = '0', half]: RegExpExecArray, now: Date): Date {
  const time = day ? new Date(`${day} ${year ?? now.getFullYear()}`) : new Date(now);
  // Seconds are not given, so it is the end of that minute.
  time.setHours((Number(hour) % 12) + (half?.toLowerCase() === 'p' ? 12 : 0), Number(minute) + 1, 0, 0);
  // A day that is long past is next year's.
  if (day && !year && now.getTime() - time.getTime() > HALF_A_YEAR_MS) time.setFullYear(time.getFullYear() + 1);
  if (time <= now && !day) time.setDate(time.getDate() + 1);
  return time;
}

function afterDelay([, amounts = '']: RegExpExecArray, now: Date): Date {
  const parts = [...amounts.matchAll(new RegExp(AMOUNT, 'gi'))];
  const ms = parts.reduce((sum, [, count, unit = '']) => sum + Number(count) * (UNIT_MS[unit.toLowerCase()] ?? 0), 0);
  return new Date(now.getTime() + ms);
}

export function resetTimeIn(reason: string, now = new Date()): string | undefined {
  const [clock, delay] = [CLOCK.exec(reason), DELAY.exec(reason)];
  const time = clock ? atClockTime(clock, now) : delay && afterDelay(delay, now);
  return time && time > now ? time.toISOString() : undefined;
}

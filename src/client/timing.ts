export interface Timing {
  /** Between pings on an AppServer link. Two unanswered ones end it. */
  pingMs: number;
  /** How long an event stream may be silent before it is replaced. */
  silenceMs: number;
  /** Between looks at `hub.lock` while there is no Hub. */
  lookMs: number;
  firstRetryMs: number;
  maxRetryMs: number;
}

export const defaultTiming: Timing = {
  pingMs: 5000,
  silenceMs: 45_000,
  lookMs: 1000,
  firstRetryMs: 250,
  maxRetryMs: 30_000,
};

/** Doubles with each failure. Jitter keeps windows from retrying in step. */
export const retryDelay = (failures: number, timing: Timing): number =>
  Math.min(timing.maxRetryMs, timing.firstRetryMs * 2 ** failures) * (0.5 + Math.random() / 2);

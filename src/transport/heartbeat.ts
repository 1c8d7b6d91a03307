export interface Heartbeat {
  /** Call on any sign of life. */
  heard(): void;
  stop(): void;
}

const MISSES_UNTIL_SILENT = 2;

/**
 * Pings on every tick and reports a peer that stays silent.
 * It counts ticks, not time: after a machine's sleep one late tick fires, which is no evidence against the peer.
 */
export function startHeartbeat(intervalMs: number, ping: () => void, onSilent: () => void): Heartbeat {
  let unanswered = 0;
  let lastTick = Date.now();
  const timer = setInterval(() => {
    const wasSuspended = Date.now() - lastTick > 2 * intervalMs;
    lastTick = Date.now();
    if (wasSuspended && unanswered <= MISSES_UNTIL_SILENT) unanswered = 0;
    if (unanswered++ === MISSES_UNTIL_SILENT) onSilent();
    else ping();
  }, intervalMs).unref();
  return { heard: () => void (unanswered = 0), stop: () => clearInterval(timer) };
}

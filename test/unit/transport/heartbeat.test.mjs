import { expect, test, vi } from 'vitest';
import { startHeartbeat } from '../../../src/transport/heartbeat';

test("a heartbeat reports silence once, and takes a machine's sleep for none", ({ onTestFinished }) => {
  vi.useFakeTimers();
  onTestFinished(() => vi.useRealTimers());
  const onSilent = vi.fn();
  const heartbeat = startHeartbeat(5000, () => {}, onSilent);
  vi.advanceTimersByTime(10_000);
  vi.setSystemTime(Date.now() + 3_600_000);
  vi.advanceTimersByTime(5000);
  heartbeat.heard();
  vi.advanceTimersByTime(14_999);
  expect(onSilent).not.toHaveBeenCalled();
  vi.advanceTimersByTime(60_000);
  expect(onSilent).toHaveBeenCalledOnce();
});

import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { waitForSnapshot } from '../../../../../src/runtime/changes/capture/waiting';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

function wait(workMs, stop) {
  const report = vi.fn();
  const work = new Promise(resolve => setTimeout(resolve, workMs, 'snapshot'));
  const progress = () => ({ done: 3, total: 10 });
  return { report, outcome: waitForSnapshot(work, { waitMs: 5000, stop, progress, report }).catch(error => error) };
}

test('a quick snapshot shows no progress', async () => {
  const { report } = wait(100);
  await vi.runAllTimersAsync();
  expect(report).not.toHaveBeenCalled();
});

test('a long one shows progress, and then its end', async () => {
  const { report, outcome } = wait(800);
  await vi.runAllTimersAsync();
  expect(await outcome).toBe('snapshot');
  expect(report.mock.calls.map(([{ done }]) => done)).toEqual([3, 10]);
});

test('one that takes too long is given up', async () => {
  const { outcome } = wait(6000);
  await vi.runAllTimersAsync();
  expect(await outcome).toMatchObject({ kind: 'tooSlow' });
});

test('a stop does not wait for it', async () => {
  const stop = new AbortController();
  const { outcome } = wait(4000, stop.signal);
  stop.abort();
  expect(await outcome).toBeUndefined();
});

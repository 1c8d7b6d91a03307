import { expect, onTestFinished, test, vi } from 'vitest';
import { gatherAlerts } from '../../../src/hub/alerts';

test('notifications that come together make one alert, led by what waits', () => {
  vi.useFakeTimers();
  onTestFinished(() => vi.useRealTimers());
  const shown = [];
  const hear = gatherAlerts(alert => shown.push(alert));
  for (const severity of ['success', 'warning', 'warning'])
    hear({
      kind: 'notification.requested',
      data: { title: severity, body: 'Fix it', severity, workspacePath: '/a/shop' },
    });
  vi.runAllTimers();
  expect(shown).toEqual([{ title: 'warning (shop)', body: 'Fix it (and 2 more)' }]);
});

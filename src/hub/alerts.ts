import path from 'node:path';
import { notificationOf, type HubEvent, type HubNotification } from '../protocol/hub';
import type { Alert } from '../system/alerts';

/** Notifications that come this close together make one alert. */
const GATHER_MS = 300;

export const alertOf = ({ title, body, workspacePath }: HubNotification, others = 0): Alert => ({
  title: `${title}${workspacePath ? ` (${path.basename(workspacePath)})` : ''}`,
  body: [body, others > 0 && `(and ${others} more)`].filter(Boolean).join(' '),
});

/** Gives the listener for the events that no window or tray has been sent. */
export function gatherAlerts(show: (alert: Alert) => void): (event: HubEvent) => void {
  const gathered: HubNotification[] = [];
  const showGathered = (): void => {
    const batch = gathered.splice(0);
    // What waits for the user matters most.
    const chosen = batch.find(({ severity }) => severity === 'warning') ?? batch[0];
    if (chosen) show(alertOf(chosen, batch.length - 1));
  };
  return event => {
    const notification = notificationOf(event);
    if (!notification) return;
    if (gathered.length === 0) setTimeout(showGathered, GATHER_MS).unref();
    gathered.push(notification);
  };
}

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
  let gathered: { first: HubNotification; others: number } | undefined;
  return event => {
    const notification = notificationOf(event);
    if (!notification) return;
    if (gathered) {
      gathered.others++;
      // What waits for the user matters most.
      if (notification.severity === 'warning' && gathered.first.severity !== 'warning') gathered.first = notification;
      return;
    }
    const batch = (gathered = { first: notification, others: 0 });
    setTimeout(() => {
      gathered = undefined;
      show(alertOf(batch.first, batch.others));
    }, GATHER_MS).unref();
  };
}

import type { HubNotification } from '../../protocol/hub';
import type { RuntimeEvent } from '../../runtime/model';
import type { Runtime } from '../../runtime/runtime';
import { errorMessage } from '../../system/errors';
import type { Log } from '../../system/logFile';

const TIMEOUT_MS = 3000;

function describe(event: RuntimeEvent): HubNotification | undefined {
  if (event.type !== 'approvalRequested' && event.type !== 'questionAsked' && event.type !== 'turnEnded')
    return undefined;
  const name = event.name ?? 'Untitled thread';
  if (event.type !== 'turnEnded') {
    const title = event.type === 'questionAsked' ? 'Answer needed' : 'Approval needed';
    return { kind: 'approvalRequested', severity: 'warning', title, body: name };
  }
  if (event.turn.status === 'completed')
    return { kind: 'turnCompleted', severity: 'success', title: 'Turn completed', body: name };
  return event.turn.status === 'failed'
    ? { kind: 'turnFailed', severity: 'error', title: 'Turn failed', body: name }
    : undefined;
}

/** Tells the Hub what a user who is looking elsewhere would want to know. */
export function notifyHub(runtime: Runtime, hub: { apiBaseUrl: string; token: string }, log: Log): void {
  runtime.on('event', event => {
    const notification = describe(event);
    if (!notification) return;
    const request = {
      ...notification,
      workspacePath: runtime.workspace,
      threadId: event.threadId,
      source: 'appserver',
      openDesktopOnClick: false,
    };
    import('../../client/hub/hubClient')
      .then(({ HubClient }) =>
        new HubClient(hub.apiBaseUrl, hub.token).call('POST /v1/notifications/request', request, TIMEOUT_MS),
      )
      .catch((error: unknown) => log(`The Hub was not notified: ${errorMessage(error)}`));
  });
}

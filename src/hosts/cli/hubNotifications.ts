import type { HubNotification } from '../../protocol/hub';
import { verdictOf } from '../../runtime/checks/verdict';
import type { RuntimeEvent, Turn } from '../../runtime/history/model';
import type { Runtime } from '../../runtime/runtime';
import { checkWords } from '../../state/checkText';
import { errorMessage } from '../../system/errors';
import type { Log } from '../../system/logging/logFile';
import type { HubAddress } from './listenOptions';

const TIMEOUT_MS = 3000;
/** Requests that follow each other this closely in one thread are announced once. */
const BURST_MS = 2000;

const notifications: Record<string, HubNotification | undefined> = {
  approvalRequested: { kind: 'approvalRequested', severity: 'warning', title: 'Approval needed' },
  questionAsked: { kind: 'inputRequested', severity: 'warning', title: 'Answer needed' },
  completed: { kind: 'turnCompleted', severity: 'success', title: 'Turn completed' },
  failed: { kind: 'turnFailed', severity: 'error', title: 'Turn failed' },
};
const PAUSED = { kind: 'automationPaused', severity: 'warning', title: 'Automation paused, since too many runs wait' };

function ofEnd({ status, check }: Turn): HubNotification | undefined {
  const usual = notifications[status];
  if (!usual || !check || status !== 'completed') return usual;
  const verdict = verdictOf(check);
  if (verdict === 'passed') return { ...usual, title: 'Turn completed, check passed' };
  if (verdict === 'doubtful' || verdict === 'stale' || check.flaky)
    return { ...usual, severity: 'warning', title: `Turn completed, ${checkWords(check)}` };
  const title = verdict === 'failedBefore' ? 'Check failed, also without the turn' : 'Check failed';
  return { ...notifications.failed, title };
}

function describe(event: RuntimeEvent): HubNotification | undefined {
  const notification = event.type === 'turnEnded' ? ofEnd(event.turn) : notifications[event.type];
  return notification && { ...notification, body: ('name' in event ? event.name : undefined) ?? 'Untitled thread' };
}

export async function tellHub({ apiBaseUrl, token }: HubAddress, notification: HubNotification): Promise<void> {
  const { HubClient } = await import('../../client/hub/hubClient');
  await new HubClient(apiBaseUrl, token).call('POST /v1/notifications/request', notification, TIMEOUT_MS);
}

/** Delivers what a user who is looking elsewhere would want to know. */
export function announceEvents(
  runtime: Runtime,
  deliveries: ((notification: HubNotification) => Promise<void>)[],
  log: Log,
): void {
  const announce = (notification: HubNotification, threadId?: string): void => {
    const origin = { workspacePath: runtime.workspace, threadId, source: 'appserver', openDesktopOnClick: false };
    for (const deliver of deliveries)
      deliver({ ...notification, ...origin }).catch((error: unknown) =>
        log(`A notification was not delivered: ${errorMessage(error)}`),
      );
  };
  const askedAt = new Map<string | undefined, number>();
  runtime.on('event', event => {
    const { threadId } = event;
    if (event.type === 'turnEnded') askedAt.delete(threadId);
    const notification = describe(event);
    if (!notification) return;
    if (event.type !== 'turnEnded') {
      const isInBurst = performance.now() - (askedAt.get(threadId) ?? -Infinity) < BURST_MS;
      askedAt.set(threadId, performance.now());
      if (isInBurst) return;
    }
    announce(notification, threadId);
  });
  runtime.on('automation', event => {
    if (event.type === 'automationChanged' && event.automation?.unlandedRuns)
      announce({ ...PAUSED, body: event.automation.name });
  });
}

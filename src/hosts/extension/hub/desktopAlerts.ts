// While a window is open the Hub shows no alert, so one of the windows does, unless the user can see a toast.
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import * as vscode from 'vscode';
import { notificationOf, type HubEvent } from '../../../protocol/hub';
import { isThreadTwin } from '../../../state/toastRules';
import { claim } from '../../../system/locks/claims';
import type { App } from '../app';
import { registerCommands } from '../commands';
import { setting } from '../settings';
import { claimToast, toast } from '../toasts';

const { t } = vscode.l10n;
const FOCUSED_HEAD_START_MS = 600;

const titleOf = (kind: string | null | undefined): string | undefined =>
  ({
    approvalRequested: t('Approval needed'),
    inputRequested: t('Answer needed'),
    turnCompleted: t('Turn completed'),
    turnFailed: t('Turn failed'),
  })[kind ?? ''];

async function alertIfUnseen({ folders, session, home, log }: App, event: HubEvent): Promise<void> {
  const notification = notificationOf(event);
  if (!notification || !isThreadTwin(notification) || session.hub?.status.capabilities?.tray === true) return;
  const root = event.workspacePath ?? '';
  const key = JSON.stringify(['alert', event.at, root, notification]);
  const isOnScreen = vscode.window.state.focused && (!!folders.at(root) || setting('notifications') === 'all');
  if (isOnScreen || setting('notifications') === 'off') return void claimToast(home, key);
  await sleep(FOCUSED_HEAD_START_MS);
  if (!claim(home, key)) return;
  const title = `${titleOf(notification.kind) ?? notification.title} (${path.basename(root)})`;
  const { showAlert } = await import('../../../system/alerts');
  showAlert({ title, body: notification.body ?? '' }, { home, env: process.env, log: log.info });
}

export function registerDesktopAlerts(app: App): void {
  app.session.on('event', event => void alertIfUnseen(app, event));
  registerCommands(app, {
    toggleAlerts: async () => {
      const { areAlertsOn, setAlerts } = await import('../../../system/alerts');
      const turnsOn = !areAlertsOn(app.home);
      setAlerts(app.home, turnsOn);
      toast('info', turnsOn ? t('Desktop alerts are on.') : t('Desktop alerts are off.'));
    },
  });
}

import path from 'node:path';
import * as vscode from 'vscode';
import { normalizeSeverity, notificationOf, type HubEvent } from '../../../protocol/hub';
import { isOpenableUrl, isThreadTwin } from '../../../state/toastRules';
import type { App } from '../app';
import { claimToast, openThreadAction, openUrl, toast, winsToast, type Action } from '../toasts';

const { t } = vscode.l10n;

async function showNotification({ folders, home }: App, event: HubEvent): Promise<void> {
  const notification = notificationOf(event);
  if (!notification) return;
  const { title, body, actionUrl, threadId } = notification;
  const workspacePath = event.workspacePath || notification.workspacePath;
  const folder = folders.at(workspacePath);
  // Hub events have no id.
  const key = JSON.stringify([event.at, workspacePath, notification]);
  if (folder?.threads.conversations && !folder.remoteAddress && isThreadTwin(notification))
    return void claimToast(home, key);
  if (!(await winsToast(home, key, workspacePath ? !!folder : undefined))) return;
  const actions: Action[] = [];
  if (folder && threadId && folder.threads.list.has(threadId)) actions.push(openThreadAction(folder.root, threadId));
  if (isOpenableUrl(actionUrl)) actions.push({ title: t('Open'), run: () => openUrl(actionUrl) });
  const place =
    workspacePath && (!folder || folders.all.length > 1) ? ` (${folder?.name ?? path.basename(workspacePath)})` : '';
  toast(normalizeSeverity(notification.severity), [title, body].filter(Boolean).join(': ') + place, ...actions);
}

export function registerHubToasts(app: App): void {
  app.session.on('event', event => void showNotification(app, event));
}

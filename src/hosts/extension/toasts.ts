import { setTimeout as sleep } from 'node:timers/promises';
import * as vscode from 'vscode';
import type { Severity } from '../../protocol/hub';
import { nameSome } from '../../state/fileNotes';
import { claimDelay, plain, shorten } from '../../state/toastRules';
import { claim } from '../../system/locks/claims';
import { redact } from '../../system/logging/secrets';
import { errorText } from './errorText';
import { setting } from './settings';
import { windowAnswers } from './windowAnswers';

const { t } = vscode.l10n;
const MAX_TOAST_LENGTH = 900;

export interface Action {
  title: string;
  run: () => unknown;
}

/** Text from elsewhere, made safe for a message or a label. */
export const asText = (text: string): string => plain(redact(text));

export const commandAction = (title: string, command: string, ...args: unknown[]): Action => ({
  title,
  run: () => vscode.commands.executeCommand(command, ...args),
});
export const showLogAction = (): Action => commandAction(t('Show Log'), 'dotcraft.showLog', 'extension');

export const openThreadAction = (path: string, threadId: string): Action =>
  commandAction(t('Open Thread'), 'dotcraft.openThread', { path, threadId });

/** VS Code also takes a string here. Parsing it into a `Uri` would turn an encoded `&` or `+` in the query into a bare one. */
export const openUrl = (url: string): Thenable<boolean> => vscode.env.openExternal(url as unknown as vscode.Uri);

/** Every toast goes through here. Closing one runs nothing. */
export function toast(severity: Severity, text: string, ...actions: Action[]): void {
  const { showErrorMessage, showWarningMessage, showInformationMessage } = vscode.window;
  const show =
    severity === 'error' ? showErrorMessage : severity === 'warning' ? showWarningMessage : showInformationMessage;
  Promise.resolve(show(shorten(asText(text), MAX_TOAST_LENGTH), ...actions))
    // Once the window has gone every toast fails, so a toast about that would never end.
    .catch(() => undefined)
    .then(action => action?.run())
    .catch((error: unknown) => toast('error', errorText(error)));
}

/** Keeps every other window from showing the toast that `key` names, unless nobody could see it in this one. */
export const claimToast = async (home: string, key: string): Promise<boolean> =>
  (await windowAnswers()) && claim(home, key);

/** True in the one window that is to show the toast that `key` names. */
export async function winsToast(home: string, key: string, hasFolder: boolean | undefined): Promise<boolean> {
  const delay = claimDelay(setting('notifications'), { focused: vscode.window.state.focused, hasFolder });
  if (delay === undefined) return false;
  await sleep(delay);
  return claimToast(home, key);
}

/** For a dialog's detail. */
export const fileLines = (files: string[]): string => nameSome(files, t).join('\n');

/** A modal question. Undefined when the user cancels. */
export const ask = (question: string, detail: string, ...answers: string[]): Thenable<string | undefined> =>
  vscode.window.showWarningMessage(asText(question), { modal: true, detail: asText(detail) }, ...answers);

export const confirm = async (question: string, detail: string, yes: string): Promise<boolean> =>
  (await ask(question, detail, yes)) === yes;

export function withProgress<T>(title: string, task: () => Promise<T>): Thenable<T> {
  return vscode.window.withProgress({ location: vscode.ProgressLocation.Notification, title: asText(title) }, task);
}

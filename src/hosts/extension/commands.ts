import * as vscode from 'vscode';
import { errorMessage } from '../../system/errors';
import type { App } from './app';
import { errorText } from './errorText';
import type { Folder } from './folder';
import { commandAction, showLogAction, toast } from './toasts';

const { t } = vscode.l10n;

/** What a command is about, when it comes from a tree, a toast or the chat. */
export interface Target {
  path?: string;
  threadId?: string;
  serviceId?: string;
  automationId?: string;
  /** It means the Hub's AppServer at exactly this path, whatever this window's folder is connected to. */
  isServerRow?: boolean;
}

export function reportError({ log }: App, error: unknown): void {
  log.error(errorMessage(error));
  toast('error', errorText(error), showLogAction());
}

/** Registers `dotcraft.<name>` commands whose failures reach the user as a message with the next step. */
export function registerCommands(app: App, commands: Record<string, (...args: never[]) => unknown>): void {
  for (const [name, run] of Object.entries(commands)) {
    const guarded = async (...args: never[]): Promise<void> => {
      try {
        await run(...args);
      } catch (error) {
        reportError(app, error);
      }
    };
    app.context.subscriptions.push(vscode.commands.registerCommand(`dotcraft.${name}`, guarded));
  }
}

export const warnOfLostRow = (): void => toast('warning', t('The list has changed, so nothing was done. Try again.'));

/** For a command in a row's menu. VS Code passes `undefined` for a row that is gone, or is being redrawn. */
export const onRow =
  (run: (target: Target) => unknown) =>
  (target?: Target): unknown =>
    target ? run(target) : warnOfLostRow();

/** For one that is also in the palette, which passes nothing. A lost row must not come to mean the active folder. */
export const onRowOrActiveFolder =
  (run: (target?: Target) => unknown) =>
  (...args: [Target?]): unknown =>
    args.length > 0 ? onRow(run)(...args) : run();

export function targetFolder({ folders }: App, target?: Target): Folder {
  const folder = folders.at(target?.path) ?? folders.active;
  if (!folder) throw new Error(t('Open a folder first.'));
  return folder;
}

/** Says why nothing happens, where the workspace is not trusted. */
export function checkTrust(): boolean {
  if (!vscode.workspace.isTrusted)
    toast(
      'warning',
      t('Nothing starts until you trust this workspace.'),
      commandAction(t('Manage Workspace Trust'), 'workbench.trust.manage'),
    );
  return vscode.workspace.isTrusted;
}

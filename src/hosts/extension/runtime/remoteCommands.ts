import * as vscode from 'vscode';
import { isUnencryptedRemote, parseRemoteAddress } from '../../../client/connection/remoteConnection';
import type { App } from '../app';
import { checkTrust, registerCommands, targetFolder, type Target } from '../commands';
import { remoteTokenKey, type Folder } from '../folder';
import { asText, confirm } from '../toasts';
import { dropRemoteUser, noteRemoteUser } from './remoteUsers';

const { t } = vscode.l10n;

async function forget(app: App, folder: Folder, address: string): Promise<void> {
  if (dropRemoteUser(app, folder, address)) await app.context.secrets.delete(remoteTokenKey(address));
}

async function connectRemote(app: App, target?: Target): Promise<void> {
  if (!checkTrust()) return;
  const folder = targetFolder(app, target);
  const { secrets } = app.context;
  const title = asText(t('Remote AppServer for {0}', folder.name));
  const typed = await vscode.window.showInputBox({
    title,
    value: folder.remoteAddress,
    placeHolder: 'wss://host:port/ws',
    ignoreFocusOut: true,
    validateInput: text =>
      parseRemoteAddress(text) ? undefined : t('Enter a ws:// or wss:// address, without a user name.'),
  });
  const remote = parseRemoteAddress(typed ?? '');
  if (!remote) return;
  const { address } = remote;
  const token =
    remote.token ??
    (await vscode.window.showInputBox({
      title,
      prompt: t('Its token. Leave this empty if it has none.'),
      password: true,
      ignoreFocusOut: true,
    }));
  if (token === undefined) return;
  const warning = t(
    'Anyone on the network between here and {0} can read the token and your conversations. Prefer wss:// or an SSH tunnel.',
    address,
  );
  if (isUnencryptedRemote(address) && !(await confirm(t('Connect without encryption?'), warning, t('Connect Anyway'))))
    return;
  await (token.trim() ? secrets.store(remoteTokenKey(address), token.trim()) : secrets.delete(remoteTokenKey(address)));
  const previous = folder.remoteAddress;
  await folder.useRemote(address);
  if (previous && previous !== address) await forget(app, folder, previous);
}

async function disconnectRemote(app: App, target?: Target): Promise<void> {
  const folder = targetFolder(app, target);
  const address = folder.remoteAddress;
  if (!address) return;
  await folder.useRemote(undefined);
  await forget(app, folder, address);
}

export function registerRemoteCommands(app: App): void {
  app.folders.on('state', folder => noteRemoteUser(app, folder));
  registerCommands(app, {
    connectRemote: (target?: Target) => connectRemote(app, target),
    disconnectRemote: (target?: Target) => disconnectRemote(app, target),
  });
}

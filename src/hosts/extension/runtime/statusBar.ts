import * as vscode from 'vscode';
import { isBundled } from '../../../client/hub/hubDiscovery';
import { isExternal } from '../../../protocol/hub';
import { build } from '../../../system/install/build';
import { redact } from '../../../system/logging/secrets';
import type { App } from '../app';
import { registerCommands, targetFolder } from '../commands';
import type { Folder } from '../folder';
import { asText } from '../toasts';
import { commandId, explainState, lookOf, remediesFor } from './stateText';

const { t } = vscode.l10n;

function tooltipOf({ session }: App, folder: Folder): string {
  const { state, remoteAddress } = folder;
  const lines = [explainState(folder.name, state), t('Folder: {0}', folder.root)];
  if (state.kind === 'connected') {
    const { name, version } = state.client.server.serverInfo;
    const place =
      remoteAddress ??
      `pid ${state.record?.pid ?? '?'}${state.record && isExternal(state.record) ? `, ${t('external')}` : ''}`;
    lines.push(`AppServer: ${name} ${version}, ${place}`);
  }
  const status = remoteAddress ? undefined : session.hub?.status;
  if (status)
    lines.push(`Hub: ${isBundled(status) ? t('bundled') : 'DotCraft'} ${status.hubVersion ?? ''}, pid ${status.pid}`);
  return redact([...lines, t('Extension: {0}', build.version)].join('\n'));
}

function draw(app: App, item: vscode.StatusBarItem): void {
  const { active: folder, all, waitingCount: waiting } = app.folders;
  void vscode.commands.executeCommand('setContext', 'dotcraft.state', folder?.state.kind);
  void vscode.commands.executeCommand('setContext', 'dotcraft.remote', !!folder?.remoteAddress);
  if (!folder) return item.hide();
  const { label, icon, tone } = lookOf(folder.state.kind);
  const { runningCount } = folder.threads;
  const text = [
    `$(${icon}) DotCraft: ${label}${folder.remoteAddress ? ` $(remote) ${t('remote')}` : ''}${all.length > 1 ? ` (${asText(folder.name)})` : ''}`,
    runningCount > 0 && `$(loading~spin) ${t('{0} working', runningCount)}`,
    waiting > 0 && `$(bell-dot) ${t('{0} waiting', waiting)}`,
  ];
  item.text = text.filter(Boolean).join('  ');
  item.tooltip = tooltipOf(app, folder);
  const background = tone === 'info' && waiting > 0 ? 'warning' : tone;
  item.backgroundColor =
    background === 'info' ? undefined : new vscode.ThemeColor(`statusBarItem.${background}Background`);
  item.command = folder.state.kind === 'setup' && waiting === 0 ? 'dotcraft.setUp' : 'dotcraft.showActions';
  item.show();
}

async function showActions(app: App): Promise<void> {
  const folder = targetFolder(app);
  const { state, remoteAddress } = folder;
  const canRestart = remediesFor(state).some(({ command }) => command === 'restart');
  const entry = (when: unknown, label: string, command: string): { label: string; command: string }[] =>
    when ? [{ label, command }] : [];
  const actions = [
    ...entry(app.folders.waitingCount > 0, t('Show Waiting Approval'), 'showApproval'),
    ...entry(folder.threads.conversations, t('New Thread'), 'newThread'),
    ...remediesFor(state).flatMap(({ title, command }) =>
      entry(command !== 'showLog', command === 'restart' ? t('Restart Workspace Runtime') : title, command),
    ),
    ...entry(
      canRestart && state.kind !== 'exited' && state.kind !== 'failed' && !remoteAddress,
      t('Stop Workspace Runtime'),
      'stop',
    ),
    ...entry(remoteAddress, t('Disconnect from Remote AppServer'), 'disconnectRemote'),
    ...entry(app.session.hub && !remoteAddress && vscode.workspace.isTrusted, t('Restart Hub'), 'restartHub'),
    ...entry(true, t('Show Log'), 'showLog'),
    ...entry(true, t('Copy Diagnostics'), 'copyDiagnostics'),
  ];
  const picked = await vscode.window.showQuickPick(actions, {
    title: asText(`${folder.name}: ${lookOf(state.kind).label}`),
  });
  if (picked) await vscode.commands.executeCommand(commandId(picked.command), { path: folder.root });
}

export function registerStatusBar(app: App): void {
  const item = vscode.window.createStatusBarItem('dotcraft.status', vscode.StatusBarAlignment.Left);
  item.name = 'DotCraft';
  app.context.subscriptions.push(item);
  const redraw = (): void => draw(app, item);
  app.folders.on('folders', redraw).on('state', redraw).on('threads', redraw);
  app.session.on('state', redraw);
  registerCommands(app, { showActions: () => showActions(app) });
}

import os from 'node:os';
import * as vscode from 'vscode';
import { findDotcraft } from '../../../client/hub/hubProgram';
import { recordPath } from '../../../protocol/hub';
import { build } from '../../../system/install/build';
import { hubLogPath, isFile } from '../../../system/fs/paths';
import { redact } from '../../../system/logging/secrets';
import type { App } from '../app';
import { registerCommands } from '../commands';
import { explainState } from '../runtime/stateText';
import { toast } from '../toasts';
import type { HubModel } from './hubModel';

const { t } = vscode.l10n;

function diagnostics({ session, folders, launchSettings }: App, model: HubModel): string {
  const settings = launchSettings();
  const report = {
    extension: build,
    editor: {
      name: vscode.env.appName,
      version: vscode.version,
      remote: vscode.env.remoteName,
      trusted: vscode.workspace.isTrusted,
    },
    system: { os: `${os.type()} ${os.release()} ${os.arch()}`, node: process.version },
    dotcraft: { kind: settings.kind, ...findDotcraft(settings) },
    hub: { state: session.state.kind, status: session.hub?.status },
    folders: folders.all.map(({ name, root, state, remoteAddress, connection }) => ({
      root,
      state: state.kind,
      detail: explainState(name, state),
      remoteAddress,
      server: connection.client?.server.serverInfo,
    })),
    appServers: model.servers.map(record => ({
      ...record,
      workspacePath: recordPath(record),
      canonicalWorkspacePath: undefined,
      endpoints: undefined,
      serviceStatus: undefined,
    })),
    services: model.services,
    recentEvents: model.events,
  };
  return redact(JSON.stringify(report, null, 2));
}

async function showLog({ log, home }: App, which: unknown): Promise<void> {
  const hubLog = { label: t('Hub Log'), description: t('The bundled Hub, its AppServers and their agents') };
  const choices = [{ label: t('Extension Log'), description: t("This window's connections") }, hubLog];
  const picked =
    which === 'extension' || !isFile(hubLogPath(home)) ? choices[0] : await vscode.window.showQuickPick(choices);
  if (picked === hubLog) await vscode.window.showTextDocument(vscode.Uri.file(hubLogPath(home)));
  else if (picked) log.channel.show();
}

export function registerDiagnostics(app: App, model: HubModel): void {
  registerCommands(app, {
    showLog: (which?: unknown) => showLog(app, which),
    openManual: () =>
      vscode.commands.executeCommand(
        'markdown.showPreview',
        vscode.Uri.joinPath(app.context.extensionUri, 'dist/manual.md'),
      ),
    copyDiagnostics: async () => {
      await vscode.env.clipboard.writeText(diagnostics(app, model));
      toast('info', t('Diagnostics copied. They hold folder paths, but no tokens.'));
    },
  });
}

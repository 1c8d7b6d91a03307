import path from 'node:path';
import * as vscode from 'vscode';
import { hasCapability } from '../../../client/hub/hubDiscovery';
import { endpointOf, isExternal, recordPath } from '../../../protocol/hub';
import type { App } from '../app';
import { checkTrust, onRow, registerCommands, type Target } from '../commands';
import { setting } from '../settings';
import { confirm, openUrl, toast, withProgress } from '../toasts';
import { registerDesktopAlerts } from './desktopAlerts';
import { dealWithFrozenHub } from './frozenHub';
import { registerInstallCommand } from './installCommand';
import type { HubModel } from './hubModel';

const { t } = vscode.l10n;

/** Asks first, unless all that would stop is this window's idle runtimes. */
async function confirmInterruption(
  { folders, session }: App,
  model: HubModel,
  question: string,
  yes: string,
): Promise<boolean> {
  const busyCount = (root: string): number | undefined => model.activity.busyIn(root)?.length;
  const [servers = []] = await Promise.all([session.hub?.client.call('GET /v1/appservers', {}), model.fetchServices()]);
  const live = servers
    .filter(record => !['stopped', 'exited'].includes(record.state) && !isExternal(record))
    .map(recordPath);
  const services = model.services.filter(({ state }) => state === 'running').map(({ serviceId }) => serviceId);
  if (services.length === 0 && live.every(root => folders.at(root) && busyCount(root) === 0)) return true;
  const names = live.map(root => {
    const busy = busyCount(root);
    return busy ? t('{0} (running turns and jobs: {1})', path.basename(root), busy) : path.basename(root);
  });
  return confirm(
    question,
    t(
      'This stops {0}, and interrupts any turn or job that runs there. History is kept.',
      [...names, ...services].join(', '),
    ),
    yes,
  );
}

async function operateService(
  { session }: App,
  model: HubModel,
  operation: 'ensure' | 'stop' | 'restart',
  { serviceId = '' }: Target,
): Promise<void> {
  if (!checkTrust()) return;
  const { client } = await session.acquire();
  const request = client.call(`POST /v1/services/${operation}`, {
    serviceId,
    executable: setting(`services.${serviceId}.executable`),
  });
  await vscode.window.withProgress({ location: { viewId: 'dotcraft.appServers' } }, () =>
    request.finally(() => model.fetchServices()),
  );
}

export function registerHubCommands(app: App, model: HubModel): void {
  const { session } = app;
  registerDesktopAlerts(app);
  registerInstallCommand(app);
  registerCommands(app, {
    restartHub: async () => {
      if (!checkTrust() || (await dealWithFrozenHub(app)) !== 'answers') return;
      if (!(await confirmInterruption(app, model, t('Restart the Hub?'), t('Restart Hub')))) return;
      await withProgress(t('Restarting the Hub…'), () => session.restart());
    },
    updateHub: async () => {
      if (!checkTrust()) return;
      if (!session.hub || !hasCapability(session.hub.status, 'handover'))
        return vscode.commands.executeCommand('dotcraft.restartHub');
      await withProgress(t('Restarting the Hub…'), () => session.restart('handOver'));
    },
    stopHub: async () => {
      if (!session.hub) return toast('info', t('No Hub is connected.'));
      if (await confirmInterruption(app, model, t('Stop the Hub?'), t('Stop Hub')))
        await withProgress(t('Stopping the Hub…'), () => session.shutDown());
    },
    openFolder: onRow(({ path: root = '' }) =>
      vscode.commands.executeCommand('vscode.openFolder', vscode.Uri.file(root), { forceNewWindow: true }),
    ),
    openDashboard: onRow(async target => {
      const record = model.servers.find(server => recordPath(server) === target.path);
      const url = record && endpointOf(record, 'dashboard');
      if (url && /^https?:\/\//.test(url)) await openUrl(url);
    }),
    startService: onRow(target => operateService(app, model, 'ensure', target)),
    stopService: onRow(target => operateService(app, model, 'stop', target)),
    restartService: onRow(target => operateService(app, model, 'restart', target)),
  });
}

import path from 'node:path';
import * as vscode from 'vscode';
import { endpointOf, isExternal, recordPath, type AppServerRecord } from '../../../protocol/hub';
import type { LifecycleEvent, ServiceView } from '../../../state/hubView';
import type { App } from '../app';
import { registerCommands } from '../commands';
import { onSettingChange, setting } from '../settings';
import { createTree, type TreeNode } from '../tree';
import type { HubModel } from './hubModel';

const { t } = vscode.l10n;
const STDERR_LINES = 20;

function stateLook(state: string): { word: string; icon: string; color?: string } {
  const looks = new Map([
    ['running', { word: t('Running'), icon: 'pass-filled', color: 'testing.iconPassed' }],
    ['starting', { word: t('Starting'), icon: 'loading~spin' }],
    ['stopping', { word: t('Stopping'), icon: 'loading~spin' }],
    ['unhealthy', { word: t('Unhealthy'), icon: 'warning', color: 'list.warningForeground' }],
    ['exited', { word: t('Exited'), icon: 'error', color: 'list.errorForeground' }],
    ['stopped', { word: t('Stopped'), icon: 'circle-large-outline' }],
  ]);
  return looks.get(state) ?? { word: state, icon: 'question' };
}

type Detail = [label: string, value: string | number | null | undefined];

function detailNodes(parent: string, details: Detail[], stderr: string | null | undefined): TreeNode[] {
  const nodes: TreeNode[] = details.flatMap(([label, value], index) =>
    value === null || value === undefined ? [] : [{ id: `${parent} ${index}`, label, description: String(value) }],
  );
  const lines = stderr?.trim() ? stderr.trim().split('\n').slice(-STDERR_LINES) : [];
  if (lines.length > 0)
    nodes.push({
      id: `${parent} stderr`,
      label: 'stderr',
      tooltip: lines.join('\n'),
      children: lines.map((label, index) => ({ id: `${parent} stderr ${index}`, label })),
    });
  return nodes;
}

function serverNode(record: AppServerRecord, isOwn: boolean): TreeNode {
  const root = recordPath(record);
  const id = `server ${root}`;
  const { word, icon, color } = stateLook(record.state);
  const [external, isDown] = [isExternal(record), record.state === 'stopped'];
  const services = Object.entries(record.serviceStatus ?? {}).map(([name, { state, reason }]): Detail => [
    name,
    [state, reason].filter(Boolean).join(': '),
  ]);
  const details: Detail[] = [
    [t('Folder'), root],
    ['pid', record.pid],
    [t('Version'), record.serverVersion],
    ...services,
    [t('Last error'), record.lastError],
    [t('Exit code'), record.exitCode],
  ];
  return {
    id,
    icon,
    color,
    path: root,
    isServerRow: true,
    label: path.basename(root) || root,
    description: [word, isOwn && t('this window'), external && t('external')].filter(Boolean).join(' · '),
    tooltip: root,
    offers: [
      isDown && 'start',
      !isDown && !external && 'restart',
      !isDown && !external && 'stop',
      !isOwn && 'folder',
      record.state === 'running' && !!endpointOf(record, 'dashboard') && 'dashboard',
    ],
    children: detailNodes(id, details, record.recentStderr),
  };
}

function serviceNode({ serviceId, state, pid, version, lastError, recentStderr }: ServiceView): TreeNode {
  const id = `service ${serviceId}`;
  const { word, icon, color } = stateLook(state);
  const canStart = !!setting(`services.${serviceId}.executable`);
  const isUp = state === 'running' || state === 'starting';
  return {
    id,
    serviceId,
    icon,
    color,
    label: serviceId,
    description: word,
    tooltip: canStart ? serviceId : t('To start it here, set {0}.', `dotcraft.services.${serviceId}.executable`),
    offers: [canStart && !isUp && 'startService', canStart && isUp && 'restartService', isUp && 'stopService'],
    children: detailNodes(
      id,
      [
        ['pid', pid],
        [t('Version'), version],
        [t('Last error'), lastError],
      ],
      recentStderr,
    ),
  };
}

function eventNode({ kind, at, workspacePath, exitCode, deliberate }: LifecycleEvent, index: number): TreeNode {
  const { word } = stateLook(deliberate ? 'stopped' : kind.slice(kind.indexOf('.') + 1));
  const time = at && new Date(at).toLocaleTimeString(vscode.env.language);
  const label = `${workspacePath ? path.basename(workspacePath) : 'Hub'}: ${word}`;
  return {
    id: `event ${index}`,
    label,
    description: [time, exitCode !== undefined && `${t('Exit code')} ${exitCode}`].filter(Boolean).join(' · '),
  };
}

function roots({ folders }: App, { view }: HubModel): TreeNode[] {
  const servers = view.servers
    .map(record => ({ record, isOwn: !!folders.at(recordPath(record)) }))
    .sort((a, b) => Number(b.isOwn) - Number(a.isOwn));
  // With nothing to show, the welcome content says what to do.
  if (
    servers.length === 0 &&
    view.services.every(({ state, serviceId }) => state === 'stopped' && !setting(`services.${serviceId}.executable`))
  )
    return [];
  const groups = [
    { id: 'services', label: t('Services'), icon: 'server-process', children: view.services.map(serviceNode) },
    { id: 'events', label: t('Recent Events'), icon: 'history', children: view.events.map(eventNode) },
  ];
  return [
    ...servers.map(({ record, isOwn }) => serverNode(record, isOwn)),
    ...groups.filter(group => group.children.length > 0),
  ];
}

export function registerAppServersTree(app: App, model: HubModel): void {
  const { view, redraw } = createTree(app.context, 'dotcraft.appServers', () => roots(app, model));
  const fetchServicesIfShown = (): void => void (view.visible && model.fetchServices());
  model.on('change', redraw);
  app.folders.on('folders', redraw);
  app.session.on('newHub', fetchServicesIfShown).on('state', ({ kind }) => {
    view.message = kind === 'reconnecting' ? t('Reconnecting to the Hub. This list may be out of date.') : undefined;
  });
  app.context.subscriptions.push(view.onDidChangeVisibility(fetchServicesIfShown), onSettingChange('services', redraw));
  registerCommands(app, { refresh: () => Promise.all([model.fetchServers(), model.fetchServices()]) });
}

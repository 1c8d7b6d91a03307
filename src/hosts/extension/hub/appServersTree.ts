import path from 'node:path';
import * as vscode from 'vscode';
import { endpointOf, isExternal, recordPath, type AppServerRecord } from '../../../protocol/hub';
import type { Thread } from '../../../protocol/threads';
import { distinctName } from '../../../state/folderNames';
import { phaseOf } from '../../../state/threadList';
import type { LifecycleEvent, ServiceView } from '../../../state/hubView';
import type { App } from '../app';
import { registerCommands, type Target } from '../commands';
import type { Folder } from '../folder';
import { lookOf } from '../runtime/stateText';
import { onSettingChange, setting } from '../settings';
import { rowOf } from '../threads/threadRow';
import { attentionWord } from '../threads/threadText';
import { toast } from '../toasts';
import { createTree, type TreeNode } from '../tree';
import { localFolderAt } from './activity';
import type { HubModel } from './hubModel';
import { registerThreadsElsewhere } from './threadsElsewhere';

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

const isWaiting = (thread: Thread): boolean => phaseOf(thread) === 'waiting';

function activityLook(busy: Thread[]): { words: string[]; icon?: string; color?: string } {
  const waiting = busy.filter(isWaiting).length;
  const working = busy.length - waiting;
  const words = [waiting > 0 ? t('{0} waiting', waiting) : [], working > 0 ? t('{0} working', working) : []].flat();
  if (waiting > 0) return { words, icon: 'bell-dot', color: 'list.warningForeground' };
  return working > 0 ? { words, icon: 'loading~spin', color: undefined } : { words: [t('idle')] };
}

function remoteNode({ name, root, state, remoteAddress = '' }: Folder): TreeNode {
  return {
    id: `remote ${root}`,
    icon: 'remote',
    label: name,
    description: [t('remote'), lookOf(state.kind).label, t('this window')].join(' · '),
    tooltip: remoteAddress,
    children: detailNodes(`remote ${root}`, [[t('Address'), remoteAddress]], undefined),
  };
}

interface Server {
  record: AppServerRecord;
  name: string;
  isOwn: boolean;
  busy?: Thread[];
}

function serverNode({ record, name, isOwn, busy }: Server): TreeNode {
  const { words = [], ...look } = busy && record.state === 'running' ? activityLook(busy) : {};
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
    ...look,
    path: root,
    isServerRow: true,
    label: name,
    description: [word, ...words, isOwn && t('this window'), external && t('external')].filter(Boolean).join(' · '),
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

function serversOf(app: App, { servers, activity }: HubModel): Server[] {
  const paths = servers.map(recordPath);
  return servers
    .map(record => {
      const root = recordPath(record);
      const busy = record.state === 'running' ? activity.busyIn(root) : undefined;
      return { record, busy, name: distinctName(root, paths), isOwn: !!localFolderAt(app, root) };
    })
    .sort((a, b) => Number(b.isOwn) - Number(a.isOwn));
}

const waitingElsewhere = (app: App, model: HubModel): Target[] =>
  serversOf(app, model).flatMap(({ record, busy = [], isOwn }) =>
    isOwn ? [] : busy.filter(isWaiting).map(({ id }) => ({ path: recordPath(record), threadId: id })),
  );

/** What waits in other folders, then what works, and then what has ended unseen there. */
function inboxNodes(servers: Server[], { activity }: HubModel): TreeNode[] {
  const busyThreads = servers
    .filter(({ isOwn }) => !isOwn)
    .flatMap(({ record, busy = [] }) => busy.map(thread => ({ thread, root: recordPath(record) })))
    .sort((a, b) => Number(isWaiting(b.thread)) - Number(isWaiting(a.thread)));
  return [...busyThreads, ...activity.unseenElsewhere].map(({ root, thread }) => {
    const row = rowOf(thread, []);
    const folderName = servers.find(({ record }) => recordPath(record) === root)?.name ?? path.basename(root);
    const state = isWaiting(thread) ? t('Waiting for you') : (row.description ?? attentionWord(thread));
    return {
      ...row,
      description: `${folderName} · ${state}`,
      id: `server ${root} thread ${thread.id}`,
      path: root,
      command: 'dotcraft.goToThread',
    };
  });
}

function roots(app: App, model: HubModel): TreeNode[] {
  const servers = serversOf(app, model);
  const remotes = app.folders.all.filter(folder => folder.remoteAddress).map(remoteNode);
  const hasServices = model.services.some(
    ({ state, serviceId }) => state !== 'stopped' || setting(`services.${serviceId}.executable`),
  );
  // With nothing to show, the welcome content says what to do.
  if (servers.length + remotes.length === 0 && !hasServices) return [];
  const groups = [
    { id: 'inbox', label: t('Other Folders'), icon: 'inbox', expanded: true, children: inboxNodes(servers, model) },
    {
      id: 'services',
      label: t('Services'),
      icon: 'server-process',
      children: hasServices ? model.services.map(serviceNode) : [],
    },
    { id: 'events', label: t('Recent Events'), icon: 'history', children: model.events.map(eventNode) },
  ];
  return [...remotes, ...servers.map(serverNode), ...groups.filter(group => group.children.length > 0)];
}

export function registerAppServersTree(app: App, model: HubModel): void {
  const { view, redraw } = createTree(app.context, 'dotcraft.appServers', () => roots(app, model));
  const fetchServicesIfShown = (): void => void (view.visible && model.fetchServices());
  const update = (): void => {
    // The Threads view counts this window's own, and the activity bar adds the two badges up.
    const value = waitingElsewhere(app, model).length + model.activity.unseenElsewhere.length;
    view.badge = value > 0 ? { value, tooltip: t('{0} waiting or unread in other folders', value) } : undefined;
    redraw();
  };
  model.on('change', update).activity.on('change', update);
  app.folders.on('folders', update).on('state', update);
  registerThreadsElsewhere(app);
  app.session.on('newHub', fetchServicesIfShown).on('state', ({ kind }) => {
    view.message = kind === 'reconnecting' ? t('Reconnecting to the Hub. This list may be out of date.') : undefined;
  });
  app.context.subscriptions.push(view.onDidChangeVisibility(fetchServicesIfShown), onSettingChange('services', redraw));
  registerCommands(app, {
    refresh: () => Promise.all([model.fetchServers(), model.fetchServices()]),
    showApprovalElsewhere: () => {
      const [next] = waitingElsewhere(app, model);
      return next
        ? vscode.commands.executeCommand('dotcraft.goToThread', next)
        : toast('info', t('No approval is waiting.'));
    },
  });
}

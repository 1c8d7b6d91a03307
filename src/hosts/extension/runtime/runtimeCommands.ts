import path from 'node:path';
import * as vscode from 'vscode';
import { FolderConnection } from '../../../client/connection/folderConnection';
import { pathKey, samePath } from '../../../system/fs/paths';
import type { App } from '../app';
import { checkTrust, onRowOrActiveFolder, registerCommands, reportError, targetFolder, type Target } from '../commands';
import type { Folder } from '../folder';
import type { Activity } from '../hub/activity';
import { dealWithFrozenHub } from '../hub/frozenHub';
import { onSettingChange, setting } from '../settings';
import { asText, commandAction, confirm, toast, withProgress } from '../toasts';
import { explainState } from './stateText';

const { t } = vscode.l10n;

type Operation = 'start' | 'stop' | 'restart';

const progressTitle = (operation: Operation, name: string): string =>
  ({
    start: t('Starting the runtime of {0}…', name),
    stop: t('Stopping the runtime of {0}…', name),
    restart: t('Restarting the runtime of {0}…', name),
  })[operation];

/** For a workspace in the tree that this window does not have open. */
async function operateThroughHub({ session }: App, operation: Operation, workspacePath: string): Promise<void> {
  const { client } = await session.acquire();
  await (operation === 'start'
    ? client.ensure({ workspacePath })
    : client.call(`POST /v1/appservers/${operation}`, { workspacePath }));
}

const confirmInterruption = (operation: Operation, name: string, busyCount: number | undefined): Promise<boolean> =>
  confirm(
    t('Interrupt the running work?'),
    busyCount === undefined
      ? t('It is not known whether turns or jobs are running in {0}. Their history is kept.', name)
      : t('Turns and jobs that are running in {0}: {1}. Their history is kept.', name, busyCount),
    operation === 'stop' ? t('Stop') : t('Restart'),
  );

/** The Hub's own word on the state comes first, since the view may be behind. */
async function busyCountAt({ session }: App, activity: Activity, root: string): Promise<number | undefined> {
  const record = await session.hub?.client.inspect(root);
  return record?.state === 'running' ? activity.busyIn(root)?.length : 0;
}

async function operate(app: App, activity: Activity, operation: Operation, target?: Target): Promise<void> {
  if (!checkTrust()) return;
  const own = app.folders.at(target?.path);
  const isOwn =
    own && (!target?.isServerRow || (!own.remoteAddress && pathKey(own.root) === pathKey(target.path ?? '')));
  const elsewhere = isOwn ? undefined : target?.path;
  const usesHub = !!elsewhere || !targetFolder(app, target).remoteAddress;
  if (usesHub && (await dealWithFrozenHub(app)) === 'kept') return;
  if (elsewhere) {
    const name = path.basename(elsewhere);
    const busyCount = operation === 'start' ? 0 : await busyCountAt(app, activity, elsewhere);
    if (busyCount !== 0 && !(await confirmInterruption(operation, name, busyCount))) return;
    return withProgress(progressTitle(operation, name), () => operateThroughHub(app, operation, elsewhere));
  }
  const folder = targetFolder(app, target);
  if (folder.state.kind === 'setup')
    return toast(
      'info',
      explainState(folder.name, folder.state),
      commandAction(t('Set Up'), 'dotcraft.setUp', { path: folder.root }),
    );
  const busyCount = folder.threads.busy?.length ?? 0;
  const interrupts = operation !== 'start' && busyCount > 0 && usesHub;
  if (interrupts && !(await confirmInterruption(operation, folder.name, busyCount))) return;
  await withProgress(progressTitle(operation, folder.name), () => folder.connection[operation]());
}

async function setUp({ connection }: Folder): Promise<void> {
  if (connection instanceof FolderConnection) await connection.setUp();
}

/** With several roots to set up and no file open, nothing says which is meant. */
async function folderToSetUp(app: App, target?: Target): Promise<Folder | undefined> {
  const { all } = app.folders;
  const named = app.folders.at(target?.path) ?? app.folders.containing(vscode.window.activeTextEditor?.document.uri);
  const candidates = all.filter(folder => folder.state.kind === 'setup');
  if (named ?? candidates.length < 2) return named ?? candidates[0] ?? targetFolder(app);
  const items = candidates.map(folder => ({ folder, label: asText(folder.name), description: asText(folder.root) }));
  return (await vscode.window.showQuickPick(items, { placeHolder: t('Choose the folder to set up') }))?.folder;
}

export function registerRuntimeCommands(app: App, activity: Activity): void {
  const tried = new WeakSet<Folder>();
  const setUpUnasked = (folder: Folder): void => {
    if (
      folder.state.kind !== 'setup' ||
      setting('setUp') !== 'always' ||
      tried.has(folder) ||
      samePath(folder.root, app.home)
    )
      return;
    tried.add(folder);
    setUp(folder).catch((error: unknown) => reportError(app, error));
  };
  app.folders.on('state', setUpUnasked);
  app.context.subscriptions.push(onSettingChange('setUp', () => app.folders.all.forEach(setUpUnasked)));
  registerCommands(app, {
    start: onRowOrActiveFolder(target => operate(app, activity, 'start', target)),
    stop: onRowOrActiveFolder(target => operate(app, activity, 'stop', target)),
    restart: onRowOrActiveFolder(target => operate(app, activity, 'restart', target)),
    setUpAlways: () =>
      vscode.workspace.getConfiguration('dotcraft').update('setUp', 'always', vscode.ConfigurationTarget.Global),
    setUp: async (target?: Target) => {
      if (!checkTrust()) return;
      const folder = await folderToSetUp(app, target);
      if (folder) await setUp(folder);
    },
  });
}

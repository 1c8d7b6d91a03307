import path from 'node:path';
import * as vscode from 'vscode';
import { FolderConnection } from '../../../client/connection/folderConnection';
import { pathKey, samePath } from '../../../system/paths';
import type { App } from '../app';
import { checkTrust, onRowOrActiveFolder, registerCommands, reportError, targetFolder, type Target } from '../commands';
import type { Folder } from '../folder';
import { onSettingChange, setting } from '../settings';
import { commandAction, confirm, toast, withProgress } from '../toasts';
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

async function operate(app: App, operation: Operation, target?: Target): Promise<void> {
  if (!checkTrust()) return;
  const own = app.folders.at(target?.path);
  const isOwn =
    own && (!target?.isServerRow || (!own.remoteAddress && pathKey(own.root) === pathKey(target.path ?? '')));
  const elsewhere = isOwn ? undefined : target?.path;
  if (elsewhere)
    return withProgress(progressTitle(operation, path.basename(elsewhere)), () =>
      operateThroughHub(app, operation, elsewhere),
    );
  const folder = targetFolder(app, target);
  if (folder.state.kind === 'setup')
    return toast(
      'info',
      explainState(folder.name, folder.state),
      commandAction(t('Set Up'), 'dotcraft.setUp', { path: folder.root }),
    );
  const { busyCount } = folder.threads;
  if (operation !== 'start' && busyCount > 0 && !folder.remoteAddress) {
    const detail = t('Turns that are running in {0}: {1}. Their history is kept.', folder.name, busyCount);
    if (!(await confirm(t('Interrupt the running work?'), detail, operation === 'stop' ? t('Stop') : t('Restart'))))
      return;
  }
  await withProgress(progressTitle(operation, folder.name), () => folder.connection[operation]());
}

async function setUp({ connection }: Folder): Promise<void> {
  if (connection instanceof FolderConnection) await connection.setUp();
}

export function registerRuntimeCommands(app: App): void {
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
    start: onRowOrActiveFolder(target => operate(app, 'start', target)),
    stop: onRowOrActiveFolder(target => operate(app, 'stop', target)),
    restart: onRowOrActiveFolder(target => operate(app, 'restart', target)),
    setUpAlways: () =>
      vscode.workspace.getConfiguration('dotcraft').update('setUp', 'always', vscode.ConfigurationTarget.Global),
    setUp: async (target?: Target) => {
      if (!checkTrust()) return;
      const folder = targetFolder(app, target);
      await setUp(folder);
      if (setting('setUp') !== 'always')
        toast(
          'info',
          t('{0} is set up.', folder.name),
          commandAction(t('Always Set Up Folders'), 'dotcraft.setUpAlways'),
        );
    },
  });
}

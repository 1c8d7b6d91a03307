import * as vscode from 'vscode';
import { errorMessage } from '../../../system/errors';
import type { App } from '../app';
import type { Folder } from '../folder';

/** Each refresh takes a snapshot, and a build writes files all the time. */
const REFRESH_EVERY_MS = 1500;
const NOISE = /[/\\](\.git|\.craft|node_modules)([/\\]|$)/;

const hasResults = ({ threads }: Folder): boolean =>
  [...threads.list.values()].some(({ check, status }) => check && status !== 'archived');

/** The runtime watches no files, so a window tells it when results may have gone stale. */
export function keepChecksFresh({ context, folders, log }: App): void {
  const due = new Map<Folder, NodeJS.Timeout>();
  const refresh = (folder: Folder): void => {
    const ask = (): void =>
      void Promise.resolve(folder.connection.client?.request('check/refresh', {}))
        .catch((error: unknown) => log.info(`Check results were not refreshed: ${errorMessage(error)}`))
        .finally(() => due.delete(folder));
    if (!due.has(folder) && hasResults(folder)) due.set(folder, setTimeout(ask, REFRESH_EVERY_MS));
  };
  const refreshAll = (): void => folders.all.forEach(refresh);
  const onFile = (uri: vscode.Uri): void => {
    const folder = folders.containing(uri);
    if (folder && !NOISE.test(uri.path.slice(folder.workspaceFolder.uri.path.length))) refresh(folder);
  };
  let watcher: vscode.FileSystemWatcher | undefined;
  const met = new WeakSet<object>();
  folders.on('threads', folder => {
    const { conversations } = folder.threads;
    if (!conversations || met.has(conversations) || !hasResults(folder)) return;
    met.add(conversations);
    refresh(folder);
    if (watcher) return;
    context.subscriptions.push((watcher = vscode.workspace.createFileSystemWatcher('**/*')));
    for (const on of [watcher.onDidCreate, watcher.onDidChange, watcher.onDidDelete]) on(onFile);
  });
  context.subscriptions.push(
    // A worktree lies outside the folder.
    vscode.workspace.onDidSaveTextDocument(refreshAll),
    vscode.window.onDidChangeWindowState(({ focused }) => focused && refreshAll()),
    { dispose: () => due.forEach(timer => clearTimeout(timer)) },
  );
}

import * as vscode from 'vscode';
import { newestFirst } from '../../../state/threadList';
import { errorMessage } from '../../../system/errors';
import type { App } from '../app';
import type { Folder } from '../folder';

/** Each refresh takes a snapshot, and a build writes files all the time. */
const REFRESH_EVERY_MS = 1500;
const NOISE = /[/\\](\.git|\.craft|node_modules)([/\\]|$)/;

const hasResults = ({ threads, isBundled }: Folder): boolean =>
  isBundled &&
  [...threads.list.values()].some(({ check, worktree, status }) => (check ?? worktree) && status !== 'archived');

/** Each watcher reads a whole tree. */
const MAX_WATCHED_WORKTREES = 8;

/** The latest worktrees whose results still hold. They lie outside the folder, where the editor watches nothing. */
const worktreesToWatch = ({ threads }: Folder): string[] =>
  newestFirst(threads.list)
    .flatMap(({ worktree, check, status }) =>
      worktree && check && !check.isStale && status !== 'archived' ? worktree.path : [],
    )
    .slice(0, MAX_WATCHED_WORKTREES);

function watch(root: vscode.Uri, onChange: () => void): vscode.Disposable {
  const watcher = vscode.workspace.createFileSystemWatcher(new vscode.RelativePattern(root, '**/*'));
  for (const on of [watcher.onDidCreate, watcher.onDidChange, watcher.onDidDelete])
    on(uri => NOISE.test(uri.path.slice(root.path.length)) || onChange());
  return watcher;
}

/** The runtime watches no files, so a window tells it when results and stages may have gone stale. */
export function keepChecksFresh({ context, folders, log }: App): void {
  const due = new Map<Folder, NodeJS.Timeout>();
  const changedSince = new WeakSet<Folder>();
  const refresh = (folder: Folder): void => {
    const ask = async (): Promise<void> => {
      changedSince.delete(folder);
      try {
        await folder.connection.client?.request('check/refresh', {});
      } catch (error) {
        log.info(`Check results were not refreshed: ${errorMessage(error)}`);
      }
      due.delete(folder);
      // The snapshot may have been taken before that change.
      if (changedSince.has(folder)) refresh(folder);
    };
    changedSince.add(folder);
    if (!due.has(folder) && hasResults(folder))
      due.set(
        folder,
        setTimeout(() => void ask(), REFRESH_EVERY_MS),
      );
  };
  const refreshAll = (): void => folders.all.forEach(refresh);

  const watchers = new Map<string, vscode.Disposable>();
  const updateWatchers = (): void => {
    const unwanted = new Set(watchers.keys());
    for (const folder of folders.all.filter(hasResults)) {
      const worktrees = folder.remoteAddress ? [] : worktreesToWatch(folder).map(path => vscode.Uri.file(path));
      for (const root of [folder.workspaceFolder.uri, ...worktrees]) {
        unwanted.delete(root.path);
        if (!watchers.has(root.path))
          watchers.set(
            root.path,
            watch(root, () => refresh(folder)),
          );
      }
    }
    for (const path of unwanted) {
      watchers.get(path)?.dispose();
      watchers.delete(path);
    }
  };

  const met = new WeakSet<object>();
  folders.on('threads', folder => {
    updateWatchers();
    const { conversations } = folder.threads;
    if (!conversations || met.has(conversations) || !hasResults(folder)) return;
    met.add(conversations);
    refresh(folder);
  });
  context.subscriptions.push(
    // These cover the worktrees that are not watched.
    vscode.workspace.onDidSaveTextDocument(refreshAll),
    vscode.window.onDidChangeWindowState(({ focused }) => focused && refreshAll()),
    {
      dispose: () => {
        for (const timer of due.values()) clearTimeout(timer);
        for (const watcher of watchers.values()) watcher.dispose();
      },
    },
  );
}

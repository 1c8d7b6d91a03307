import * as vscode from 'vscode';
import type { App } from '../app';
import type { Reviews } from './review';
import { activeSide, REVIEW_SCHEME, REVIEWS_KEY } from './target';

const readOnly = (uri: vscode.Uri): never => {
  throw vscode.FileSystemError.NoPermissions(uri);
};

/** Gives the function that loads the reviews' code, which activation does not pay for unless one was left open. */
export function registerReviews(app: App): () => Promise<Reviews> {
  const changes = new vscode.EventEmitter<vscode.FileChangeEvent[]>();
  let loading: Promise<Reviews> | undefined;
  const reviews = (): Promise<Reviews> =>
    (loading ??= import('./review').then(({ Reviews }) => new Reviews(app, changes)));
  const provider: vscode.FileSystemProvider = {
    createDirectory: readOnly,
    readDirectory: readOnly,
    writeFile: readOnly,
    delete: readOnly,
    rename: readOnly,
    onDidChangeFile: changes.event,
    watch: () => new vscode.Disposable(() => {}),
    readFile: async uri => (await reviews()).files.read(uri),
    async stat(uri) {
      if (!uri.query) throw vscode.FileSystemError.FileNotFound(uri);
      return { type: vscode.FileType.File, ctime: 0, mtime: (await reviews()).files.versionAt(uri), size: 0 };
    },
  };
  // In the multi-file diff `resourceScheme` is that editor's own, so menus cannot go by it.
  const noteReview = (): void => {
    const side = activeSide();
    void vscode.commands.executeCommand(
      'setContext',
      'dotcraft.inReview',
      side && (side.againstBase ? 'worktree' : 'turns'),
    );
  };
  if (activeSide()) noteReview();
  app.context.subscriptions.push(
    vscode.window.onDidChangeActiveTextEditor(noteReview),
    vscode.window.tabGroups.onDidChangeTabs(({ opened }) => {
      for (const { input, group } of opened)
        if (input instanceof vscode.TabInputText && input.uri.scheme === REVIEW_SCHEME)
          void import('./realFile').then(({ showRealFile }) => showRealFile(app, input.uri, group.viewColumn));
    }),
    vscode.workspace.registerFileSystemProvider(REVIEW_SCHEME, provider, { isReadonly: true, isCaseSensitive: true }),
  );
  if (app.context.workspaceState.get(REVIEWS_KEY)) void reviews();
  return reviews;
}

import * as vscode from 'vscode';
import type { App } from '../app';

/** Tells each local runtime of the user's saves, also from a window that has opened no thread and so has no editor link. */
export function reportSaves({ folders, context }: App): void {
  // Saving a file that has no changes says nothing about who wrote it.
  const changed = new WeakSet<vscode.TextDocument>();
  const report = (document: vscode.TextDocument): void => {
    if (!changed.delete(document) || document.uri.scheme !== 'file') return;
    for (const { connection, remoteAddress } of folders.all) {
      if (!remoteAddress && connection.client?.isBundled)
        connection.client.request('changes/saved', { path: document.uri.fsPath }).catch(() => {});
    }
  };
  context.subscriptions.push(
    vscode.workspace.onDidChangeTextDocument(({ document }) => document.isDirty && changed.add(document)),
    vscode.workspace.onDidSaveTextDocument(report),
  );
}

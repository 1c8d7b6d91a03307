import path from 'node:path';
import * as vscode from 'vscode';

/** Read-only documents of one scheme, each kept until it is closed. */
export class Documents {
  private readonly texts = new Map<string, string>();
  private count = 0;

  constructor(
    context: vscode.ExtensionContext,
    private readonly scheme: string,
  ) {
    context.subscriptions.push(
      vscode.workspace.registerTextDocumentContentProvider(scheme, {
        provideTextDocumentContent: uri => this.texts.get(uri.query) ?? '',
      }),
      vscode.workspace.onDidCloseTextDocument(({ uri }) => uri.scheme === scheme && this.texts.delete(uri.query)),
    );
  }

  /** Each has an address of its own, because VS Code never asks twice for the same one. */
  add(file: string, text: string): vscode.Uri {
    const query = `${process.pid}-${++this.count}`;
    this.texts.set(query, text);
    return vscode.Uri.from({ scheme: this.scheme, path: `/${path.basename(file)}`, query });
  }
}

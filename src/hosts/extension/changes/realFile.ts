import * as vscode from 'vscode';
import { linesOf, locate } from '../../../state/codeAnchor';
import { isFile } from '../../../system/fs/paths';
import type { App } from '../app';
import { closeTabs } from './tabs';
import { realUri, sideAt } from './target';

/** The multi-file diff's Open File opens a side, where the user means the file. One that opens at a comment stays. */
export async function showRealFile({ notes }: App, uri: vscode.Uri, viewColumn: vscode.ViewColumn): Promise<void> {
  const side = sideAt(uri);
  if (!side || !isFile(realUri(uri).fsPath)) return;
  const { document, selection } = await vscode.window.showTextDocument(uri, { viewColumn });
  const comments = notes.of(side).comments.filter(({ file }) => file === side.file);
  if (comments.some(({ anchor }) => locate(anchor, linesOf(document.getText())).line === selection.start.line)) return;
  await vscode.window.showTextDocument(realUri(uri), { viewColumn, selection, preview: false });
  await closeTabs(({ input }) => input instanceof vscode.TabInputText && input.uri.toString() === uri.toString());
}

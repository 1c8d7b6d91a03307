import path from 'node:path';
import * as vscode from 'vscode';
import { isFile, isFolder, relativeInside } from '../../../system/fs/paths';
import type { Folder } from '../folder';
import type { Chat } from './chat';

const { t } = vscode.l10n;

/** The file that a server's path names, in this window's own spelling of the folder where it lies within it. */
export function fileUri({ folder, transcript }: Chat, file: string): vscode.Uri {
  const base = transcript?.thread.effectiveWorkspacePath ?? folder?.root ?? '';
  const absolute = path.resolve(base, file);
  const relative = folder && relativeInside(folder.remoteAddress ? base : folder.root, absolute);
  return folder && relative !== undefined
    ? vscode.Uri.joinPath(folder.workspaceFolder.uri, relative)
    : vscode.Uri.file(absolute);
}

/** Relative within the thread's checkout or its folder, so that the agent finds its own copy. */
export function nameOf({ folder, checkout }: Chat, { fsPath }: vscode.Uri): string {
  const relative =
    relativeInside(checkout, fsPath) ?? (folder && relativeInside(folder.workspaceFolder.uri.fsPath, fsPath));
  return relative === undefined ? fsPath : relative.replaceAll(path.sep, '/') || '.';
}

/** The file that the user is looking at, which is not the active editor while a chat's tab has the focus. */
export function activeFile(folder: Folder | undefined): vscode.Uri | undefined {
  const { activeTextEditor, visibleTextEditors } = vscode.window;
  return [activeTextEditor, ...visibleTextEditors]
    .map(editor => editor?.document.uri)
    .find(uri => folder?.contains(uri));
}

/** Opens `path`, `path:line`, `path:line:column`, `path:first-last` or `path#Lline`. */
export async function openFile(chat: Chat, reference: string): Promise<void> {
  const [, file = reference, line, column, lastLine] =
    /^(.*?)(?:(?::|#L)(\d+)(?::(\d+))?(?:[-–]L?(\d+))?)?$/s.exec(reference) ?? [];
  const uri = fileUri(chat, file);
  if (isFolder(uri.fsPath)) return vscode.commands.executeCommand('revealInExplorer', uri);
  const found = isFile(uri.fsPath) ? uri : await onlyFileNamed(chat, file);
  if (!found) throw new Error(t('There is no file at {0}.', uri.fsPath));
  const start = new vscode.Position(Math.max(0, Number(line ?? 1) - 1), Math.max(0, Number(column ?? 1) - 1));
  const end = lastLine ? new vscode.Position(Number(lastLine), 0) : start;
  await vscode.commands.executeCommand('vscode.open', found, {
    selection: line ? new vscode.Range(start, end) : undefined,
    viewColumn: columnFor(chat),
  });
}

/** What a chat in a tab opens goes beside it. */
export const columnFor = ({ tabId }: Chat): vscode.ViewColumn | undefined =>
  tabId ? vscode.ViewColumn.Beside : undefined;

/** Agents often name a file without its folder. */
async function onlyFileNamed({ checkout }: Chat, file: string): Promise<vscode.Uri | undefined> {
  if (path.isAbsolute(file) || /[*?[\]{}]|\.\./.test(file)) return undefined;
  const pattern = new vscode.RelativePattern(vscode.Uri.file(checkout), `**/${file}`);
  const found = await vscode.workspace.findFiles(pattern, '**/node_modules', 2);
  return found.length === 1 ? found[0] : undefined;
}

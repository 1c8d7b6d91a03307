import path from 'node:path';
import * as vscode from 'vscode';
import { isFile, relativeInside } from '../../../system/paths';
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

/** Opens `path`, `path:line`, `path:line:column` or `path#Lline`. */
export async function openFile(chat: Chat, reference: string): Promise<void> {
  const [, file = reference, line, column] = /^(.*?)(?:(?::|#L)(\d+)(?::(\d+))?(?:-L?\d+)?)?$/s.exec(reference) ?? [];
  const uri = fileUri(chat, file);
  if (!isFile(uri.fsPath)) throw new Error(t('There is no file at {0}.', uri.fsPath));
  const position = line
    ? new vscode.Position(Math.max(0, Number(line) - 1), Math.max(0, Number(column ?? 1) - 1))
    : undefined;
  await vscode.commands.executeCommand('vscode.open', uri, {
    selection: position && new vscode.Range(position, position),
  });
}

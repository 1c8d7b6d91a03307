import os from 'node:os';
import * as vscode from 'vscode';
import {
  TextDocumentEdit,
  TextEdit,
  type ApplyWorkspaceEditParams,
  type ApplyWorkspaceEditResult,
} from 'vscode-languageclient/node';
import { NOT_SAVED } from '../../../protocol/editorLink';
import { resolveInside } from '../../../system/fs/paths';
import { worktreesFolder } from '../../../system/fs/worktreePlaces';
import { saveUnformatted } from './save';

/** The document, if it lies within the folder or a worktree, and the user has it open. Extensions open others that nobody sees. */
export function editableDocument(folder: vscode.WorkspaceFolder, uri: string): vscode.TextDocument | undefined {
  const wanted = vscode.Uri.parse(uri);
  const isWanted = (other: unknown): boolean => other instanceof vscode.Uri && other.toString() === wanted.toString();
  const document = vscode.workspace.textDocuments.find(open => isWanted(open.uri));
  const isWithin = [folder.uri.fsPath, worktreesFolder(os.homedir())].some(root => resolveInside(root, wanted.fsPath));
  if (!document || wanted.scheme !== 'file' || !isWithin) return undefined;
  const inputs = vscode.window.tabGroups.all
    .flatMap(group => group.tabs)
    .map(tab => tab.input as { uri?: unknown; modified?: unknown } | undefined);
  return document.isDirty || inputs.some(input => isWanted(input?.uri ?? input?.modified)) ? document : undefined;
}

/** Takes one kind of edit only: versioned text changes to one open document of the folder. */
export async function applyAgentEdit(
  folder: vscode.WorkspaceFolder,
  { edit, notAfter }: ApplyWorkspaceEditParams & { notAfter?: number },
): Promise<ApplyWorkspaceEditResult> {
  const [change, ...more] = edit.documentChanges ?? [];
  if (!TextDocumentEdit.is(change) || more.length > 0 || edit.changes)
    return { applied: false, failureReason: 'Only text edits to one document are taken.' };
  const document = editableDocument(folder, change.textDocument.uri);
  if (!document) return { applied: false, failureReason: 'The file is not open within the workspace folder.' };
  if (notAfter !== undefined && Date.now() > notAfter)
    return { applied: false, failureReason: 'The edit arrived too late.' };
  if (document.version !== change.textDocument.version) return { applied: false };
  const workspaceEdit = new vscode.WorkspaceEdit();
  for (const {
    range: { start, end },
    newText,
  } of change.edits.filter(entry => TextEdit.is(entry))) {
    workspaceEdit.replace(
      document.uri,
      new vscode.Range(start.line, start.character, end.line, end.character),
      newText,
    );
  }
  // VS Code checks the version again where the text lives, which catches a keystroke that is still on its way here.
  if (workspaceEdit.size > 0 && !(await vscode.workspace.applyEdit(workspaceEdit))) return { applied: false };
  return (await saveUnformatted(document)) ? { applied: true } : { applied: true, failureReason: NOT_SAVED };
}

// The commands with which the user adds context to a draft. Nothing is added otherwise.
import * as vscode from 'vscode';
import { shorten } from '../../../../state/toastRules';
import type { App } from '../../app';
import { realUri } from '../../changes/target';
import { registerCommands } from '../../commands';
import { asText, toast } from '../../toasts';
import type { Chat } from '../chat';
import { nameOf } from '../files';
import type { Panels } from '../panels/panels';
import { attachFile, attachText } from './attach';

const { t } = vscode.l10n;
const PROBLEM_LABEL_LENGTH = 80;

type Views = Pick<App, 'folders'> & { panels: Panels };

/** The active chat. An empty new thread first moves to the file's own folder. */
async function chatFor({ panels, folders }: Views, uri: vscode.Uri): Promise<Chat> {
  const chat = await panels.focus();
  const folder = folders.containing(uri);
  if (folder && folder !== chat.folder && !chat.thread && chat.draft.isEmpty) chat.open(folder, undefined);
  if (!chat.folder) throw new Error(t('Open a folder first.'));
  return chat;
}

async function addFiles(views: Views, clicked: unknown, selected: unknown): Promise<void> {
  const given: unknown[] =
    Array.isArray(selected) && selected[0] instanceof vscode.Uri
      ? selected
      : [clicked instanceof vscode.Uri ? clicked : vscode.window.activeTextEditor?.document.uri];
  const uris = given
    .filter(uri => uri instanceof vscode.Uri)
    .map(realUri)
    .filter(uri => uri.scheme === 'file');
  if (!uris[0]) return toast('info', t('Open or select a saved file first.'));
  const chat = await chatFor(views, uris[0]);
  for (const uri of uris) await attachFile(chat, uri);
}

async function addSelections(views: Views): Promise<void> {
  const editor = vscode.window.activeTextEditor;
  const selections = editor?.selections.filter(selection => !selection.isEmpty) ?? [];
  if (!editor || selections.length === 0) return toast('info', t('Select some text first.'));
  const { document } = editor;
  const passages = selections.map(selection => {
    const [first, last] = [selection.start.line + 1, selection.end.line + (selection.end.character > 0 ? 1 : 0)];
    return { lines: last > first ? `${first}-${last}` : `${first}`, text: document.getText(selection) };
  });
  const uri = realUri(document.uri);
  const chat = await chatFor(views, uri);
  for (const { lines, text } of passages) attachText(chat, `${nameOf(chat, uri)}:${lines}`, text, document.languageId);
}

/** Those at the cursor, or else those that the user picks. */
async function chooseProblems(all: vscode.Diagnostic[], selection?: vscode.Selection): Promise<vscode.Diagnostic[]> {
  const atCursor = all.filter(
    ({ range }) => selection && range.start.line <= selection.end.line && range.end.line >= selection.start.line,
  );
  if (atCursor.length > 0) return atCursor;
  const items = all.map(problem => ({
    problem,
    label: asText(problem.message),
    description: String(problem.range.start.line + 1),
  }));
  const picked = await vscode.window.showQuickPick(items, {
    title: t('Add Problem to DotCraft Chat'),
    canPickMany: true,
  });
  return picked?.map(item => item.problem) ?? [];
}

async function addProblems(views: Views, given?: vscode.Uri, problems?: vscode.Diagnostic[]): Promise<void> {
  const editor = vscode.window.activeTextEditor;
  const uri = given ?? editor?.document.uri;
  const all = problems ?? (uri ? vscode.languages.getDiagnostics(uri) : []);
  if (!uri || all.length === 0) return toast('info', t('This file has no problems.'));
  const chosen = problems ?? (await chooseProblems(all, editor?.selection));
  if (chosen.length === 0) return;
  const chat = await chatFor(views, uri);
  for (const { range, message, source, severity } of chosen) {
    const place = `${nameOf(chat, uri)}:${range.start.line + 1}`;
    const text = `${vscode.DiagnosticSeverity[severity]} at ${place}${source ? ` (${source})` : ''}: ${message}`;
    const label = shorten(`${place} ${message}`, PROBLEM_LABEL_LENGTH);
    chat.draft.attach({ icon: 'warning', label, part: { type: 'text', text } });
  }
}

function noteProblems(): void {
  const uri = vscode.window.activeTextEditor?.document.uri;
  const hasProblems = !!uri && vscode.languages.getDiagnostics(uri).length > 0;
  void vscode.commands.executeCommand('setContext', 'dotcraft.hasProblems', hasProblems);
}

export function registerContextCommands(app: App, panels: Panels): void {
  const views = { panels, folders: app.folders };
  registerCommands(app, {
    addSelection: () => addSelections(views),
    addFile: (clicked?: unknown, selected?: unknown) => addFiles(views, clicked, selected),
    addProblem: (uri?: vscode.Uri, problems?: vscode.Diagnostic[]) =>
      addProblems(views, uri, Array.isArray(problems) ? problems : undefined),
  });
  const quickFixes: vscode.CodeActionProvider = {
    provideCodeActions({ uri }, _, { diagnostics }) {
      if (diagnostics.length === 0 || !app.folders.containing(uri)?.threads.conversations) return [];
      const title = t('Add Problem to DotCraft Chat');
      const command = { title, command: 'dotcraft.addProblem', arguments: [uri, diagnostics] };
      return [{ title, kind: vscode.CodeActionKind.QuickFix, command }];
    },
  };
  app.context.subscriptions.push(
    vscode.languages.onDidChangeDiagnostics(noteProblems),
    vscode.window.onDidChangeActiveTextEditor(noteProblems),
    vscode.languages.registerCodeActionsProvider({ scheme: 'file' }, quickFixes, {
      providedCodeActionKinds: [vscode.CodeActionKind.QuickFix],
    }),
  );
}

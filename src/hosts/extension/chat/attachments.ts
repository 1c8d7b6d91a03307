import path from 'node:path';
import * as vscode from 'vscode';
import { MAX_CLIENT_MESSAGE_BYTES, MessageTooLargeError } from '../../../protocol/rpcErrors';
import { shorten } from '../../../state/toastRules';
import type { App } from '../app';
import { registerCommands, targetFolder } from '../commands';
import { asText, toast } from '../toasts';
import type { Chat } from './chat';
import type { Composer } from './composer';

const { t } = vscode.l10n;
const MAX_LISTED_FILES = 20_000;
const imageTypes = new Map([
  ['.png', 'image/png'],
  ['.jpg', 'image/jpeg'],
  ['.jpeg', 'image/jpeg'],
  ['.gif', 'image/gif'],
  ['.webp', 'image/webp'],
]);

/** Longer than any run of backticks within, so that the text cannot end its own block. */
function fenced(text: string, language: string): string {
  const fence = '`'.repeat((text.match(/`+/g) ?? []).reduce((longest, run) => Math.max(longest, run.length), 2) + 1);
  return `${fence}${language}\n${text.replace(/\r?\n$/, '')}\n${fence}`;
}

/** The ways in which the user adds context to a draft. Nothing is added otherwise. */
export class Attachments {
  constructor(
    private readonly app: App,
    private readonly chat: Chat,
    private readonly composer: Composer,
  ) {
    registerCommands(app, {
      addSelection: () => this.addSelections(),
      addFile: (clicked?: unknown, selected?: unknown) => this.addFiles(clicked, selected),
      addProblem: (uri?: vscode.Uri, problems?: vscode.Diagnostic[]) =>
        this.addProblems(uri, Array.isArray(problems) ? problems : undefined),
    });
    const noteProblems = (): void => {
      const uri = vscode.window.activeTextEditor?.document.uri;
      void vscode.commands.executeCommand(
        'setContext',
        'dotcraft.hasProblems',
        !!uri && vscode.languages.getDiagnostics(uri).length > 0,
      );
    };
    const provideCodeActions = (
      { uri }: vscode.TextDocument,
      _: unknown,
      { diagnostics }: vscode.CodeActionContext,
    ): vscode.CodeAction[] => {
      const title = t('Add Problem to DotCraft Chat');
      const offered = diagnostics.length > 0 && app.folders.containing(uri)?.threads.conversations;
      return offered
        ? [
            {
              title,
              kind: vscode.CodeActionKind.QuickFix,
              command: { title, command: 'dotcraft.addProblem', arguments: [uri, diagnostics] },
            },
          ]
        : [];
    };
    app.context.subscriptions.push(
      vscode.languages.onDidChangeDiagnostics(noteProblems),
      vscode.window.onDidChangeActiveTextEditor(noteProblems),
      vscode.languages.registerCodeActionsProvider(
        { scheme: 'file' },
        { provideCodeActions },
        { providedCodeActionKinds: [vscode.CodeActionKind.QuickFix] },
      ),
    );
  }

  /** True when a file was added. */
  async pickFile(): Promise<boolean> {
    const { folder } = this.chat;
    if (!folder) return false;
    const hidden = Object.entries({
      ...vscode.workspace.getConfiguration('files').get<object>('exclude'),
      ...vscode.workspace.getConfiguration('search').get<object>('exclude'),
    });
    const exclude = `{${[...hidden.filter(([glob, on]) => on === true && !glob.includes('{')).map(([glob]) => glob), '.craft'].join(',')}}`;
    const items = vscode.workspace
      .findFiles(new vscode.RelativePattern(folder.workspaceFolder, '**/*'), exclude, MAX_LISTED_FILES)
      .then(uris =>
        uris
          .map(uri => ({ uri, label: asText(path.basename(uri.fsPath)), description: asText(this.nameOf(uri)) }))
          .sort((a, b) => (a.description < b.description ? -1 : 1)),
      );
    const picked = await vscode.window.showQuickPick(items, { title: t('Add a File'), matchOnDescription: true });
    if (picked) await this.addFile(picked.uri);
    return picked !== undefined;
  }

  addImageData(label: string, url: string): void {
    if (url.length > MAX_CLIENT_MESSAGE_BYTES) throw new MessageTooLargeError();
    this.composer.attach({ icon: 'file-media', label, part: { type: 'image', url } });
  }

  /** Relative within the chat's folder, which is the agent's working directory. */
  private nameOf(uri: vscode.Uri): string {
    return this.app.folders.containing(uri) === this.chat.folder
      ? vscode.workspace.asRelativePath(uri, false)
      : uri.fsPath;
  }

  /** An empty new thread moves to the file's own folder. */
  private async into(uri: vscode.Uri, add: () => unknown): Promise<void> {
    const { chat, composer } = this;
    chat.start();
    const isBlank = !chat.threadId && !composer.draft.text && composer.draft.attachments.length === 0;
    const folder = (isBlank ? this.app.folders.containing(uri) : undefined) ?? chat.folder ?? targetFolder(this.app);
    if (folder !== chat.folder) await chat.open(folder, undefined);
    await add();
    await chat.surface.focus();
  }

  private async addFiles(clicked: unknown, selected: unknown): Promise<void> {
    const given: unknown[] =
      Array.isArray(selected) && selected[0] instanceof vscode.Uri
        ? selected
        : [clicked instanceof vscode.Uri ? clicked : vscode.window.activeTextEditor?.document.uri];
    const uris = given.filter(uri => uri instanceof vscode.Uri).filter(uri => uri.scheme === 'file');
    if (!uris[0]) return toast('info', t('Open or select a saved file first.'));
    await this.into(uris[0], () => Promise.all(uris.map(uri => this.addFile(uri))));
  }

  private async addFile(uri: vscode.Uri): Promise<void> {
    const name = this.nameOf(uri);
    const mimeType = imageTypes.get(path.extname(name).toLowerCase());
    if (!mimeType)
      return this.composer.attach({
        icon: 'file',
        label: name,
        part: { type: 'fileRef', path: name, displayPath: name },
      });
    if (!this.chat.folder?.remoteAddress)
      return this.composer.attach({
        icon: 'file-media',
        label: name,
        part: { type: 'localImage', path: uri.fsPath, mimeType },
      });
    this.addImageData(
      name,
      `data:${mimeType};base64,${Buffer.from(await vscode.workspace.fs.readFile(uri)).toString('base64')}`,
    );
  }

  private async addSelections(): Promise<void> {
    const editor = vscode.window.activeTextEditor;
    const selections = editor?.selections.filter(selection => !selection.isEmpty) ?? [];
    if (!editor || selections.length === 0) return toast('info', t('Select some text first.'));
    const { document } = editor;
    await this.into(document.uri, () => {
      for (const selection of selections) {
        const [first, last] = [selection.start.line + 1, selection.end.line + (selection.end.character > 0 ? 1 : 0)];
        const label = `${this.nameOf(document.uri)}:${first}${last > first ? `-${last}` : ''}`;
        this.composer.attach({
          icon: 'selection',
          label,
          part: { type: 'text', text: `${label}\n${fenced(document.getText(selection), document.languageId)}` },
        });
      }
    });
  }

  private async addProblems(given: vscode.Uri | undefined, problems: vscode.Diagnostic[] | undefined): Promise<void> {
    const editor = vscode.window.activeTextEditor;
    const uri = given ?? editor?.document.uri;
    const all = problems ?? (uri ? vscode.languages.getDiagnostics(uri) : []);
    if (!uri || all.length === 0) return toast('info', t('This file has no problems.'));
    const atCursor =
      problems ??
      all.filter(
        ({ range }) =>
          editor && range.start.line <= editor.selection.end.line && range.end.line >= editor.selection.start.line,
      );
    const items = all.map(problem => ({
      problem,
      label: asText(problem.message),
      description: String(problem.range.start.line + 1),
    }));
    const chosen =
      atCursor.length > 0
        ? atCursor
        : (
            await vscode.window.showQuickPick(items, { title: t('Add Problem to DotCraft Chat'), canPickMany: true })
          )?.map(item => item.problem);
    if (!chosen?.length) return;
    await this.into(uri, () => {
      for (const { range, message, source, severity } of chosen) {
        const place = `${this.nameOf(uri)}:${range.start.line + 1}`;
        const text = `${vscode.DiagnosticSeverity[severity]} at ${place}${source ? ` (${source})` : ''}: ${message}`;
        this.composer.attach({
          icon: 'warning',
          label: shorten(`${place} ${message}`, 80),
          part: { type: 'text', text },
        });
      }
    });
  }
}

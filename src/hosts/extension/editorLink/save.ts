import * as vscode from 'vscode';
import { SerialQueue } from '../../../system/async';

const TYPING_PAUSE_MS = 600;
const MAX_WAIT_FOR_PAUSE_MS = 4000;

const saves = new SerialQueue();

function changesOnSave(document: vscode.TextDocument): boolean {
  const settings = vscode.workspace.getConfiguration(undefined, document);
  const actions = Object.values(settings.get<object>('editor.codeActionsOnSave') ?? {}).some(
    when => when !== false && when !== 'never',
  );
  return (
    actions ||
    ['editor.formatOnSave', 'files.trimTrailingWhitespace', 'files.insertFinalNewline', 'files.trimFinalNewlines'].some(
      name => settings.get(name),
    )
  );
}

/** False when the user keeps typing. */
function typingPause(): Promise<boolean> {
  return new Promise(resolve => {
    const finish = (paused: boolean): void => {
      clearTimeout(pause);
      clearTimeout(limit);
      typing.dispose();
      resolve(paused);
    };
    const pause = setTimeout(finish, TYPING_PAUSE_MS, true);
    const limit = setTimeout(finish, MAX_WAIT_FOR_PAUSE_MS, false);
    const typing = vscode.workspace.onDidChangeTextDocument(
      ({ document }) => document === vscode.window.activeTextEditor?.document && pause.refresh(),
    );
  });
}

/**
 * Saves exactly what the buffer holds. VS Code can skip save actions only for the active editor,
 * so another document is brought to the front for a moment, while the user is not typing.
 */
export function saveUnformatted(document: vscode.TextDocument): Promise<boolean> {
  return saves.run(async () => {
    if (!changesOnSave(document)) return (await document.save()) || !document.isDirty;
    const isActive = (): boolean => {
      const input = vscode.window.tabGroups.activeTabGroup.activeTab?.input;
      return input instanceof vscode.TabInputText && input.uri.toString() === document.uri.toString();
    };
    if (!isActive() && !(await typingPause())) return false;
    const mustReveal = !isActive();
    if (mustReveal)
      await vscode.window.showTextDocument(document, {
        viewColumn: vscode.ViewColumn.Active,
        preserveFocus: true,
        preview: false,
      });
    let saved = false;
    const listener = vscode.workspace.onDidSaveTextDocument(other => (saved ||= other === document));
    await vscode.commands.executeCommand('workbench.action.files.saveWithoutFormatting');
    listener.dispose();
    if (mustReveal) await vscode.commands.executeCommand('workbench.action.openPreviousRecentlyUsedEditorInGroup');
    return saved || !document.isDirty;
  });
}

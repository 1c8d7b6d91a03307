import pLimit from 'p-limit';
import * as vscode from 'vscode';

const TYPING_PAUSE_MS = 600;
const MAX_WAIT_FOR_PAUSE_MS = 4000;

const saves = pLimit(1);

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

const textUri = (tab: vscode.Tab | undefined): vscode.Uri | undefined =>
  tab?.input instanceof vscode.TabInputText ? tab.input.uri : undefined;

const tabOf = (document: vscode.TextDocument): vscode.Tab | undefined =>
  vscode.window.tabGroups.activeTabGroup.tabs.find(tab => textUri(tab)?.toString() === document.uri.toString());

/** Gives the way to put the tabs back. Neither step takes the focus, which may be in the chat. */
async function bringToFront(document: vscode.TextDocument): Promise<() => Thenable<unknown>> {
  const [before, hadTab] = [vscode.window.tabGroups.activeTabGroup.activeTab, !!tabOf(document)];
  const quietly = { viewColumn: vscode.ViewColumn.Active, preserveFocus: true };
  await vscode.window.showTextDocument(document, { ...quietly, preview: false });
  return () => {
    const [added, previous] = [hadTab ? undefined : tabOf(document), textUri(before)];
    if (added && !added.isDirty) return vscode.window.tabGroups.close(added, true);
    if (previous) return vscode.window.showTextDocument(previous, { ...quietly, preview: before?.isPreview });
    return vscode.commands.executeCommand('workbench.action.openPreviousRecentlyUsedEditorInGroup');
  };
}

/**
 * Saves exactly what the buffer holds. VS Code can skip save actions only for the active editor,
 * so another document is brought to the front for a moment, while the user is not typing.
 */
export function saveUnformatted(document: vscode.TextDocument): Promise<boolean> {
  return saves(async () => {
    if (!changesOnSave(document)) return (await document.save()) || !document.isDirty;
    if (!tabOf(document)?.isActive && !(await typingPause())) return false;
    const putBack = tabOf(document)?.isActive ? undefined : await bringToFront(document);
    let saved = false;
    const listener = vscode.workspace.onDidSaveTextDocument(other => (saved ||= other === document));
    await vscode.commands.executeCommand('workbench.action.files.saveWithoutFormatting');
    listener.dispose();
    await putBack?.();
    return saved || !document.isDirty;
  });
}

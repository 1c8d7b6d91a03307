import * as vscode from 'vscode';
import type { App } from '../app';
import { registerCommands, targetFolder, type Target } from '../commands';
import { toast } from '../toasts';
import type { changeCommands, CommandContext } from './changeCommands';
import { ReviewFiles } from './reviewFiles';
import { REVIEW_SCHEME, sideAt, type ChangeTarget } from './target';
import type { worktreeCommands } from './worktreeCommands';

const { t } = vscode.l10n;

type Name = keyof typeof changeCommands;
const NAMES: Name[] = ['reviewChanges', 'revertFile', 'revertHunk', 'undoTurn', 'undoToHere', 'redo', 'stageChanges'];
const WORKTREE_NAMES: (keyof typeof worktreeCommands)[] = [
  'newWorktreeThread',
  'openWorktree',
  'openWorktreeTerminal',
  'mergeWorktree',
  'discardWorktree',
];

interface Chats extends Pick<CommandContext, 'restoreMessage'> {
  /** The thread of the chat that was used last. */
  current: () => ChangeTarget | undefined;
}

export function registerChanges(app: App, { current, restoreMessage }: Chats): void {
  const files = new ReviewFiles(app);
  // In the multi-file diff `resourceScheme` is that editor's own, so menus cannot go by it.
  const noteReview = (editor: vscode.TextEditor | undefined): unknown =>
    vscode.commands.executeCommand('setContext', 'dotcraft.inReview', editor?.document.uri.scheme === REVIEW_SCHEME);
  noteReview(vscode.window.activeTextEditor);
  app.context.subscriptions.push(
    vscode.window.onDidChangeActiveTextEditor(noteReview),
    vscode.workspace.registerFileSystemProvider(REVIEW_SCHEME, files, { isReadonly: true, isCaseSensitive: true }),
  );
  // An editor's menu passes its document's address, and the palette nothing.
  const run = async (name: Name, given?: ChangeTarget | vscode.Uri): Promise<void> => {
    const inEditor = name.startsWith('revert') ? sideAt(vscode.window.activeTextEditor?.document.uri) : undefined;
    const target = (given instanceof vscode.Uri ? sideAt(given) : given) ?? inEditor ?? current();
    if (!target?.threadId) return toast('info', t('Open a thread first.'));
    const context = { folder: targetFolder(app, target), files, restoreMessage };
    await (await import('./changeCommands')).changeCommands[name](context, target);
  };
  registerCommands(app, Object.fromEntries(NAMES.map(name => [name, (given?: ChangeTarget) => run(name, given)])));
  for (const name of WORKTREE_NAMES) {
    const runOnWorktree = async (given?: Target): Promise<void> => {
      const target = given?.path ? given : current();
      await (await import('./worktreeCommands')).worktreeCommands[name](targetFolder(app, target), target?.threadId);
    };
    registerCommands(app, { [name]: runOnWorktree });
  }
}

import * as vscode from 'vscode';
import { worktreeChatCommands } from '../../../state/chatMessages';
import { relativeInside } from '../../../system/fs/paths';
import type { App } from '../app';
import type { Panels } from '../chat/panels/panels';
import { registerCommands, targetFolder, type Target } from '../commands';

export function registerWorktrees(app: App, panels: Panels): void {
  for (const name of [...worktreeChatCommands, 'newWorktreeThread', 'updateWorktree', 'setSetupCommand'] as const) {
    const run = async (given?: Target): Promise<void> => {
      const target = given?.path ? given : panels.activeThread;
      const { worktreeCommands } = await import('./worktreeCommands');
      await worktreeCommands[name]({ folder: targetFolder(app, target), panels, threadId: target?.threadId });
    };
    registerCommands(app, { [name]: run });
  }
  // The user may have resolved a conflict, or used git in another program.
  const refresh = (file?: string): void => {
    for (const { worktree } of panels.all.flatMap(({ chat, visible }) => (visible && chat.thread) || []))
      if (worktree?.status && (!file || relativeInside(worktree.status.path, file))) worktree.refresh();
  };
  app.context.subscriptions.push(
    vscode.workspace.onDidSaveTextDocument(({ uri }) => refresh(uri.fsPath)),
    vscode.window.onDidChangeWindowState(({ focused }) => focused && refresh()),
  );
}

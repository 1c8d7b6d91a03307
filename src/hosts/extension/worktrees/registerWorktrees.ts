import * as vscode from 'vscode';
import { worktreeChatCommands } from '../../../state/chatMessages';
import { relativeInside } from '../../../system/fs/paths';
import type { App } from '../app';
import type { Panels } from '../chat/panels/panels';
import { registerLazily } from '../threads/invocation';

export function registerWorktrees(app: App, panels: Panels): void {
  const names = [...worktreeChatCommands, 'newWorktreeThread', 'updateWorktree', 'setSetupCommand'] as const;
  registerLazily(app, panels, names, async () => (await import('./worktreeCommands')).worktreeCommands);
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

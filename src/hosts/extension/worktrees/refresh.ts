// Git tells nobody of a change, so the worktrees on show are read again when one is likely.
import * as vscode from 'vscode';
import { relativeInside } from '../../../system/fs/paths';
import type { App } from '../app';
import type { Panels } from '../chat/panels/panels';

/** With `file`, only the worktree that holds it. */
export function refreshWorktrees(panels: Panels, file?: string): void {
  for (const { worktree } of panels.all.flatMap(({ chat, visible }) => (visible && chat.thread) || []))
    if (worktree?.value && (!file || relativeInside(worktree.value.path, file) !== undefined)) worktree.refresh();
}

/** The user may have resolved a conflict, or used git in a terminal or another program. */
export function keepWorktreesFresh({ context }: App, panels: Panels): void {
  context.subscriptions.push(
    vscode.workspace.onDidSaveTextDocument(({ uri }) => refreshWorktrees(panels, uri.fsPath)),
    vscode.window.onDidEndTerminalShellExecution(() => refreshWorktrees(panels)),
    vscode.window.onDidChangeWindowState(({ focused }) => focused && refreshWorktrees(panels)),
  );
}

// Marks a thread as read once the user is really in front of it.
import * as vscode from 'vscode';
import type { Thread } from '../../../protocol/threads';
import { isUnseen } from '../../../state/threadList';
import { errorMessage } from '../../../system/errors';
import type { App } from '../app';
import type { Panels } from '../chat/panels/panels';
import { onRow, registerCommands, targetFolder, type Target } from '../commands';
import type { Folder } from '../folder';
import { windowAnswers } from '../windowAnswers';

export function registerUnread(app: App, panels: Panels, holdRow: (thread: Thread) => void): void {
  /** Each state is marked once, whatever comes of it. */
  const tried = new WeakSet<object>();
  /** Those that the user has marked as unread while they were on show. */
  const kept = new Set<string>();
  const mark = async (folder: Folder, thread: Thread): Promise<void> => {
    holdRow(thread);
    if (await windowAnswers()) await folder.threads.markRead(thread.id);
  };
  /** A window keeps the focus when its user walks away, so it must also have been used lately. */
  const markShown = (isUsed = vscode.window.state.active): void => {
    const shown = panels.all.flatMap(({ chat, visible }) => (visible && chat.transcript ? chat : []));
    for (const threadId of kept) if (!shown.some(chat => chat.threadId === threadId)) kept.delete(threadId);
    if (!isUsed || !vscode.window.state.focused) return;
    for (const { folder, threadId = '' } of shown) {
      const thread = folder?.threads.list.get(threadId);
      if (!folder || !thread?.readState || !isUnseen(thread) || kept.has(threadId) || tried.has(thread.readState))
        continue;
      tried.add(thread.readState);
      mark(folder, thread).catch((error: unknown) => app.log.info(`Not marked as read: ${errorMessage(error)}`));
    }
  };
  // VS Code does not count what is done within a webview as use.
  panels.on('change', () => markShown()).on('used', () => markShown(true));
  app.context.subscriptions.push(vscode.window.onDidChangeWindowState(() => markShown()));

  const set = (isRead: boolean) => (target: Target) => {
    const { threadId = '' } = target;
    if (!isRead) kept.add(threadId);
    return targetFolder(app, target).threads.markRead(threadId, isRead);
  };
  registerCommands(app, { markRead: onRow(set(true)), markUnread: onRow(set(false)) });
}

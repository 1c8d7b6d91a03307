import * as vscode from 'vscode';
import type { Thread } from '../../../protocol/threads';
import type { App } from '../app';
import type { Panels } from '../chat/panels/panels';
import { onRow, registerCommands, targetFolder, type Target } from '../commands';
import type { Folder } from '../folder';
import { confirm } from '../toasts';
import { openPicked, registerImportCommands } from './importCommands';
import { onThread, registerOnThreads } from './invocation';
import { searchThreads } from './searchThreads';
import { pickThread } from './threadPicker';
import { threadName } from './threadText';

const { t } = vscode.l10n;

function archivingLoss({ isBundled }: Folder, thread: Thread): string | undefined {
  if (thread.sendAt) return t('The scheduled message of "{0}" would be dropped.', threadName(thread));
  return thread.worktree && !isBundled
    ? t(
        'DotCraft then removes its worktree, with the ignored files in it, unless it has uncommitted changes. The branch stays.',
      )
    : undefined;
}

export function registerThreadCommands(app: App, panels: Panels): void {
  const newThread = (target?: Target): Promise<unknown> => panels.reveal(targetFolder(app, target), undefined);
  registerImportCommands(app, panels);
  registerCommands(app, {
    newThread,
    // A view's title also passes `undefined`, so a folder's row needs a command of its own to tell that it was lost.
    newThreadInFolder: onRow(newThread),
    openThread: async (given?: Target) => {
      if (given?.threadId) await panels.reveal(targetFolder(app, given), given.threadId);
      else await openPicked(panels, await pickThread(app.folders.all, 'open'));
    },
    newThreadInEditor: (target?: Target) => panels.openInTab(targetFolder(app, target), undefined),
    openInEditor: (target?: Target) => {
      if (target?.threadId) return panels.openInTab(targetFolder(app, target), target.threadId);
      panels.sidebar.start();
      return panels.openInTab(panels.sidebar.chat.folder ?? targetFolder(app), panels.sidebar.chat.threadId, {
        takesDraft: true,
      });
    },
    openRowInEditor: onRow(target => panels.openInTab(targetFolder(app, target), target.threadId)),
    searchThreads: () => searchThreads(app, panels),
    showApproval: async () => {
      const waiting = app.folders.all.flatMap(folder =>
        folder.threads.requests.map(({ threadId }) => ({ folder, threadId })),
      );
      const next = waiting.find(({ folder, threadId }) => !panels.isInView(folder, threadId)) ?? waiting[0];
      if (next) await panels.reveal(next.folder, next.threadId);
      else await vscode.commands.executeCommand('dotcraft.showApprovalElsewhere');
    },
  });
  registerOnThreads(app, panels, {
    stopThread: onThread(({ folder, threadId }) => folder.withThread(threadId, thread => thread.stop())),
    renameThread: onThread(async ({ folder, threadId }) => {
      const value = threadName(folder.threads.list.get(threadId));
      const displayName = (await vscode.window.showInputBox({ title: t('Rename Thread'), value }))?.trim();
      if (displayName) await folder.client.request('thread/rename', { threadId, displayName });
    }),
    archiveThread: onThread(async ({ folder, threadId: clicked, selected = [clicked] }) => {
      const threads = selected.flatMap(id => folder.threads.list.get(id) ?? []);
      const losses = threads.flatMap(thread => archivingLoss(folder, thread) ?? []);
      const question =
        threads.length > 1 ? t('Archive {0} threads?', threads.length) : t('Archive "{0}"?', threadName(threads[0]));
      if (losses.length > 0 && !(await confirm(question, [...new Set(losses)].join('\n\n'), t('Archive')))) return;
      for (const threadId of selected) await folder.client.request('thread/archive', { threadId });
    }),
    unarchiveThread: onThread(({ folder, threadId }) => folder.client.request('thread/unarchive', { threadId })),
    deleteThread: onThread(async ({ folder, threadId }) => {
      const name = threadName(folder.threads.list.get(threadId));
      if (await confirm(t('Delete "{0}"?', name), t('Its history cannot be restored.'), t('Delete')))
        await folder.client.request('thread/delete', { threadId });
    }),
  });
}

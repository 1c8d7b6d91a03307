import * as vscode from 'vscode';
import { discardWorktree } from '../../../client/threads/discardWorktree';
import { hasUnmergedWork, type WorktreeStatus } from '../../../protocol/worktrees';
import type { Folder } from '../folder';
import { asText, commandAction, confirm, toast, withProgress } from '../toasts';
import { nameSome, pastObstacles } from './obstacles';
import { clientOf } from './target';

const { t } = vscode.l10n;

const threadTitle = (folder: Folder, threadId: string | null): string =>
  asText(folder.threads.list.get(threadId ?? '')?.displayName ?? t('Untitled thread'));

/** The thread's worktree, or else one that the user picks, which may have outlived its thread. */
async function statusFor(folder: Folder, threadId: string | undefined): Promise<WorktreeStatus | undefined> {
  const client = clientOf(folder);
  if (threadId && folder.threads.list.get(threadId)?.worktree)
    return (await client.request('worktree/status', { threadId })).status;
  const { data } = client.features.worktrees ? await client.request('worktree/list', {}) : { data: [] };
  if (data.length === 0) return void toast('info', t('{0} has no worktrees.', folder.name));
  const items = data.map(status => ({
    status,
    label: status.threadId ? threadTitle(folder, status.threadId) : t('Its thread was deleted'),
    description: asText(status.branchName),
  }));
  return (await vscode.window.showQuickPick(items, { placeHolder: t('Choose a worktree') }))?.status;
}

async function localCheckout(folder: Folder, threadId: string | undefined): Promise<[vscode.Uri, string] | undefined> {
  if (folder.remoteAddress) throw new Error(t('The worktree is on the remote machine.'));
  const status = await statusFor(folder, threadId);
  if (status && !status.exists) throw new Error(t('That worktree has been removed.'));
  const checkout = folder.threads.list.get(status?.threadId ?? '')?.effectiveWorkspacePath;
  return status && [vscode.Uri.file(checkout ?? status.path), status.branchName];
}

export const worktreeCommands = {
  async newWorktreeThread(folder) {
    const { conversations } = folder.threads;
    const client = clientOf(folder);
    if (!conversations || !client.features.worktrees) throw new Error(t("This folder's runtime has no worktrees."));
    const { thread } = await withProgress(t('Making a worktree of {0}…', folder.name), () =>
      client.request('worktree/createAndStart', { identity: conversations.identity }),
    );
    await vscode.commands.executeCommand('dotcraft.openThread', { path: folder.root, threadId: thread.id });
  },

  async openWorktree(folder, threadId) {
    const [uri] = (await localCheckout(folder, threadId)) ?? [];
    if (uri) await vscode.commands.executeCommand('vscode.openFolder', uri, { forceNewWindow: true });
  },

  async openWorktreeTerminal(folder, threadId) {
    const [cwd, name] = (await localCheckout(folder, threadId)) ?? [];
    if (cwd) vscode.window.createTerminal({ cwd, name, iconPath: new vscode.ThemeIcon('git-branch') }).show();
  },

  async mergeWorktree(folder, given) {
    if (!clientOf(folder).features.worktreeApply)
      throw new Error(t("This folder's runtime does not merge worktrees. Merge the worktree's branch with git."));
    const status = await statusFor(folder, given);
    if (!status) return;
    const { threadId } = status;
    if (!threadId) throw new Error(t('Its thread was deleted. Commit in the worktree, and merge its branch with git.'));
    const wording = { question: t('The worktree cannot be merged into {0}.', folder.name), canSkip: false };
    const outcome = await pastObstacles(folder, wording, ({ unsaved }) =>
      clientOf(folder).request('worktree/merge', { threadId, unsaved }),
    );
    if (!outcome) return;
    const { written, left } = outcome;
    const merged =
      written > 0 ? t('Merged into {0}, as uncommitted changes.', folder.name) : t('There was nothing new to merge.');
    const rest =
      left.length > 0 ? ` ${t('These are not recorded, so they were left as they are: {0}', nameSome(left))}` : '';
    const discard = commandAction(t('Discard Worktree'), 'dotcraft.discardWorktree', { path: folder.root, threadId });
    toast('info', merged + rest, discard);
  },

  async discardWorktree(folder, threadId) {
    const status = await statusFor(folder, threadId);
    if (!status) return;
    const { unmergedFiles = [], aheadCount, branchName } = status;
    const isUnmerged = hasUnmergedWork(status);
    const lost = [
      t('The worktree and the branch {0} are removed for good, with work that is not merged.', branchName),
      nameSome(unmergedFiles, '\n'),
      aheadCount > 0 && t('Commits on the branch: {0}', aheadCount),
    ];
    const question = t('Discard the work of "{0}"?', threadTitle(folder, status.threadId));
    if (isUnmerged && !(await confirm(question, lost.filter(Boolean).join('\n\n'), t('Discard')))) return;
    await withProgress(t('Removing the worktree…'), () => discardWorktree(folder.conversations, status, isUnmerged));
  },
} satisfies Record<string, (folder: Folder, threadId: string | undefined) => Promise<void>>;

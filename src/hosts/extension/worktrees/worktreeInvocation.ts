// What the worktree commands act on, and the questions that they share.
import * as vscode from 'vscode';
import type { WorktreeStatus } from '../../../protocol/worktrees';
import { canonicalPath, relativeInside } from '../../../system/fs/paths';
import { unsavedDocuments, unsavedFiles } from '../changes/obstacles';
import type { Folder } from '../folder';
import type { Invocation, ThreadInvocation } from '../threads/invocation';
import { threadName } from '../threads/threadText';
import { asText, confirm, fileLines, toast } from '../toasts';

const { t } = vscode.l10n;

export interface WorktreeInvocation extends ThreadInvocation {
  status: WorktreeStatus;
}

/** The thread's worktree, or else one that the user picks, which may have outlived its thread. */
export async function statusFor({ folder, threadId }: Invocation): Promise<WorktreeStatus | undefined> {
  const { client } = folder.conversations;
  if (threadId && folder.threads.list.get(threadId)?.worktree)
    return (await client.request('worktree/status', { threadId, unsaved: unsavedFiles(folder) })).status;
  const { data } = client.capabilities.gitWorktrees ? await client.request('worktree/list', {}) : { data: [] };
  if (data.length === 0) return void toast('info', t('{0} has no worktrees.', folder.name));
  const items = data.map(status => ({
    status,
    label: status.threadId ? asText(threadName(folder.threads.list.get(status.threadId))) : t('Its thread was deleted'),
    description: asText(status.branchName),
  }));
  return (await vscode.window.showQuickPick(items, { placeHolder: t('Choose a worktree') }))?.status;
}

/** For a command that needs the bundled runtime, and a worktree that still has its thread. */
export const onWorktree =
  (run: (invocation: WorktreeInvocation) => Promise<unknown>) =>
  async (invocation: Invocation): Promise<unknown> => {
    if (!invocation.folder.client.isBundled)
      throw new Error(t("This folder's runtime does not merge worktrees. Merge the worktree's branch with git."));
    const status = await statusFor(invocation);
    if (!status) return;
    if (!status.exists) throw new Error(t('That worktree has been removed.'));
    if (!status.threadId)
      throw new Error(t('Its thread was deleted. Commit in the worktree, and merge its branch with git.'));
    return run({ ...invocation, status, threadId: status.threadId });
  };

export function localCheckout(folder: Folder, { threadId, path, exists }: WorktreeStatus): vscode.Uri {
  if (folder.remoteAddress) throw new Error(t('The worktree is on the remote machine.'));
  if (!exists) throw new Error(t('That worktree has been removed.'));
  return vscode.Uri.file(folder.threads.list.get(threadId ?? '')?.effectiveWorkspacePath ?? path);
}

/** Git takes the files on disk. False when the user would rather not save. */
export async function saveWorktreeFiles({
  folder,
  threadId,
  selected = [threadId],
}: ThreadInvocation): Promise<boolean> {
  const places = selected.flatMap(id => folder.threads.list.get(id)?.worktree?.path ?? []);
  const nameOf = ({ uri }: vscode.TextDocument): string | undefined =>
    places.map(place => relativeInside(place, canonicalPath(uri.fsPath))).find(Boolean);
  const unsaved = unsavedDocuments(folder).filter(nameOf);
  if (unsaved.length === 0) return true;
  const files = unsaved.flatMap(document => nameOf(document) ?? []);
  const detail = `${t('These files of the worktree have unsaved changes:')}\n${fileLines(files)}`;
  if (!(await confirm(t('Save your files first?'), detail, t('Save and Continue')))) return false;
  return (await Promise.all(unsaved.map(async document => document.save()))).every(Boolean);
}

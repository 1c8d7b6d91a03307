// Updating a worktree from its base, and the ways out of a conflict.
import * as vscode from 'vscode';
import { noteText } from '../../../state/fileNotes';
import { replacedNote, updatedText } from '../../../state/landingText';
import { resolvePrompt } from '../../../state/worktreeTexts';
import { unsavedFiles } from '../changes/obstacles';
import { ask, confirm, fileLines, toast, withProgress } from '../toasts';
import { localCheckout, prepareCommit, saveWorktreeFiles, type Subject } from './subject';

const { t } = vscode.l10n;

/** As much of the built-in Git extension as is used here. */
interface GitExtension {
  getAPI(version: 1): { openRepository(root: vscode.Uri): Promise<{ status(): Promise<void> } | null> };
}

export async function askAgentToResolve(subject: Subject, conflicts: string[]): Promise<void> {
  const { folder, panels, threadId, status } = subject;
  if (conflicts.length === 0) return toast('info', t('The worktree has no conflicts.'));
  if (!(await saveWorktreeFiles(subject))) return;
  const { thread } = await panels.reveal(folder, threadId);
  const text = resolvePrompt(status.work?.base ?? '', conflicts, status.work?.operation);
  await thread?.send(thread.compose([{ type: 'text', text }]));
}

export async function openMergeEditor({ folder, status }: Subject, conflicts: string[]): Promise<void> {
  if (conflicts.length === 0) return toast('info', t('The worktree has no conflicts.'));
  const checkout = localCheckout(folder, status);
  const items = conflicts.map(label => ({ label, uri: vscode.Uri.joinPath(checkout, label) }));
  const picked =
    items.length > 1 ? await vscode.window.showQuickPick(items, { title: t('Open Merge Editor') }) : items[0];
  if (!picked) return;
  // The merge editor reads both sides through the Git extension, which knows only the repositories that it has opened.
  const git = vscode.workspace.getConfiguration('git').get('enabled')
    ? await vscode.extensions.getExtension<GitExtension>('vscode.git')?.activate()
    : undefined;
  const repository = await git?.getAPI(1).openRepository(vscode.Uri.file(status.path));
  await repository?.status();
  await vscode.commands.executeCommand(repository ? 'git.openMergeEditor' : 'vscode.open', picked.uri);
}

/** Gives the conflicts at which it has stopped. */
async function update({ client, folder, threadId, status }: Subject, message: string): Promise<string[]> {
  const outcome = await withProgress(t('Updating from {0}…', status.work?.base ?? ''), () =>
    client.request('worktree/update', { threadId, message, unsaved: unsavedFiles(folder) }),
  );
  if (outcome.replaced.length > 0) toast('warning', noteText(replacedNote(outcome, t), t));
  else if (outcome.conflicts.length === 0) toast('info', updatedText(outcome, t));
  return outcome.conflicts;
}

export async function updateWorktree(subject: Subject): Promise<void> {
  const message = await prepareCommit(subject, t('Update from {0}', subject.status.work?.base ?? ''));
  // The chat shows the ways out.
  if (message && (await update(subject, message)).length > 0)
    await subject.panels.reveal(subject.folder, subject.threadId);
}

/** After work could not land. With `message`, the user has already been asked for one. */
export async function offerToResolve(subject: Subject, files: string[], message?: string): Promise<void> {
  const base = subject.status.work?.base ?? '';
  const [byAgent, byHand] = [t('Ask the Agent to Resolve'), t('Open Merge Editor')];
  const detail = `${fileLines(files)}\n\n${t('Nothing has landed. Either way {0} is merged into the worktree, and the conflict is resolved there.', base)}`;
  const choice = await ask(t('This work conflicts with {0}.', base), detail, byAgent, byHand);
  const settled = choice && (message ?? (await prepareCommit(subject, t('Update from {0}', base))));
  const conflicts = settled ? await update(subject, settled) : [];
  if (conflicts.length === 0) return;
  // Only now is it known whether a merge or a rebase has stopped.
  const { status } = await subject.client.request('worktree/status', { threadId: subject.threadId });
  await (choice === byAgent ? askAgentToResolve : openMergeEditor)({ ...subject, status }, conflicts);
}

export async function abortUpdate({ client, threadId, status }: Subject): Promise<void> {
  const detail = t('The worktree goes back to how it was before. Whatever has been resolved so far is dropped.');
  if (await confirm(t('Abort the {0}?', status.work?.operation ?? 'merge'), detail, t('Abort')))
    await client.request('worktree/abort', { threadId });
}

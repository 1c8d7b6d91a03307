// Updating a worktree from its base, and the ways out of a conflict.
import * as vscode from 'vscode';
import { relativeInside } from '../../../system/fs/paths';
import { closeTabs } from '../changes/tabs';
import { noteText } from '../../../state/fileNotes';
import { replacedNote, updatedText } from '../../../state/landingText';
import { resolvePrompt } from '../../../state/worktreeTexts';
import { unsavedFiles } from '../changes/obstacles';
import { runJob } from '../threads/jobs';
import { ask, confirm, fileLines, toast } from '../toasts';
import { refreshWorktrees } from './refresh';
import { localCheckout, prepareCommit, saveWorktreeFiles, type WorktreeInvocation } from './worktreeInvocation';

const { t } = vscode.l10n;

/** As much of the built-in Git extension as is used here. */
interface GitExtension {
  getAPI(version: 1): { openRepository(root: vscode.Uri): Promise<GitRepository | null> };
}

interface GitRepository {
  state: { onDidChange: vscode.Event<void> };
  status(): Promise<void>;
}

/** By worktree. The Git extension ends them when it closes a repository. */
const gitListeners = new Map<string, vscode.Disposable | undefined>();

export async function askAgentToResolve(invocation: WorktreeInvocation, conflicts: string[]): Promise<void> {
  const { folder, panels, threadId, status } = invocation;
  if (conflicts.length === 0) return toast('info', t('The worktree has no conflicts.'));
  if (!(await saveWorktreeFiles(invocation))) return;
  const { thread } = await panels.reveal(folder, threadId);
  const text = resolvePrompt(status.work?.base ?? '', conflicts, status.work?.operation);
  await thread?.send(thread.compose([{ type: 'text', text }]));
}

export async function openMergeEditor(
  { folder, panels, status }: WorktreeInvocation,
  conflicts: string[],
): Promise<void> {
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
  // Complete Merge only stages the file, of which nothing else tells.
  gitListeners.get(status.path)?.dispose();
  gitListeners.set(
    status.path,
    repository?.state.onDidChange(() => refreshWorktrees(panels, status.path)),
  );
  await vscode.commands.executeCommand(repository ? 'git.openMergeEditor' : 'vscode.open', picked.uri);
}

/** Gives the conflicts at which it has stopped. */
async function update(invocation: WorktreeInvocation, message: string): Promise<string[]> {
  const { folder, threadId } = invocation;
  const outcome = await runJob(invocation, 'worktree/update', { threadId, message, unsaved: unsavedFiles(folder) });
  if (!outcome) return [];
  if (outcome.replaced.length > 0) toast('warning', noteText(replacedNote(outcome, t), t));
  else if (outcome.conflicts.length === 0) toast('info', updatedText(outcome, t));
  return outcome.conflicts;
}

export async function updateWorktree(invocation: WorktreeInvocation): Promise<void> {
  const message = await prepareCommit(invocation, t('Update from {0}', invocation.status.work?.base ?? ''));
  // The chat shows the ways out.
  if (message && (await update(invocation, message)).length > 0)
    await invocation.panels.reveal(invocation.folder, invocation.threadId);
}

/** After work could not land. With `message`, the user has already been asked for one. */
export async function offerToResolve(invocation: WorktreeInvocation, files: string[], message?: string): Promise<void> {
  const base = invocation.status.work?.base ?? '';
  const [byAgent, byHand] = [t('Ask the Agent to Resolve'), t('Open Merge Editor')];
  const detail = `${fileLines(files)}\n\n${t('Nothing has landed. Either way {0} is merged into the worktree, and the conflict is resolved there.', base)}`;
  const choice = await ask(t('This work conflicts with {0}.', base), detail, byAgent, byHand);
  const settled = choice && (message ?? (await prepareCommit(invocation, t('Update from {0}', base))));
  const conflicts = settled ? await update(invocation, settled) : [];
  if (conflicts.length === 0) return;
  // Only now is it known whether a merge or a rebase has stopped.
  const { status } = await invocation.folder.client.request('worktree/status', { threadId: invocation.threadId });
  await (choice === byAgent ? askAgentToResolve : openMergeEditor)({ ...invocation, status }, conflicts);
}

/** Its kind of input has no class in the stable API. */
function isMergeEditorIn(worktree: string, { input }: vscode.Tab): boolean {
  const { result } = (input ?? {}) as { result?: unknown };
  return result instanceof vscode.Uri && !!relativeInside(worktree, result.fsPath);
}

export async function abortUpdate(invocation: WorktreeInvocation): Promise<void> {
  const { threadId, status } = invocation;
  const detail = t('The worktree goes back to how it was before. Whatever has been resolved so far is dropped.');
  if (!(await confirm(t('Abort the {0}?', status.work?.operation ?? 'merge'), detail, t('Abort')))) return;
  // A merge editor that stayed open would offer to complete a merge that is no more.
  if (await closeTabs(tab => isMergeEditorIn(status.path, tab)))
    await runJob(invocation, 'worktree/abort', { threadId });
}

// Updating a worktree from its base, and the ways out of a conflict.
import * as vscode from 'vscode';
import type { StayedOut } from '../../../protocol/threads';
import type { WorktreeResults } from '../../../protocol/worktrees';
import { relativeInside } from '../../../system/fs/paths';
import { closeTabs } from '../changes/tabs';
import { noteText } from '../../../state/fileNotes';
import { replacedNote, updatedText } from '../../../state/landingText';
import { mendPrompt } from '../../../state/worktreeTexts';
import { unsavedFiles } from '../changes/obstacles';
import { runJob } from '../threads/jobs';
import { ask, confirm, fileLines, toast } from '../toasts';
import { pastHooks, pendingChoices, prepareCommit, type CommitChoices } from './commitChoices';
import { refreshWorktrees } from './refresh';
import { localCheckout, saveWorktreeFiles, type WorktreeInvocation } from './worktreeInvocation';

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

async function askAgent(invocation: WorktreeInvocation, stayedOut?: StayedOut | null): Promise<void> {
  const { folder, panels, threadId, status } = invocation;
  const text = status.work && mendPrompt(status.work, stayedOut);
  if (!text) return toast('info', t('The worktree has no conflicts.'));
  if (!(await saveWorktreeFiles(invocation))) return;
  const { thread } = await panels.reveal(folder, threadId);
  await thread?.send(thread.compose([{ type: 'text', text }]));
}

async function keepOrDelete(invocation: WorktreeInvocation, path: string): Promise<void> {
  const [keep, remove] = [t('Keep the File'), t('Delete the File')];
  const choice = await ask(t('One side has deleted {0}, and the other has changed it.', path), '', keep, remove);
  if (choice)
    await runJob(invocation, 'worktree/resolveDeleted', { threadId: invocation.threadId, path, keep: choice === keep });
}

async function openMergeEditor(invocation: WorktreeInvocation): Promise<void> {
  const { folder, panels, status } = invocation;
  const { conflicts = [], deleted = [] } = status.work ?? {};
  if (conflicts.length === 0) return toast('info', t('The worktree has no conflicts.'));
  const checkout = localCheckout(folder, status);
  const items = conflicts.map(label => ({ label, uri: vscode.Uri.joinPath(checkout, label) }));
  const picked =
    items.length > 1 ? await vscode.window.showQuickPick(items, { title: t('Open Merge Editor') }) : items[0];
  if (!picked) return;
  if (deleted.includes(picked.label)) return keepOrDelete(invocation, picked.label);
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

type Updated = WorktreeInvocation & { outcome: WorktreeResults['worktree/update'] };

/** Gives the worktree as it is afterwards, unless the update was stopped. */
async function update(invocation: WorktreeInvocation, choices: CommitChoices): Promise<Updated | undefined> {
  const { folder, threadId } = invocation;
  const outcome = await runJob(invocation, 'worktree/update', { threadId, ...choices, unsaved: unsavedFiles(folder) });
  if (!outcome) return undefined;
  if (outcome.replaced.length > 0) toast('warning', noteText(replacedNote(outcome, t), t));
  return { ...invocation, ...(await folder.client.request('worktree/status', { threadId })), outcome };
}

function updateAndThen(
  invocation: WorktreeInvocation,
  then: (updated: Updated) => Promise<unknown>,
  chosen?: Promise<CommitChoices>,
): Promise<void> {
  const title = t('Update from {0}', invocation.status.work?.base ?? '');
  const run = (choices: CommitChoices): Promise<unknown> =>
    update(invocation, choices).then(updated => updated && then(updated));
  return pastHooks(
    { threadId: invocation.threadId, ask: isAgain => prepareCommit(invocation, title, isAgain), run },
    chosen,
  );
}

/** The chat shows the ways out of a conflict. */
export const updateWorktree = (invocation: WorktreeInvocation): Promise<void> =>
  updateAndThen(invocation, async ({ folder, panels, threadId, outcome }) => {
    if (outcome.conflicts.length > 0) await panels.reveal(folder, threadId);
    else toast('info', updatedText(outcome, t));
  });

/** Work that conflicts, or has stayed out of a merge, meets its base in the worktree first. */
export async function resolve(invocation: WorktreeInvocation, by: 'agent' | 'hand'): Promise<void> {
  const { folder, threadId, status } = invocation;
  const { stayedOut, stage } = folder.threads.list.get(threadId) ?? {};
  const then = (now: WorktreeInvocation): Promise<void> =>
    by === 'agent' ? askAgent(now, stayedOut) : openMergeEditor(now);
  if ((!stayedOut && stage !== 'conflict') || status.work?.operation) return then(invocation);
  if (await saveWorktreeFiles(invocation))
    await updateAndThen(invocation, then, Promise.resolve({ noVerify: pendingChoices.get(threadId)?.noVerify }));
}

/** After work could not be applied. */
export async function offerToResolve(invocation: WorktreeInvocation, files: string[]): Promise<void> {
  const base = invocation.status.work?.base ?? '';
  const [byAgent, byHand] = [t('Ask the Agent to Resolve'), t('Open Merge Editor')];
  const detail = `${fileLines(files)}\n\n${t('Nothing has landed. Either way {0} is merged into the worktree, and the conflict is resolved there.', base)}`;
  const choice = await ask(t('This work conflicts with {0}.', base), detail, byAgent, byHand);
  if (choice) await updateAndThen(invocation, choice === byAgent ? askAgent : openMergeEditor);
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

import * as vscode from 'vscode';
import { archiveAndRemove } from '../../../client/dotcraft/discardWorktree';
import { hasUnmergedWork } from '../../../protocol/worktrees';
import { lossNote } from '../../../state/landingText';
import { onThread, type Invocation, type ThreadCommand } from '../threads/invocation';
import { runJob } from '../threads/jobs';
import { threadName } from '../threads/threadText';
import { asText, confirm, fileLines, withProgress } from '../toasts';
import { abortUpdate, askAgentToResolve, openMergeEditor, updateWorktree } from './conflicts';
import { applyWorktree, commitChanges, landWorktree, publishWorktree, undoApply } from './landing';
import { editSetupCommand, fixSetup, goOn } from './setup';
import { localCheckout, onWorktree, statusFor } from './worktreeInvocation';

const { t } = vscode.l10n;

async function discard(invocation: Invocation): Promise<void> {
  const { folder } = invocation;
  const status = await statusFor(invocation);
  if (!status) return;
  const isUnmerged = hasUnmergedWork(status);
  const { heading, files } = lossNote(status, t);
  const question = t('Discard the work of "{0}"?', threadName(folder.threads.list.get(status.threadId ?? '')));
  if (isUnmerged && !(await confirm(question, `${heading}\n\n${fileLines(files)}`.trim(), t('Discard')))) return;
  if (folder.isBundled)
    await runJob({ ...invocation, threadId: status.threadId ?? '' }, 'worktree/discard', {
      path: status.path,
      discardChanges: isUnmerged,
    });
  else
    await withProgress(t('Removing the worktree…'), () => archiveAndRemove(folder.conversations, status, isUnmerged));
}

/** The menu behind the branch's name. */
async function showActions(invocation: Invocation): Promise<void> {
  const { folder } = invocation;
  const status = await statusFor(invocation);
  if (!status) return;
  const { work, branchName, threadId } = status;
  const entries: [isOffered: unknown, icon: string, label: string, command: string, description?: string][] = [
    [work, 'diff-multiple', t('Review'), 'reviewWorktree', t('{0} against {1}', branchName, work?.base ?? '')],
    [work?.canLand, 'git-merge', t('Merge into {0}', work?.base ?? ''), 'landWorktree', t('Commits the work first')],
    [folder.isBundled, 'arrow-down', t('Apply to {0}', folder.name), 'mergeWorktree', t('As uncommitted changes')],
    [work?.canUndoApply, 'discard', t('Take It Out of {0}', folder.name), 'undoApply'],
    [work, 'git-commit', t('Commit…'), 'commitChanges'],
    [work, 'cloud-upload', t('Publish'), 'publishWorktree', t('Pushes the branch')],
    [
      work?.behindCount,
      'sync',
      t('Update from {0}', work?.base ?? ''),
      'updateWorktree',
      t('New commits: {0}', work?.behindCount ?? 0),
    ],
    [true, 'terminal', t('Open Terminal'), 'openWorktreeTerminal'],
    [true, 'empty-window', t('Open in New Window'), 'openWorktree'],
    [work, 'tools', t('Set the Set-up Command…'), 'setSetupCommand'],
    [true, 'trash', t('Discard Worktree'), 'discardWorktree'],
  ];
  const items = entries.flatMap(([isOffered, icon, label, command, description]) =>
    isOffered ? { label: `$(${icon}) ${asText(label)}`, description: description && asText(description), command } : [],
  );
  const picked = await vscode.window.showQuickPick(items, { title: asText(branchName) });
  if (picked) await vscode.commands.executeCommand(`dotcraft.${picked.command}`, { path: folder.root, threadId });
}

export const worktreeCommands = {
  async newWorktreeThread({ folder, panels }) {
    if (!folder.client.capabilities.gitWorktrees) throw new Error(t("This folder's runtime has no worktrees."));
    (await panels.reveal(folder, undefined)).planWorktree({});
  },

  async openWorktree(invocation) {
    const status = await statusFor(invocation);
    if (status)
      await vscode.commands.executeCommand('vscode.openFolder', localCheckout(invocation.folder, status), {
        forceNewWindow: true,
      });
  },

  async openWorktreeTerminal(invocation) {
    const status = await statusFor(invocation);
    const iconPath = new vscode.ThemeIcon('git-branch');
    if (status)
      vscode.window
        .createTerminal({ cwd: localCheckout(invocation.folder, status), name: status.branchName, iconPath })
        .show();
  },

  worktreeActions: showActions,
  reviewWorktree: onWorktree(async ({ folder, threadId }) =>
    vscode.commands.executeCommand('dotcraft.reviewChanges', { path: folder.root, threadId, againstBase: true }),
  ),
  mergeWorktree: onWorktree(applyWorktree),
  undoApply: onThread(undoApply),
  commitChanges: onThread(invocation => commitChanges(invocation)),
  landWorktree: onWorktree(landWorktree),
  publishWorktree: onWorktree(publishWorktree),
  updateWorktree: onWorktree(updateWorktree),
  resolveConflicts: onWorktree(invocation => askAgentToResolve(invocation, invocation.status.work?.conflicts ?? [])),
  openMergeEditor: onWorktree(invocation => openMergeEditor(invocation, invocation.status.work?.conflicts ?? [])),
  abortUpdate: onWorktree(abortUpdate),
  discardWorktree: discard,
  setSetupCommand: editSetupCommand,
  retrySetup: onWorktree(invocation => goOn(invocation, 'worktree/runSetup')),
  skipSetup: onWorktree(invocation => goOn(invocation, 'worktree/skipSetup')),
  fixSetup: onWorktree(fixSetup),
} satisfies Record<string, ThreadCommand>;

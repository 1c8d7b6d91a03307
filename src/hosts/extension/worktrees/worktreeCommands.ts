import * as vscode from 'vscode';
import { leftOutText } from '../../../state/changeText';
import { isPlainlyReady, newestFirst } from '../../../state/threadList';
import { onThread, type Invocation, type ThreadCommand } from '../threads/invocation';
import { asText, commandAction, toast } from '../toasts';
import { mergeTitle } from './banner';
import { abortUpdate, resolve, updateWorktree } from './conflicts';
import { discard, discardMerged } from './discard';
import { applyWorktree, commitChanges, publishWorktree, undoApply } from './landing';
import { includeFiles, landAnyway, landWorktree } from './merge';
import { refreshWorktrees } from './refresh';
import { editSetupCommand, fixSetup, goOn } from './setup';
import { localCheckout, onWorktree, statusFor, type WorktreeInvocation } from './worktreeInvocation';

const { t } = vscode.l10n;

/** For a command that takes the selected worktree threads one after another. */
const onEachSelected =
  (run: (invocation: Invocation) => Promise<unknown>) =>
  async ({ selected, ...invocation }: Invocation): Promise<void> => {
    const threadIds = selected?.filter(id => invocation.folder.threads.list.get(id)?.worktree) ?? [invocation.threadId];
    for (const threadId of threadIds) await run({ ...invocation, threadId });
  };

async function review({ folder, panels, threadId, status }: WorktreeInvocation): Promise<void> {
  const target = { path: folder.root, threadId };
  const leftOut = leftOutText({ notWork: status.work?.notWork }, 'patch', t);
  if (leftOut && !panels.isInView(folder, threadId))
    toast('info', leftOut, commandAction(t('Include…'), 'dotcraft.includeFiles', target));
  await vscode.commands.executeCommand('dotcraft.reviewChanges', { ...target, againstBase: true });
}

async function toggleSquash({ folder, panels, status }: WorktreeInvocation): Promise<void> {
  await folder.client.request('worktree/setSquash', { squash: !status.work?.squashes });
  refreshWorktrees(panels);
}

/** The menu behind the branch's name. */
async function showActions(invocation: Invocation): Promise<void> {
  const { folder } = invocation;
  const status = await statusFor(invocation);
  if (!status) return;
  const { work, branchName, threadId } = status;
  const isInConflict = folder.threads.list.get(threadId ?? '')?.stage === 'conflict';
  const entries: [isOffered: unknown, icon: string, label: string, command: string, description?: string][] = [
    [work, 'diff-multiple', t('Review'), 'reviewWorktree', t('{0} against {1}', branchName, work?.base ?? '')],
    [isInConflict, 'wand', t('Ask the Agent to Resolve'), 'resolveConflicts'],
    [work?.canLand, 'git-merge', mergeTitle(work), 'landWorktree', t('Commits and checks the work first')],
    [
      work?.canLand,
      'fold',
      work?.squashes ? t('Keep Commits When Merging') : t('Squash When Merging'),
      'toggleSquash',
      t('For all threads of {0}', folder.name),
    ],
    [work?.notWork, 'add', t('Include Files That Are Left Out…'), 'includeFiles'],
    [folder.isBundled, 'arrow-down', t('Apply to {0}', folder.name), 'mergeWorktree', t('As uncommitted changes')],
    [work?.canUndoApply, 'discard', t('Take It Out of {0}', folder.name), 'undoApply'],
    [work, 'git-commit', t('Commit…'), 'commitChanges'],
    [work, 'cloud-upload', t('Publish'), 'publishWorktree', t('Pushes the branch')],
    [
      work,
      'sync',
      t('Update from {0}', work?.base ?? ''),
      'updateWorktree',
      work?.behindCount ? t('New commits: {0}', work.behindCount) : t('Fetches first'),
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
    if (!status) return;
    const cwd = localCheckout(invocation.folder, status);
    const env = status.port ? { PORT: String(status.port) } : undefined;
    vscode.window
      .createTerminal({ cwd, env, name: status.branchName, iconPath: new vscode.ThemeIcon('git-branch') })
      .show();
  },

  worktreeActions: showActions,
  reviewWorktree: onWorktree(review),
  mergeWorktree: onWorktree(applyWorktree),
  undoApply: onThread(undoApply),
  commitChanges: onThread(invocation => commitChanges(invocation)),
  landWorktree: onWorktree(landWorktree),
  mergeAll(invocation) {
    const ready = newestFirst(invocation.folder.threads.list).filter(isPlainlyReady);
    const selected = ready.map(({ id }) => id).reverse();
    if (selected.length === 0) return toast('info', t('No thread can land as it is. Open each to see its next step.'));
    return onWorktree(landWorktree)({ ...invocation, threadId: selected[0], selected });
  },
  landAnyway: onWorktree(landAnyway),
  includeFiles: onWorktree(includeFiles),
  toggleSquash: onWorktree(toggleSquash),
  publishWorktree: onWorktree(publishWorktree),
  updateWorktree: onWorktree(updateWorktree),
  resolveConflicts: onEachSelected(onWorktree(invocation => resolve(invocation, 'agent'))),
  openMergeEditor: onWorktree(invocation => resolve(invocation, 'hand')),
  abortUpdate: onWorktree(abortUpdate),
  discardWorktree: discard,
  discardMerged,
  setSetupCommand: editSetupCommand,
  retrySetup: onWorktree(invocation => goOn(invocation, 'worktree/runSetup')),
  skipSetup: onWorktree(invocation => goOn(invocation, 'worktree/skipSetup')),
  fixSetup: onWorktree(fixSetup),
} satisfies Record<string, ThreadCommand>;

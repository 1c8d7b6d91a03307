// The one next step of a worktree thread, when there is one.
import { l10n } from 'vscode';
import type { Setup, WorktreeStatus, WorktreeWork } from '../../../protocol/worktrees';
import { commandButton, type Banner } from '../../../state/chatMessages';
import { nameSome } from '../../../state/fileNotes';

const { t } = l10n;

function setupBanner({ status, command = '', outputTail }: Setup): Banner | undefined {
  if (status !== 'failed') return undefined;
  const actions = [
    commandButton(t('Retry'), 'retrySetup'),
    commandButton(t('Go On Without It'), 'skipSetup'),
    commandButton(t('Let the Agent Fix It'), 'fixSetup'),
  ];
  return { tone: 'error', text: t('The set-up failed: {0}', command), output: outputTail, actions };
}

function workBanner(
  { base, canLand, fileCount, operation, conflicts, landed, canUndoApply }: WorktreeWork,
  folderName: string,
): Banner | undefined {
  const land = canLand
    ? commandButton(t('Merge into {0}', base), 'landWorktree')
    : commandButton(t('Publish'), 'publishWorktree');
  const review = commandButton(t('Review'), 'reviewWorktree');
  const abort = commandButton(t('Abort'), 'abortUpdate');
  if (conflicts.length > 0) {
    const actions = [
      commandButton(t('Ask the Agent to Resolve'), 'resolveConflicts'),
      commandButton(t('Open Merge Editor'), 'openMergeEditor'),
      abort,
    ];
    return { tone: 'warning', text: t('Conflicts with {0}: {1}', base, nameSome(conflicts, t).join(', ')), actions };
  }
  if (operation === 'merge')
    return { tone: 'info', text: t('The conflicts are resolved.'), actions: [land, review, abort] };
  if (operation)
    return {
      tone: 'warning',
      text: t('A git {0} has stopped half-way in the worktree.', operation),
      actions: [commandButton(t('Open Terminal'), 'openWorktreeTerminal'), abort],
    };
  if (landed) {
    const text = {
      merged: t('Merged into {0}.', base),
      applied: t('Applied to {0}.', folderName),
      otherBranch: t('The work is safe on another branch.'),
    }[landed];
    const undo = landed === 'applied' && canUndoApply ? [commandButton(t('Take It Out'), 'undoApply')] : [];
    return {
      tone: 'info',
      text,
      isQuiet: true,
      actions: [commandButton(t('Discard Worktree'), 'discardWorktree'), ...undo],
    };
  }
  if (fileCount === 0) return undefined;
  const text = fileCount === 1 ? t('1 file differs from {0}.', base) : t('{0} files differ from {1}.', fileCount, base);
  return { tone: 'info', text, actions: [land, review] };
}

export function worktreeBanner(
  { exists, setup, work }: WorktreeStatus,
  folderName: string,
  isBusy: boolean,
): Banner | undefined {
  if (!exists)
    return {
      tone: 'warning',
      text: t("This thread's worktree has been removed."),
      actions: [commandButton(t('New Thread'), 'newThread')],
    };
  return (setup && setupBanner(setup)) ?? (work && !isBusy ? workBanner(work, folderName) : undefined);
}

// The one next step of a worktree thread, when there is one.
import { l10n } from 'vscode';
import type { StayedOut } from '../../../protocol/threads';
import type { Setup, WorktreeStatus, WorktreeWork } from '../../../protocol/worktrees';
import { commandButton, type Banner, type ChatCommand } from '../../../state/chatMessages';
import { nameSome, noteText } from '../../../state/fileNotes';
import { stayedOutNote } from '../../../state/landingText';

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

export const mergeTitle = ({ base = '', squashes }: Partial<WorktreeWork> = {}): string =>
  squashes ? t('Squash into {0}', base) : t('Merge into {0}', base);

/** For work that has stayed out, the likeliest first. */
export function waysOn({ reason }: StayedOut, folderName: string): [title: string, command: ChatCommand][] {
  const again = [t('Merge Again'), 'landWorktree'] as const;
  const anyway = [t('Merge Anyway'), 'landAnyway'] as const;
  const apply = [t('Apply to {0}', folderName), 'mergeWorktree'] as const;
  const ways = {
    conflict: [
      [t('Ask the Agent to Resolve'), 'resolveConflicts'],
      [t('Open Merge Editor'), 'openMergeEditor'],
    ],
    check: [[t('Ask the Agent to Fix It'), 'resolveConflicts'], anyway],
    baseFails: [again, anyway],
    dependencies: [[t('Set the Set-up Command…'), 'setSetupCommand'], again, anyway],
    uncommitted: [again, apply],
    hook: [
      [t('Edit Message…'), 'landWorktree'],
      [t('Skip Hooks'), 'landAnyway'],
    ],
    refused: [again, apply],
  } as const;
  return ways[reason].map(([title, command]) => [title, command]);
}

const stayedOutBanner = (stayedOut: StayedOut, folderName: string): Banner => ({
  tone: stayedOut.command ? 'error' : 'warning',
  text: noteText(stayedOutNote(stayedOut, t), t),
  actions: waysOn(stayedOut, folderName).map(way => commandButton(...way)),
});

/** What the folder has lent stays out as a matter of course, but a first lock file belongs in the commit. */
function withLeftOut(banner: Banner, { notWork = [] }: WorktreeWork): Banner {
  const files = notWork.flatMap(({ path, origin }) => (origin === 'setup' || origin === 'check' ? path : []));
  if (files.length === 0) return banner;
  const text = `${banner.text} ${noteText({ heading: t('Left out:'), files }, t)}`;
  return { ...banner, text, actions: [...banner.actions, commandButton(t('Include…'), 'includeFiles')] };
}

function workBanner(work: WorktreeWork, folderName: string, stayedOut?: StayedOut | null): Banner | undefined {
  const { base, mergingWith = base, canLand, fileCount, operation, conflicts, landed, canUndoApply } = work;
  const land = canLand
    ? commandButton(mergeTitle(work), 'landWorktree')
    : commandButton(t('Publish'), 'publishWorktree');
  const review = commandButton(t('Review'), 'reviewWorktree');
  const abort = commandButton(t('Abort'), 'abortUpdate');
  if (conflicts.length > 0) {
    const actions = [
      commandButton(t('Ask the Agent to Resolve'), 'resolveConflicts'),
      commandButton(t('Open Merge Editor'), 'openMergeEditor'),
      abort,
    ];
    return {
      tone: 'warning',
      text: t('Conflicts with {0}: {1}', mergingWith, nameSome(conflicts, t).join(', ')),
      actions,
    };
  }
  if (stayedOut && !landed) return stayedOutBanner(stayedOut, folderName);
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
    const actions = [commandButton(t('Discard Worktree'), 'discardWorktree'), ...undo];
    return withLeftOut({ tone: 'info', text, isQuiet: true, actions }, work);
  }
  if (fileCount === 0) return undefined;
  const text = fileCount === 1 ? t('1 file differs from {0}.', base) : t('{0} files differ from {1}.', fileCount, base);
  return withLeftOut({ tone: 'info', text, actions: [land, review] }, work);
}

export function worktreeBanner(
  { exists, setup, work }: WorktreeStatus,
  folderName: string,
  isBusy: boolean,
  stayedOut?: StayedOut | null,
): Banner | undefined {
  if (!exists)
    return {
      tone: 'warning',
      text: t("This thread's worktree has been removed."),
      actions: [commandButton(t('New Thread'), 'newThread')],
    };
  return (setup && setupBanner(setup)) ?? (work && !isBusy ? workBanner(work, folderName, stayedOut) : undefined);
}

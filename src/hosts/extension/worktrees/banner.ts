// The one next step of a worktree thread, when there is one.
import { l10n } from 'vscode';
import type { StayedOut, Thread } from '../../../protocol/threads';
import type { Setup, WorktreeStatus, WorktreeWork } from '../../../protocol/worktrees';
import { wasMadeThere } from '../../../state/changeText';
import { commandButton, type Banner, type ChatCommand } from '../../../state/chatMessages';
import { nameSome, noteText } from '../../../state/fileNotes';
import { runsLaterNotes, stayedOutNote } from '../../../state/landingText';
import { isUnfinished } from '../../../state/threadList';
import type { Folder } from '../folder';
import { overlapText } from '../threads/threadText';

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

/** What the folder has lent stays out as a matter of course, unless the check may have failed for want of it. */
function withLeftOut(banner: Banner, { notWork = [], withheld = [] }: WorktreeWork, hasFailed = false): Banner {
  const files = notWork.filter(file => hasFailed || wasMadeThere(file)).map(({ path }) => path);
  const notes = [
    { heading: t('Left out:'), files },
    { heading: t('Ignored by git:'), files: withheld },
  ].flatMap(note => (note.files.length > 0 ? noteText(note, t) : []));
  const include = files.length > 0 ? [commandButton(t('Include…'), 'includeFiles')] : [];
  return { ...banner, text: [banner.text, ...notes].join(' ').trim(), actions: [...banner.actions, ...include] };
}

function landedBanner(
  { base, landed = 'merged', canUndoApply }: WorktreeWork,
  folder: Folder,
  { stage }: Thread,
): Banner {
  const text = {
    merged: t('Merged into {0}.', base),
    applied: t('Applied to {0}.', folder.name),
    otherBranch: stage === 'published' ? t('Published.') : t('The work is safe on another branch.'),
  }[landed];
  const undo = landed === 'applied' && canUndoApply ? [commandButton(t('Take It Out'), 'undoApply')] : [];
  const update = stage === 'published' ? [commandButton(t('Update'), 'updateWorktree')] : [];
  const actions = [...update, commandButton(t('Discard Worktree'), 'discardWorktree'), ...undo];
  return { tone: 'info', text, isQuiet: true, actions };
}

function workBanner(work: WorktreeWork, folder: Folder, thread: Thread): Banner | undefined {
  const { base, mergingWith = base, canLand, fileCount, operation, conflicts, landed } = work;
  const { stayedOut, stage, check } = thread;
  const land = canLand
    ? commandButton(mergeTitle(work), 'landWorktree')
    : commandButton(t('Publish'), 'publishWorktree');
  const abort = commandButton(t('Abort'), 'abortUpdate');
  const resolve = waysOn({ reason: 'conflict', base }, folder.name).map(way => commandButton(...way));
  if (conflicts.length > 0) {
    const text = t('Conflicts with {0}: {1}', mergingWith, nameSome(conflicts, t).join(', '));
    return { tone: 'warning', text, actions: [...resolve, abort] };
  }
  if (stayedOut && (!operation || stayedOut.reason === 'hook'))
    return withLeftOut(stayedOutBanner(stayedOut, folder.name), work, stayedOut.reason === 'check');
  if (operation === 'merge') return { tone: 'info', text: t('The conflicts are resolved.'), actions: [land, abort] };
  if (operation)
    return {
      tone: 'warning',
      text: t('A git {0} has stopped half-way in the worktree.', operation),
      actions: [commandButton(t('Open Terminal'), 'openWorktreeTerminal'), abort],
    };
  if (stage === 'conflict')
    return { tone: 'warning', text: t('This work conflicts with {0}.', base), actions: resolve };
  if (landed) return withLeftOut(landedBanner(work, folder, thread), work);
  if (fileCount === 0) return undefined;
  const text = [overlapText(folder, thread) ?? [], runsLaterNotes(work, t).map(note => noteText(note, t))]
    .flat()
    .join(' ');
  // Work whose check has failed, or has not plainly passed, is not urged on anyone.
  const isQuiet = check?.status === 'failed' || !!check?.testsChanged || check?.flaky || isUnfinished(thread);
  return withLeftOut({ tone: text ? 'warning' : 'info', text, isQuiet, actions: [land] }, work);
}

export function nextStepOf(
  { exists, setup, work }: WorktreeStatus,
  folder: Folder,
  thread: Thread,
  isBusy: boolean,
): Banner | undefined {
  if (!exists)
    return {
      tone: 'warning',
      text: t("This thread's worktree has been removed."),
      actions: [commandButton(t('New Thread'), 'newThread')],
    };
  return (setup && setupBanner(setup)) ?? (work && !isBusy ? workBanner(work, folder, thread) : undefined);
}

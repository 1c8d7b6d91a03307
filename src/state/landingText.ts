// How an apply, an update, a merge, a push and a discard read, in the command and in the editor.
import type { StayedOut } from '../protocol/threads';
import type { ApplyOutcome, LandResult, WorktreeResults, WorktreeStatus } from '../protocol/worktrees';
import type { FileNote } from './fileNotes';
import { english } from './translate';

export function notAppliedNote({ left, leftReasons = [] }: ApplyOutcome, t = english): FileNote {
  const reasons = {
    outside: t('it lies outside this folder, and merging the branch brings it'),
    name: t('its name is not UTF-8, and merging the branch brings it'),
    repository: t('it is a submodule or another repository, so commit and push within it'),
    carried: t('deleting it would remove uncommitted changes of yours'),
  };
  return {
    heading: t('Left in the worktree:'),
    files: left.map((file, index) => `${file} (${reasons[leftReasons[index] ?? 'outside']})`),
  };
}

export const replacedNote = ({ replaced }: WorktreeResults['worktree/update'], t = english): FileNote => ({
  heading: t('These no longer hold your uncommitted changes in the worktree:'),
  files: replaced,
});

export const runsLaterNotes = ({ runsLater = [] }: { runsLater?: string[] } = {}, t = english): FileNote[] =>
  runsLater.length > 0 ? [{ heading: t('Makes code run later:'), files: runsLater }] : [];

export const updatedText = ({ base, sources }: WorktreeResults['worktree/update'], t = english): string =>
  sources.length > 0
    ? t('Merged {0} into the worktree.', sources.join(t(', ')))
    : t('The worktree has all of {0} already.', base);

export function mergedText({ base, commit, isSquashed }: LandResult, t = english): string {
  if (!commit) return t('There is nothing new to merge into {0}.', base);
  return isSquashed
    ? t('Squashed into {0} as {1}.', base, commit.slice(0, 8))
    : t('Merged into {0} as {1}.', base, commit.slice(0, 8));
}

/** Its heading is whole where it has no files. */
export function stayedOutNote(
  { reason, base, files = [], command = '', message = '' }: StayedOut,
  t = english,
): FileNote {
  const headings = {
    conflict: t('Not merged, because these files conflict with {0}:', base),
    uncommitted: t('Not merged, because {0} has uncommitted or unsaved changes in these files:', base),
    check: t('Not merged, because {0} fails the check with this work.', base),
    baseFails: t('Not merged, because {0} fails the check by itself.', base),
    dependencies: t('Not merged, because the check did not get its dependencies: {0}', command),
  };
  const [firstLine = ''] = message.split('\n');
  return {
    heading: reason === 'hook' || reason === 'refused' ? t('Not merged. {0}', firstLine) : headings[reason],
    files,
  };
}

export const pushedText = ({ branchName, remote }: WorktreeResults['worktree/publish'], t = english): string =>
  t('Pushed {0} to {1}.', branchName, remote);

/** What a discard would lose. */
export const lossNote = ({ worktree, unmergedFiles = [], aheadCount }: WorktreeStatus, t = english): FileNote => ({
  heading: t(
    'The worktree and the branch {0} would be removed for good, with work that is not merged.',
    worktree.branchName,
  ),
  files: [
    ...(aheadCount === 0 ? [] : [aheadCount === 1 ? t('1 commit') : t('{0} commits', aheadCount)]),
    ...unmergedFiles,
  ],
});

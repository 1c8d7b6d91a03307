// How the outcome of an undo, a staging or a commit reads, in the command and in the editor.
import type { MeanwhileReason, NotWork, Obstacle, WriteOutcome } from '../protocol/changes';
import { noteText, type FileNote } from './fileNotes';
import { english } from './translate';

/** Why a file is listed apart, to follow its name. */
export const meanwhileText = (reason: MeanwhileReason, t = english): string =>
  ({
    whileWaiting: t('changed while the turn waited for you'),
    savedInEditor: t('you saved it in the editor'),
    git: t('git brought it in'),
    otherThread: t('changed while another thread was working'),
    openElsewhere: t('another program has it open'),
    noToolRunning: t("changed while none of the agent's tools ran"),
    afterCrash: t('changed after the turn was cut off'),
    ignoredFile: t('a command wrote it, and git ignores it'),
    movedIn: t('moved here from a place that is not recorded'),
    duringCheck: t('changed while the check ran'),
  })[reason];

export const originText = (origin: NotWork['origin'], t = english): string =>
  ({
    carried: t('your uncommitted changes in it'),
    copied: t('copied from the folder'),
    setup: t('the set-up wrote it'),
    check: t('written while the check ran'),
  })[origin];

/** What is carried in or copied stays out as a matter of course. What was made in the worktree may be missed. */
export const wasMadeThere = ({ origin }: NotWork): boolean => origin === 'setup' || origin === 'check';

export function obstacleText({ path, reason }: Obstacle, t = english): string {
  const reasons = {
    clash: t('the same lines were changed since'),
    unsaved: t('has unsaved changes'),
    inTheWay: t('it is in use, or something that cannot be recorded is in its place'),
    lost: t('its stored content is damaged'),
  };
  return `${path}: ${reasons[reason]}`;
}

export type FileAction = 'restore' | 'stage' | 'commit' | 'merge' | 'publish' | 'patch';

/** A note for each kind of file that was passed over. */
export function leftOutNotes(
  { meanwhile = [], left = [], withheld = [], unchanged = [], notWork = [] }: Partial<WriteOutcome>,
  action: FileAction,
  t = english,
): FileNote[] {
  const fate = {
    restore: t('left alone'),
    stage: t('not staged'),
    commit: t('not committed'),
    merge: t('not merged'),
    publish: t('not pushed'),
    patch: t('not in the patch'),
  }[action];
  const usesIndex = action === 'stage' || action === 'commit';
  const notes = [
    {
      heading: t('Changed meanwhile, and so {0}:', fate),
      files: meanwhile.map(({ path, reason }) => `${path}: ${meanwhileText(reason, t)}`),
    },
    {
      // The turn may have deleted these, so an undo cannot be said to leave them alone.
      heading: usesIndex
        ? t('In another repository, and so {0}:', fate)
        : t('Not recorded, and so {0}:', action === 'restore' ? t('not restored') : fate),
      files: left,
    },
    { heading: t('Ignored by git or hidden from it, and so {0}:', fate), files: withheld },
    {
      heading: t("Not the thread's work, and so {0}:", fate),
      files: notWork.map(({ path, origin }) => `${path}: ${originText(origin, t)}`),
    },
    { heading: t('Already as they should be:'), files: unchanged },
  ];
  return notes.filter(({ files }) => files.length > 0);
}

/** The same in one line, which is empty if nothing was passed over. */
export const leftOutText = (outcome: Partial<WriteOutcome>, action: FileAction, t = english): string =>
  leftOutNotes(outcome, action, t)
    .map(note => noteText(note, t))
    .join(' ');

/** What git still holds after an undo. */
export function heldByGitText(
  { stagedFiles, commits, fixedCommits }: NonNullable<WriteOutcome['git']>,
  t = english,
): string {
  const sentences = [
    t('The files are back, but git still holds the work.'),
    stagedFiles > 0 && t('Staged files: {0}.', stagedFiles),
    commits > 0 && t('Commits that are not pushed: {0}.', commits),
    fixedCommits > 0 && t('Commits that stay, since they are pushed or have others on top: {0}.', fixedCommits),
  ];
  return sentences.filter(Boolean).join(' ');
}

export const takenOffBranchText = (formerHead: string, t = english): string =>
  t("The commits are off the branch. Git's reflog keeps them, as {0}.", formerHead.slice(0, 10));

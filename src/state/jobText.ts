// How a job reads, in the chat, the Threads view and the command.
import type { JobKind, JobUpdate } from '../protocol/jobs';
import { english } from './translate';

/** A kind of a later release reads as any work does. */
export function jobTitle(kind: string, t = english): string {
  const titles: Record<JobKind, string> = {
    create: t('Making the worktree'),
    setup: t('Setting up'),
    check: t('Checking'),
    restore: t('Restoring files'),
    stage: t('Staging'),
    commit: t('Committing'),
    apply: t('Applying'),
    update: t('Updating'),
    merge: t('Merging'),
    publish: t('Publishing'),
    discard: t('Discarding'),
  };
  return titles[kind as JobKind] ?? t('Working');
}

/** What it does just now. */
export function jobText(kind: JobKind, update: JobUpdate | undefined, t = english): string {
  const percent = update?.progress === undefined ? undefined : `${Math.round(update.progress * 100)}%`;
  const step = update?.isWaiting ? t('waiting for other work') : (update?.command ?? percent);
  return step ? t('{0}: {1}', jobTitle(kind, t), step) : jobTitle(kind, t);
}

/** How things stand after a job was stopped in time. */
export function stoppedText(kind: JobKind, t = english): string {
  const noFile = t('It was stopped, and no file was changed.');
  return {
    create: t('It was stopped, and no worktree was made.'),
    setup: t('The set-up was stopped.'),
    check: t('The check was stopped, and has no result.'),
    restore: noFile,
    stage: t('It was stopped, and nothing was staged.'),
    commit: t('It was stopped, and nothing was committed.'),
    apply: noFile,
    update: t("The update was stopped. The thread's work may have been committed on its branch."),
    merge: t("It was stopped, and nothing was merged. The thread's work may have been committed on its branch."),
    publish: t('It was stopped before the remote had confirmed a push.'),
    discard: t('It was stopped, and the worktree is kept.'),
  }[kind];
}

export const tooLateText = (t = english): string => t('It was too late to stop, so it was done.');

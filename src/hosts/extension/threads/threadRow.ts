// How one thread reads in a tree.
import { l10n } from 'vscode';
import type { CheckResult, Thread } from '../../../protocol/threads';
import { checkWords } from '../../../state/checkText';
import { noteText } from '../../../state/fileNotes';
import { jobTitle } from '../../../state/jobText';
import { stayedOutNote } from '../../../state/landingText';
import { attentionOf, isBusy, isUnread, phaseOf } from '../../../state/threadList';
import { shorten } from '../../../state/toastRules';
import type { TreeNode } from '../tree';
import { attentionWord, lastActive, threadName } from './threadText';

const { t } = l10n;
/** What a side bar of the usual width has room for, beside the icon. The tooltip has the whole name. */
const ROW_LENGTH = 29;
const MIN_NAME_LENGTH = 16;

function lookOf(thread: Thread): Pick<TreeNode, 'icon' | 'color'> {
  const { check, worktree, status } = thread;
  const hasPassed = check?.verdict === 'passed';
  const attention = attentionOf(thread);
  const isInDoubt = check?.verdict === 'doubtful' || thread.stayedOut;
  if (isInDoubt && (attention === 'review' || attention === 'none'))
    return {
      icon: 'warning',
      color: attention === 'review' || thread.stayedOut ? 'list.warningForeground' : undefined,
    };
  switch (attention) {
    case 'waiting':
      return { icon: phaseOf(thread) === 'planReady' ? 'checklist' : 'bell-dot', color: 'list.warningForeground' };
    case 'working':
      return { icon: 'loading~spin' };
    case 'failed':
      return { icon: 'error', color: 'list.errorForeground' };
    case 'review':
      return hasPassed
        ? { icon: 'pass-filled', color: 'testing.iconPassed' }
        : { icon: 'circle-filled', color: 'textLink.foreground' };
    case 'none':
      return { icon: hasPassed ? 'pass' : worktree && status !== 'archived' ? 'git-branch' : 'comment' };
  }
}

function resultWord({ status, testsChanged, flaky }: CheckResult): string {
  if (status === 'passed' && testsChanged) return t('tests changed');
  if (flaky) return t('flaky');
  return status === 'passed' ? t('passed') : t('failed');
}

/** Such as `+32 −4 passed`. Every old result is stale sooner or later, which is no news of a thread that is done. */
function outcomeOf(thread: Thread): string {
  const { totals, check, runtime, stayedOut } = thread;
  const attention = attentionOf(thread);
  if (runtime?.job) return jobTitle(runtime.job.kind, t);
  if (attention === 'waiting' || attention === 'working') return '';
  if (stayedOut) return stayedOut.reason === 'conflict' ? t('conflict') : t('not merged');
  const result = check?.isStale ? attention !== 'none' && t('stale') : check && resultWord(check);
  const isCutOff = attention === 'failed' && runtime?.lastTurnStatus === 'cancelled' && isUnread(thread);
  const { additions, deletions } = totals ?? {};
  return [additions && `+${additions}`, deletions && `−${deletions}`, isCutOff ? t('Interrupted') : result]
    .filter(Boolean)
    .join(' ');
}

/** `more` follows the outcome, as far as there is room. */
export function rowOf(thread: Thread, more: (string | false | null | undefined)[]): Omit<TreeNode, 'id'> {
  const [name, outcome, state] = [threadName(thread), outcomeOf(thread), attentionWord(thread)];
  const details = [outcome, !isBusy(thread) && lastActive(thread), ...more].filter(Boolean).join(' · ');
  // An outcome that needs the user must not be cut short by what follows it.
  const description = ((attentionOf(thread) !== 'none' || thread.stayedOut) && outcome) || details;
  const check = thread.check && `${checkWords(thread.check, t)} (${thread.check.command})`;
  return {
    ...lookOf(thread),
    threadId: thread.id,
    label: shorten(name, Math.max(MIN_NAME_LENGTH, ROW_LENGTH - outcome.length)),
    description,
    tooltip: [name, state, thread.stayedOut && noteText(stayedOutNote(thread.stayedOut, t), t), check, details]
      .filter(Boolean)
      .join('\n'),
    spoken: [state, name, details].filter(Boolean).join(' · '),
  };
}

// How one thread reads in a tree. The icon says its state, and the name gets all the room that a word of news leaves.
import { env, l10n } from 'vscode';
import type { Thread } from '../../../protocol/threads';
import { checkWords } from '../../../state/checkText';
import { noteText } from '../../../state/fileNotes';
import { jobTitle } from '../../../state/jobText';
import { stayedOutNote } from '../../../state/landingText';
import { timeText } from '../../../state/laterTime';
import { groupOf, isSettled, isUnfinished, isUnread, phaseOf, verdictOf } from '../../../state/threadList';
import { shorten } from '../../../state/toastRules';
import type { TreeNode } from '../tree';
import { attentionWord, lastActive, threadName } from './threadText';

const { t } = l10n;
/** What a side bar of the usual width has room for, beside the icon. The tooltip has the whole name. */
const ROW_LENGTH = 32;
const MIN_NAME_LENGTH = 14;
const WARNING = 'list.warningForeground';

const widthOf = (text: string): number => text.replace(/\p{Script=Han}/gu, '  ').length;

interface Look extends Pick<TreeNode, 'icon' | 'color'> {
  /** What the icon and the group do not say. */
  news?: string;
}

function failureLook(thread: Thread): Look {
  const { runtime, stayedOut, check } = thread;
  const isCutOff = runtime?.lastTurnStatus === 'cancelled' && isUnread(thread);
  const hasFailed = stayedOut?.command ?? check?.status === 'failed';
  const ofCheck = hasFailed && (check?.flaky ? t('flaky') : t('check failed'));
  return { icon: 'error', color: 'list.errorForeground', news: isCutOff ? t('Interrupted') : ofCheck || undefined };
}

/** For work that is to be reviewed or landed, what stands in its way. */
function doubtLook(thread: Thread): Look | undefined {
  const { stage, stayedOut, overlaps, check } = thread;
  if (stage === 'unmerged' && isUnfinished(thread))
    return { icon: 'debug-pause', color: WARNING, news: t('Interrupted') };
  if (stage === 'conflict') return { icon: 'git-pull-request-closed', color: WARNING, news: t('conflicts') };
  if (stayedOut) return { icon: 'warning', color: WARNING, news: t('not merged') };
  if (check?.testsChanged ?? check?.verdict === 'doubtful')
    return { icon: 'beaker', color: WARNING, news: check?.testsChanged ? t('tests changed') : t('flaky') };
  return overlaps?.length ? { icon: 'git-compare', color: WARNING, news: t('overlaps') } : undefined;
}

function lookOf(thread: Thread): Look {
  const { check, stage, runtime, sendAt } = thread;
  const hasPassed = verdictOf(thread) === 'passed' && !check?.isStale;
  const doubt = isSettled(thread) ? undefined : doubtLook(thread);
  const plain = hasPassed
    ? { icon: 'pass-filled', color: 'testing.iconPassed' }
    : { news: check ? t('stale') : undefined };
  switch (groupOf(thread)) {
    case 'waiting':
      return { icon: phaseOf(thread) === 'planReady' ? 'checklist' : 'bell-dot', color: WARNING };
    case 'working':
      return { icon: 'loading~spin', news: runtime?.job ? jobTitle(runtime.job.kind, t) : undefined };
    case 'failed':
      return failureLook(thread);
    case 'review':
      return doubt ?? { icon: 'circle-filled', color: 'textLink.foreground', ...plain };
    case 'land':
      return (
        doubt ??
        (stage === 'published' ? { icon: 'git-pull-request', news: t('published') } : { icon: 'git-branch', ...plain })
      );
    case 'scheduled':
      return { icon: 'clock', news: timeText(sendAt ?? '', env.language) };
    case 'none':
      if (thread.status === 'archived') return { icon: 'archive' };
      if (stage === 'merged') return { icon: 'git-merge', news: t('landed') };
      return stage === 'discarded'
        ? { icon: 'trash', news: t('discarded') }
        : { icon: 'comment', ...doubt, color: undefined };
  }
}

/** `more` goes into the tooltip. */
export function rowOf(thread: Thread, more: (string | false | null | undefined)[]): Omit<TreeNode, 'id'> {
  const { totals, check, stayedOut } = thread;
  const [name, state, { news, ...look }] = [threadName(thread), attentionWord(thread), lookOf(thread)];
  const size = !!totals?.fileCount && `+${totals.additions} −${totals.deletions}`;
  const details = [size, lastActive(thread), ...more].filter(Boolean).join(' · ');
  const result = check && !isSettled(thread) && `${checkWords(check, t)} (${check.command})`;
  const isNews = news && groupOf(thread) !== 'none';
  return {
    ...look,
    threadId: thread.id,
    label: isNews ? shorten(name, Math.max(MIN_NAME_LENGTH, ROW_LENGTH - widthOf(news))) : name,
    description: news,
    tooltip: [name, state, stayedOut && noteText(stayedOutNote(stayedOut, t), t), result, details]
      .filter(Boolean)
      .join('\n'),
    spoken: [state, name, news, result, details].filter(Boolean).join(' · '),
  };
}

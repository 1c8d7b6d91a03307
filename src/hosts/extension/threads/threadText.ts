import * as vscode from 'vscode';
import type { Importable } from '../../../client/threads/agentConversations';
import type { Provider, Thread } from '../../../protocol/threads';
import { nameSome } from '../../../state/fileNotes';
import { attentionOf, phaseOf } from '../../../state/threadList';
import { shorten } from '../../../state/toastRules';
import type { Folder } from '../folder';

const { t } = vscode.l10n;
const OTHER_NAME_LENGTH = 40;

export const threadName = (thread: Thread | undefined): string => thread?.displayName?.trim() || t('Untitled thread');

export function overlapText({ threads }: Folder, { overlaps = [] }: Thread): string | undefined {
  const names = overlaps.map(id => t('"{0}"', shorten(threadName(threads.list.get(id)), OTHER_NAME_LENGTH)));
  return names.length > 0
    ? t('Overlaps with {0}, so the later one to land will conflict.', nameSome(names, t, 2).join(t(', ')))
    : undefined;
}

export function attentionWord(thread: Thread): string | undefined {
  if (phaseOf(thread) === 'planReady') return t('Plan ready');
  const words = {
    waiting: t('Waiting'),
    working: t('Working'),
    failed: t('Failed'),
    review: t('Ready'),
    none: undefined,
  };
  return words[attentionOf(thread)];
}

/** Slow to make, so made on first use and kept. */
const formats: { time?: Intl.DateTimeFormat; date?: Intl.DateTimeFormat } = {};

/** A clock time or a date, neither of which goes stale while it is on show. */
export function lastActive({ lastActiveAt }: Pick<Thread, 'lastActiveAt'>): string {
  const date = new Date(lastActiveAt ?? NaN);
  if (Number.isNaN(date.getTime())) return '';
  const isToday = date.toDateString() === new Date().toDateString();
  return (
    isToday
      ? (formats.time ??= new Intl.DateTimeFormat(vscode.env.language, { timeStyle: 'short' }))
      : (formats.date ??= new Intl.DateTimeFormat(vscode.env.language, { dateStyle: 'medium' }))
  ).format(date);
}

export const agentName = ({ id, displayName = id }: Provider): string => displayName;

export const conversationName = ({ title }: Importable): string => title ?? t('Untitled conversation');

export const conversationDetail = ({ agent, updatedAt }: Importable): string =>
  [agentName(agent), lastActive({ lastActiveAt: updatedAt })].filter(Boolean).join(' · ');

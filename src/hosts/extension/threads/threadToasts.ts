import { l10n } from 'vscode';
import { requestKey, type PendingRequest } from '../../../protocol/threadFacts';
import type { ApprovalDecision, Turn } from '../../../protocol/threads';
import type { App } from '../app';
import type { Chat } from '../chat/chat';
import type { Folder } from '../folder';
import { setting } from '../settings';
import { asText, claimToast, openThreadAction, toast, winsToast, type Action } from '../toasts';
import { threadName } from './threadText';

const { t } = l10n;
/** A toast shows one line, and nobody should allow what they cannot read in full. */
const MAX_ALLOWABLE_LENGTH = 160;
const REMEMBERED_PROMPTS = 500;

function promptToast(folder: Folder, prompt: PendingRequest): void {
  const name = threadName(folder.threads.list.get(prompt.threadId));
  const open = openThreadAction(folder.root, prompt.threadId);
  if (prompt.kind === 'question') return toast('warning', t('"{0}" has a question for you.', name), open);
  const decide = (title: string, decision: ApprovalDecision): Action => ({
    title,
    run: () => {
      const { conversations } = folder.threads;
      if (conversations?.requests.answer(requestKey(prompt), { decision })) return;
      toast(
        'info',
        conversations
          ? t('That request is no longer waiting, so nothing was changed.')
          : t('The runtime did not answer. Try again once it is connected.'),
      );
    },
  });
  const subject = prompt.approvalType === 'shell' ? prompt.operation : `${prompt.operation} ${prompt.target}`;
  const isShownWhole =
    subject.length <= MAX_ALLOWABLE_LENGTH &&
    !/\p{C}/u.test(subject) &&
    asText(subject).replaceAll('\u200b', '') === subject;
  toast(
    'warning',
    t('"{0}" asks for approval: {1}', name, subject),
    open,
    ...(isShownWhole ? [decide(t('Allow'), 'accept')] : []),
    decide(t('Deny'), 'decline'),
  );
}

export function registerThreadToasts({ folders, home }: App, chat: Chat): void {
  // A prompt is asked again after each reconnect.
  let seen: string[] = [];
  folders.on('threads', folder => {
    for (const prompt of folder.threads.requests) {
      const key = folder.root + requestKey(prompt);
      if (seen.includes(key)) continue;
      seen = [key, ...seen].slice(0, REMEMBERED_PROMPTS);
      if (setting('notifications') !== 'off' && !chat.isInView(folder, prompt.threadId)) promptToast(folder, prompt);
    }
  });

  const turnToast = async (folder: Folder, threadId: string, turn: Turn): Promise<void> => {
    if (turn.status !== 'completed' && turn.status !== 'failed') return;
    const key = JSON.stringify([folder.root, threadId, turn.id, turn.startedAt]);
    if (chat.isInView(folder, threadId)) return void claimToast(home, key);
    if (!(await winsToast(home, key, true))) return;
    const name = threadName(folder.threads.list.get(threadId));
    if (turn.status === 'completed')
      toast('success', t('"{0}" has finished.', name), openThreadAction(folder.root, threadId));
    else toast('error', t('"{0}" failed: {1}', name, turn.error ?? ''), openThreadAction(folder.root, threadId));
  };
  folders.on('turnEnded', (...args) => void turnToast(...args));
}

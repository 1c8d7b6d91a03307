import { LRUCache } from 'lru-cache';
import { l10n } from 'vscode';
import { requestKey, type PendingRequest } from '../../../protocol/threadFacts';
import type { ApprovalDecision, Turn } from '../../../protocol/threads';
import { checkWords } from '../../../state/checkText';
import { parentIdOf } from '../../../state/threadList';
import type { App } from '../app';
import type { Panels } from '../chat/panels/panels';
import type { Folder } from '../folder';
import { setting } from '../settings';
import { claimToast, openThreadAction, toast, winsToast, type Action } from '../toasts';
import { approvalFacts } from './approvalFacts';
import { threadName } from './threadText';

const { t } = l10n;
const REMEMBERED_REQUESTS = 500;

function requestToast(folder: Folder, request: PendingRequest): void {
  const name = threadName(folder.threads.list.get(request.threadId));
  const open = openThreadAction(folder.root, request.threadId);
  if (request.kind === 'question') return toast('warning', t('"{0}" has a question for you.', name), open);
  const decide = (title: string, decision: ApprovalDecision): Action => ({
    title,
    run: () => {
      const { conversations } = folder.threads;
      if (conversations?.requests.answer(requestKey(request), { decision })) return;
      toast(
        'info',
        conversations
          ? t('That request is no longer waiting, so nothing was changed.')
          : t('The runtime did not answer. Try again once it is connected.'),
      );
    },
  });
  const checkout = folder.threads.list.get(request.threadId)?.effectiveWorkspacePath ?? folder.root;
  const { subject, folder: place, isWhole } = approvalFacts(request, checkout);
  const asker = request.subAgent ? `${name} › ${request.subAgent.name ?? t('Sub-agent')}` : name;
  toast(
    'warning',
    place
      ? t('"{0}" asks to run in {2}: {1}', asker, subject, place)
      : t('"{0}" asks for approval: {1}', asker, subject),
    open,
    ...(isWhole ? [decide(t('Allow'), 'accept')] : []),
    decide(t('Deny'), 'decline'),
  );
}

export function registerThreadToasts({ folders, home }: App, panels: Panels): void {
  // A request is asked again after each reconnect.
  const seen = new LRUCache<string, true>({ max: REMEMBERED_REQUESTS });
  folders.on('threads', folder => {
    // A thread gets one toast at a time, however many requests it has.
    const firstOfEach = new Map(folder.threads.requests.toReversed().map(request => [request.threadId, request]));
    for (const request of firstOfEach.values()) {
      const key = folder.root + requestKey(request);
      if (seen.has(key)) continue;
      seen.set(key, true);
      if (setting('notifications') !== 'off' && !panels.showsNewsOf(folder)) requestToast(folder, request);
    }
  });

  const turnToast = async (folder: Folder, threadId: string, turn: Turn): Promise<void> => {
    const thread = folder.threads.list.get(threadId);
    // A sub-agent reports to its parent.
    if ((turn.status !== 'completed' && turn.status !== 'failed') || (thread && parentIdOf(thread))) return;
    const key = JSON.stringify([folder.root, threadId, turn.id, turn.startedAt]);
    // Without unread state, the chat has no line for a thread that has ended.
    if (thread?.readState ? panels.showsNewsOf(folder) : panels.isInView(folder, threadId))
      return void claimToast(home, key);
    if (!(await winsToast(home, key, true))) return;
    const name = threadName(thread);
    const open = openThreadAction(folder.root, threadId);
    if (turn.status === 'failed') toast('error', t('"{0}" failed: {1}', name, turn.error ?? ''), open);
    else if (!turn.check) toast('success', t('"{0}" has finished.', name), open);
    else {
      const text = t('"{0}" has finished: {1}.', name, checkWords(turn.check, t));
      const { status, verdict } = turn.check;
      if (verdict === 'doubtful' || verdict === 'stale') toast('warning', text, open);
      else toast(status === 'passed' ? 'success' : 'error', text, open);
    }
  };
  folders.on('turnEnded', (...args) => void turnToast(...args));
}

// What a chat shows of its thread's review, and what its Deny does with comments.
import { l10n } from 'vscode';
import type { Reply } from '../../../client/threads/pendingRequests';
import { commandButton, type Banner } from '../../../state/chatMessages';
import type { ThreadAddress } from '../changes/reviewNotes';
import type { Chat, ChatServices } from '../chat/chat';
import { targetFolder } from '../commands';
import { threadName } from '../threads/threadText';
import { sendLabel } from './places';
import { sendComments } from './sendComments';

const { t } = l10n;

export function reviewBanners({ services: { app }, folder, thread, transcript }: Chat): Banner[] {
  if (!folder || !thread) return [];
  const address = { path: folder.root, threadId: thread.id };
  const banners: Banner[] = [];
  const label = sendLabel(app, address);
  if (label) {
    const actions = [commandButton(label, 'sendComments'), commandButton(t('Discard'), 'discardComments')];
    banners.push({ tone: 'info', text: t('Your review comments have not been sent yet.'), actions });
  }
  const { reviewOf } = app.notes.of(address);
  const author = reviewOf && folder.threads.list.get(reviewOf.threadId);
  const turnId = transcript?.lastTurnId ?? '';
  if (author && transcript?.turns[turnId]?.status === 'completed' && turnId !== reviewOf.sentTurnId) {
    const actions = [commandButton(t('Send the Findings There'), 'sendFindings')];
    banners.push({ tone: 'info', text: t('This is a review of "{0}".', threadName(author)), actions });
  }
  return banners;
}

/** Denying an edit that has comments on it sends them. */
export async function answerRequest(
  services: ChatServices,
  address: ThreadAddress,
  { key, reply }: { key: string; reply: Reply },
): Promise<unknown> {
  const { app } = services;
  const hasComments = app.notes.of(address).comments.some(({ requestKey }) => requestKey === key);
  if (hasComments && 'decision' in reply && reply.decision === 'decline') return sendComments(services, address);
  return targetFolder(app, address).withThread(address.threadId, thread => thread.answer(key, reply));
}

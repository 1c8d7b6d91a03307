import { l10n } from 'vscode';
import { OutcomeUnknownError } from '../../../protocol/rpcErrors';
import type { Chat } from './chat';

const { t } = l10n;

/** Has DotCraft summarise the thread's earlier messages. The thread itself shows the progress and a success. */
export async function compact(chat: Chat): Promise<void> {
  const { thread } = chat;
  chat.setNote(undefined);
  try {
    const { outcome, message } = (await thread?.compact()) ?? {};
    if (chat.thread !== thread) return;
    if (outcome === 'skipped') chat.setNote({ tone: 'info', text: message || t('There is nothing to summarise yet.') });
    if (outcome === 'failed')
      chat.setNote({ tone: 'error', text: message || t('The messages could not be summarised.') });
  } catch (error) {
    // Without a reply it may well be going on.
    if (!(error instanceof OutcomeUnknownError) && chat.thread === thread) chat.fail(error);
  }
}

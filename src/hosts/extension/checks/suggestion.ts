// The chat's offer of the check that the project suggests.
import { commands, l10n } from 'vscode';
import { commandButton, type Banner } from '../../../state/chatMessages';
import type { Chat } from '../chat/chat';

const { t } = l10n;

/** It is made before a first message, so that a task which is left alone is checked too, and stays until it is answered. */
export function suggestionBanner({ catalog, transcript }: Chat): Banner | undefined {
  const { command = '', script, isNew } = catalog?.check?.suggestion ?? {};
  if (!isNew) return undefined;
  const offer = t('Run {0} after each turn that changes files? A failure goes back to the agent.', command);
  const isUnchecked = !!transcript?.thread.totals?.fileCount && !catalog?.check?.command;
  const answer = (title: string, isAccepted: boolean): Banner['actions'][number] => ({
    title,
    message: { type: 'answerCheck', command, isAccepted },
  });
  return {
    tone: 'info',
    text: isUnchecked ? `${t('These changes are not checked.')} ${offer}` : offer,
    output: script,
    isQuiet: true,
    actions: [answer(t('Use as Check'), true), commandButton(t('Change…'), 'setCheck'), answer(t('No'), false)],
  };
}

/** `command` is the text that the user has seen. */
export async function answerSuggestion(chat: Chat, command: string, isAccepted: boolean): Promise<void> {
  const { client, catalog } = chat.ownFolder.conversations;
  await client.request('check/update', { command: isAccepted ? command : catalog.check?.command, answered: command });
  // A turn that is running is checked at its end.
  if (isAccepted && chat.transcript?.thread.totals?.fileCount && !chat.thread?.runningTurnId)
    await commands.executeCommand('dotcraft.runCheck', { path: chat.ownFolder.root, threadId: chat.threadId });
}

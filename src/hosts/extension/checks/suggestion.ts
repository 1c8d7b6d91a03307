// The chat's offer of the check that the project suggests.
import { commands, l10n } from 'vscode';
import { commandButton, type Banner } from '../../../state/chatMessages';
import type { Chat } from '../chat/chat';

const { t } = l10n;

/** It is made before a first message, so that a task which is left alone is checked too, and once there are changes. */
export function suggestionBanner({ catalog, thread, transcript }: Chat): Banner | undefined {
  const { command = '', script, isNew } = catalog?.check?.suggestion ?? {};
  if (!isNew || (thread && (thread.runningTurnId ?? !transcript?.thread.totals?.fileCount))) return undefined;
  const answer = (title: string, isAccepted: boolean): Banner['actions'][number] => ({
    title,
    message: { type: 'answerCheck', command, isAccepted },
  });
  return {
    tone: 'info',
    text: t('Run {0} after each turn that changes files? A failure goes back to the agent.', command),
    output: script,
    isQuiet: true,
    actions: [answer(t('Use as Check'), true), commandButton(t('Change…'), 'setCheck'), answer(t('No'), false)],
  };
}

/** `command` is the text that the user has seen. */
export async function answerSuggestion(chat: Chat, command: string, isAccepted: boolean): Promise<void> {
  const { client, catalog } = chat.ownFolder.conversations;
  await client.request('check/update', { command: isAccepted ? command : catalog.check?.command, answered: command });
  if (isAccepted && chat.threadId)
    await commands.executeCommand('dotcraft.runCheck', { path: chat.ownFolder.root, threadId: chat.threadId });
}

import * as vscode from 'vscode';
import type { InputPart } from '../../../protocol/threads';
import { outline } from '../../../state/outline';
import { undoTurns } from '../changes/undo';
import { ask } from '../toasts';
import type { Chat } from './chat';
import type { Panels } from './panels/panels';

const { t } = vscode.l10n;

/** Goes on in a copy of the thread that ends with this turn. */
export async function forkFrom(chat: Chat, turnId: string): Promise<void> {
  const { ownFolder: folder, threadId = '' } = chat;
  const fork = await folder.conversations.fork(threadId, { turnId, position: 'after' });
  chat.open(folder, fork.id);
}

function changedFilesSince({ transcript, thread }: Chat, turnId: string): boolean {
  const turnIds = [...outline(transcript?.chunks ?? [], transcript?.lastTurnId).keys()];
  const since = new Set(turnIds.slice(turnIds.indexOf(turnId)));
  return (
    thread?.changes?.value?.turns.some(
      turn => turn.state === 'applied' && turn.fileCount > 0 && since.has(turn.turnId),
    ) ?? false
  );
}

/** Goes on in a copy of the thread that ends before this turn, with the turn's message back in the box. */
export async function editAndResend(panels: Panels, chat: Chat, turnId: string, input: InputPart[]): Promise<void> {
  const { ownFolder: folder, threadId = '' } = chat;
  if (changedFilesSince(chat, turnId)) {
    const [undo, keep] = [t('Undo the Files'), t('Keep the Files')];
    const detail = t('The agent has changed files since this message. The new thread will know nothing of that.');
    const choice = await ask(t('Undo the files too?'), detail, undo, keep);
    if (!choice) return;
    if (choice === undo && !(await undoTurns({ folder, panels, threadId }, { turnId, andLater: true }))) return;
  }
  const fork = await folder.conversations.fork(threadId, { turnId, position: 'before' });
  chat.open(folder, fork.id);
  chat.draft.putBack(input);
}

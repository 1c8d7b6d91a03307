import * as vscode from 'vscode';
import type { OpenThread } from '../../../client/threads/openThread';
import { laterTime } from '../../../state/laterTime';

const { t } = vscode.l10n;

async function askWhen(): Promise<string | undefined> {
  const hint = t('Give a time such as 14:30, or a wait such as 2h or 45m.');
  const typed = await vscode.window.showInputBox({
    title: t('Continue Later'),
    prompt: hint,
    validateInput: text => (laterTime(text) ? undefined : hint),
  });
  return laterTime(typed ?? '')?.toISOString();
}

/** Schedules the message that takes the work up again. The runtime sends it, so the editor may close meanwhile. */
export async function continueLater(thread: OpenThread, at?: string): Promise<void> {
  const sendAt = at ?? (await askWhen());
  if (sendAt)
    await thread.send({ ...thread.compose([{ type: 'text', text: t('Continue where you stopped.') }]), sendAt });
}

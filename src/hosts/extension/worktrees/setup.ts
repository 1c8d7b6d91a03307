// The folder's set-up command, and the ways on after it has failed.
import * as vscode from 'vscode';
import type { OpenThread } from '../../../client/threads/openThread';
import { findRow } from '../../../state/rows';
import { typedTextOf } from '../../../state/userMessages';
import { fixSetupPrompt } from '../../../state/worktreeTexts';
import { asText } from '../toasts';
import type { Invocation } from '../threads/invocation';
import type { WorktreeInvocation } from './worktreeInvocation';

const { t } = vscode.l10n;

export async function editSetupCommand({ folder }: Invocation): Promise<void> {
  const client = folder.bundledClient(t('This runtime keeps its own settings. Change them in DotCraft.'));
  const { command } = await client.request('worktree/setup/read', {});
  // The box has one line, and would join those of a script.
  const value = command?.includes('\n') ? undefined : command;
  const typed = await vscode.window.showInputBox({
    title: asText(t('Set-up Command of {0}', folder.name)),
    prompt: t('It runs in each new worktree before the agent begins. Leave it empty to run none.'),
    placeHolder: command ?? 'npm ci',
    value,
  });
  if (typed !== undefined) await client.request('worktree/setup/update', { command: typed });
}

/** The thread, and whether its last turn ended because the set-up had failed. */
async function waitingThread({
  panels,
  folder,
  threadId,
  status,
}: WorktreeInvocation): Promise<{ thread?: OpenThread; isWaiting: boolean }> {
  const { thread } = await panels.reveal(folder, threadId);
  await thread?.loaded;
  const { turns = {}, lastTurnId = '' } = thread?.transcript ?? {};
  return {
    thread,
    isWaiting: status.setup?.status === 'failed' && /^(failed|cancelled)$/.test(turns[lastTurnId]?.status ?? ''),
  };
}

export async function goOn(
  invocation: WorktreeInvocation,
  method: 'worktree/runSetup' | 'worktree/skipSetup',
): Promise<void> {
  const { thread, isWaiting } = await waitingThread(invocation);
  await invocation.folder.client.request(method, { threadId: invocation.threadId });
  if (isWaiting) await thread?.retry();
}

export async function fixSetup(invocation: WorktreeInvocation): Promise<void> {
  const { folder, threadId, status } = invocation;
  const { thread } = await waitingThread(invocation);
  if (!thread || !status.setup) return;
  const message = findRow(thread.transcript?.chunks ?? [], ({ items }) => !!items.userMessage)?.items.userMessage;
  await folder.client.request('worktree/skipSetup', { threadId });
  await thread.send(
    thread.compose([{ type: 'text', text: fixSetupPrompt(status.setup, message ? typedTextOf(message) : '') }]),
  );
}

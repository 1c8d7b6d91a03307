// Asks for a commit's message, and keeps it through a hook's refusal.
import * as vscode from 'vscode';
import { RpcError } from '../../../protocol/rpcErrors';
import { unsavedFiles } from '../changes/obstacles';
import type { ThreadInvocation } from '../threads/invocation';
import { asText, toast } from '../toasts';
import { saveWorktreeFiles, type WorktreeInvocation } from './worktreeInvocation';

const { t } = vscode.l10n;

export interface CommitChoices {
  message?: string;
  noVerify?: boolean;
}

/** By thread, what the user chose for a landing that has not come about yet. */
export const pendingChoices = new Map<string, CommitChoices>();

/** Undefined when the user cancels. */
export async function askMessage(
  { folder, threadId }: ThreadInvocation,
  title: string,
): Promise<CommitChoices | undefined> {
  const typed = await vscode.window.showInputBox({
    title: asText(title),
    prompt: t("The message for the commit of this thread's changes."),
    value:
      pendingChoices.get(threadId)?.message ??
      (await folder.client.request('thread/commit/draft', { threadId })).message,
    ignoreFocusOut: true,
    validateInput: text => (text.trim() ? undefined : t('A commit needs a message.')),
  });
  return typed === undefined ? undefined : { message: typed.trim() };
}

/** Saves, and asks for a message if the work may need a commit, or if `mustAsk`. */
export async function prepareCommit(
  invocation: WorktreeInvocation,
  title: string,
  mustAsk = false,
): Promise<CommitChoices | undefined> {
  const { folder, status } = invocation;
  const hadUnsaved = unsavedFiles(folder).length > 0;
  if (!(await saveWorktreeFiles(invocation))) return undefined;
  const mayCommit = (!status.work?.isCommitted || hadUnsaved) && !status.work?.operation;
  return mayCommit || mustAsk ? askMessage(invocation, title) : {};
}

interface Committing {
  threadId: string;
  /** `isAgain` follows a refusal. */
  ask: (isAgain: boolean) => Promise<CommitChoices | undefined>;
  run: (choices: CommitChoices) => Promise<unknown>;
}

/** A hook's refusal becomes a toast with the ways past it. The chat has its whole output. */
export async function pastHooks(step: Committing, chosen = step.ask(false)): Promise<void> {
  const choices = await chosen;
  if (!choices) return;
  pendingChoices.set(step.threadId, choices);
  try {
    await step.run(choices);
    pendingChoices.delete(step.threadId);
  } catch (error) {
    if (!(error instanceof RpcError) || error.data?.code !== 'HookRefused') throw error;
    toast(
      'error',
      error.message.replace(/\n.*/s, ''),
      { title: t('Edit Message…'), run: () => pastHooks(step, step.ask(true)) },
      { title: t('Skip Hooks'), run: () => pastHooks(step, Promise.resolve({ ...choices, noVerify: true })) },
    );
  }
}

// A thread that goes on in its agent's own command line, and its way back.
import * as vscode from 'vscode';
import type { OpenThread } from '../../../client/threads/openThread';
import type { ResultOf } from '../../../protocol/clientRequests';
import { isSecretName, rememberSecret } from '../../../system/logging/secrets';
import { runInTerminal } from '../chat/terminal';
import type { Folder } from '../folder';
import { asText, confirm, withProgress } from '../toasts';
import { threadName } from './threadText';

const { t } = vscode.l10n;

/** This window's terminals, by thread. One has `returned` once what was said in it is in the thread. */
const terminals = new Map<string, { closing: AbortController; returned: Promise<void> }>();

export async function catchUp(folder: Folder, threadId: string): Promise<void> {
  await withProgress(t('Reading what was said in the terminal…'), () =>
    folder.client.request('thread/catchUp', { threadId }),
  );
}

async function terminalCommand(folder: Folder, threadId: string): Promise<ResultOf<'thread/terminal/command'>> {
  const { client } = folder.conversations;
  // The reply has the agent's keys.
  client.trace(undefined);
  const command = await client.request('thread/terminal/command', { threadId }).finally(() => folder.applyTrace());
  for (const [name, value] of Object.entries(command.env)) if (isSecretName(name)) rememberSecret(value);
  return command;
}

async function runThread(folder: Folder, threadId: string, signal: AbortSignal): Promise<void> {
  if (!folder.client.isBundled || folder.remoteAddress)
    throw new Error(t('Only a thread of the bundled runtime on this machine can go on in a terminal.'));
  const command = await withProgress(t('Handing the thread to a terminal…'), () => terminalCommand(folder, threadId));
  await runInTerminal(asText(threadName(folder.threads.list.get(threadId))), command, command.cwd, signal);
  if (folder.threads.list.has(threadId)) await catchUp(folder, threadId);
}

export async function continueInTerminal(folder: Folder, threadId: string): Promise<void> {
  // A second click must not open a second terminal on the same session.
  if (terminals.has(threadId)) return vscode.commands.executeCommand('workbench.action.terminal.focus');
  const closing = new AbortController();
  const returned = runThread(folder, threadId, closing.signal).finally(() => terminals.delete(threadId));
  terminals.set(threadId, { closing, returned });
  return returned;
}

/**
 * Once a message has gone from here, what is said in the thread's terminal can no longer be brought into it. False when
 * the user would rather not send yet.
 */
export async function mayLeaveTerminal({ id, transcript }: OpenThread): Promise<boolean> {
  const terminal = terminals.get(id);
  const question = t('This thread has gone to a terminal.');
  if (!terminal) {
    const risk = t('If it is still open there, what you say there from now on will not show here.');
    return !transcript?.thread.inTerminal || confirm(question, risk, t('Send Anyway'));
  }
  const detail = t('What was said there will show before your message.');
  if (!(await confirm(question, detail, t('Close the Terminal and Send')))) return false;
  terminal.closing.abort();
  await terminal.returned;
  return true;
}

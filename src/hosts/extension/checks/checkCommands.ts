// Choosing the folder's check, and running it.
import * as vscode from 'vscode';
import type { AppServerClient } from '../../../client/connection/appServerClient';
import { onThread, type Invocation, type ThreadInvocation } from '../threads/invocation';
import { runJob } from '../threads/jobs';
import { asText } from '../toasts';

const { t } = vscode.l10n;

const checkingClient = ({ folder }: Invocation): AppServerClient =>
  folder.bundledClient(t("This folder's runtime runs no check. The bundled one does."));

/** True when there is a check afterwards. */
async function chooseCheck(invocation: Invocation): Promise<boolean> {
  const client = checkingClient(invocation);
  const { command, suggestion } = await client.request('check/read', {});
  // The box has one line, and would join those of a script.
  const value = command?.includes('\n') ? undefined : (command ?? suggestion?.command);
  const typed = await vscode.window.showInputBox({
    title: asText(t('Check of {0}', invocation.folder.name)),
    prompt: t(
      'It runs after each turn that changes files, with whatever the agent has written. Leave it empty to run none.',
    ),
    placeHolder: command ?? 'npm test',
    value,
    ignoreFocusOut: true,
  });
  if (typed !== undefined) await client.request('check/update', { command: typed, answered: suggestion?.command });
  return !!typed?.trim();
}

export async function runCheck(invocation: ThreadInvocation, fixes: boolean): Promise<void> {
  const { folder, panels, threadId } = invocation;
  const client = checkingClient(invocation);
  if (!(await client.request('check/read', {})).command && !(await chooseCheck(invocation))) return;
  await panels.reveal(folder, threadId);
  await runJob(invocation, 'check/run', { threadId, mend: fixes });
}

export const checkCommands = {
  setCheck: chooseCheck,
  runCheck: onThread(invocation => runCheck(invocation, false)),
  fixCheck: onThread(invocation => runCheck(invocation, true)),
};

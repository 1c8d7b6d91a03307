// Conversations that come from an agent's own command line, and threads that go there.
import * as vscode from 'vscode';
import type { ResultOf } from '../../../protocol/clientRequests';
import { isSecretName, rememberSecret } from '../../../system/logging/secrets';
import type { App } from '../app';
import type { Panel } from '../chat/panels/panel';
import type { Panels } from '../chat/panels/panels';
import { runInTerminal } from '../chat/terminal';
import { registerCommands, targetFolder, type Target } from '../commands';
import type { Folder } from '../folder';
import { asText, withProgress } from '../toasts';
import { onThread, registerOnThreads } from './invocation';
import { pickThread, type Picked } from './threadPicker';
import { threadName } from './threadText';

const { t } = vscode.l10n;

export async function openPicked(panels: Panels, picked: Picked | undefined, panel?: Panel): Promise<void> {
  if (!picked) return;
  const { folder } = picked;
  const threadId =
    'threadId' in picked
      ? picked.threadId
      : await withProgress(t('Importing the conversation…'), async () => {
          return (await folder.conversations.import(picked.providerId, picked.sessionId)).id;
        });
  await panels.reveal(folder, threadId, panel);
}

async function catchUp(folder: Folder, threadId: string): Promise<void> {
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

async function continueInTerminal(folder: Folder, threadId: string): Promise<void> {
  if (!folder.client.isBundled || folder.remoteAddress)
    throw new Error(t('Only a thread of the bundled runtime on this machine can go on in a terminal.'));
  const command = await withProgress(t('Handing the thread to a terminal…'), () => terminalCommand(folder, threadId));
  await runInTerminal(asText(threadName(folder.threads.list.get(threadId))), command, command.cwd);
  if (folder.threads.list.has(threadId)) await catchUp(folder, threadId);
}

export function registerImportCommands(app: App, panels: Panels): void {
  /** A second click must not open a second terminal on the same session. */
  const inTerminal = new Set<string>();
  registerCommands(app, {
    importConversation: async (target?: Target) => {
      const folder = targetFolder(app, target);
      if (!folder.client.isBundled) throw new Error(t('This runtime imports no conversations. The bundled one does.'));
      const picked = await pickThread([folder], 'import');
      await openPicked(panels, picked, panels.active.chat.threadId ? undefined : panels.active);
    },
  });
  registerOnThreads(app, panels, {
    continueInTerminal: onThread(async ({ folder, threadId }) => {
      if (inTerminal.has(threadId))
        return void (await vscode.commands.executeCommand('workbench.action.terminal.focus'));
      inTerminal.add(threadId);
      await continueInTerminal(folder, threadId).finally(() => inTerminal.delete(threadId));
    }),
    returnFromTerminal: onThread(({ folder, threadId }) => catchUp(folder, threadId)),
  });
}

// Conversations that come from an agent's own command line, and threads that go there.
import * as vscode from 'vscode';
import type { App } from '../app';
import type { Panel } from '../chat/panels/panel';
import type { Panels } from '../chat/panels/panels';
import { registerCommands, targetFolder, type Target } from '../commands';
import { withProgress } from '../toasts';
import { catchUp, continueInTerminal } from './inTerminal';
import { onThread, registerOnThreads } from './invocation';
import { pickThread, type Picked } from './threadPicker';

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

export function registerImportCommands(app: App, panels: Panels): void {
  registerCommands(app, {
    importConversation: async (target?: Target) => {
      const folder = targetFolder(app, target);
      if (!folder.client.isBundled) throw new Error(t('This runtime imports no conversations. The bundled one does.'));
      const picked = await pickThread([folder], 'import');
      await openPicked(panels, picked, panels.active.chat.threadId ? undefined : panels.active);
    },
  });
  registerOnThreads(app, panels, {
    continueInTerminal: onThread(({ folder, threadId }) => continueInTerminal(folder, threadId)),
    returnFromTerminal: onThread(({ folder, threadId }) => catchUp(folder, threadId)),
  });
}

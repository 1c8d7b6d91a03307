import fs from 'node:fs';
import path from 'node:path';
import * as vscode from 'vscode';
import { agentsFilePath, makePrivateFolder } from '../../../system/paths';
import type { App } from '../app';
import { asText, toast } from '../toasts';
import type { Chat } from './chat';
import { choiceItem } from './pickers';

const { t } = vscode.l10n;

const AGENTS_TEMPLATE = `{
  // "default": "gemini",
  "agents": {
    // "gemini": { "command": "gemini", "args": ["--acp"], "env": {} }
  }
}
`;

export async function openAgentsFile({ home }: App): Promise<void> {
  const file = agentsFilePath(home);
  makePrivateFolder(path.dirname(file));
  // Private, since keys go in it.
  if (!fs.existsSync(file)) fs.writeFileSync(file, AGENTS_TEMPLATE, { mode: 0o600, flag: 'wx' });
  await vscode.window.showTextDocument(vscode.Uri.file(file));
}

/** The command comes from a server, so it is shown and copied, and never run. */
function showCommand(text: string, command: string): void {
  toast('info', text, { title: t('Copy Command'), run: () => vscode.env.clipboard.writeText(command) });
}

export async function chooseAgent(app: App, chat: Chat): Promise<void> {
  chat.start();
  if (!chat.conversations.client.server.capabilities.acpAgents)
    return toast('info', t("This folder runs on DotCraft's own agent. Set its providers in DotCraft."));
  await chat.refreshCatalog();
  const { providers = [], wellKnown = [] } = chat.catalog ?? {};
  const current = chat.provider?.id;
  type Entry = vscode.QuickPickItem & { run?: () => unknown };
  const section = (label: string, entries: Entry[]): Entry[] =>
    entries.length > 0 ? [{ label, kind: vscode.QuickPickItemKind.Separator }, ...entries] : [];
  const entries = [
    ...section(
      t('Found'),
      providers.map(provider => ({
        ...choiceItem(provider, provider.id === current),
        run: () =>
          provider.id === current
            ? undefined
            : chat.configure({ providerId: provider.id, model: undefined, mode: 'agent' }),
      })),
    ),
    ...section(
      t('Log in'),
      wellKnown
        .filter(agent => agent.installed)
        .map(({ displayName, login }) => ({
          label: asText(t('Log in to {0}', displayName)),
          description: asText(login),
          run: () => showCommand(t('To log in to {0}, run this in a terminal: {1}', displayName, login), login),
        })),
    ),
    ...section(
      t('Install'),
      wellKnown
        .filter(agent => !agent.installed)
        .map(({ displayName, install, login }) => ({
          label: asText(t('Install {0}', displayName)),
          description: asText(install),
          run: () =>
            showCommand(
              t(
                'To install {0}, run "{1}" in a terminal. Then log in with "{2}", and choose it here.',
                displayName,
                install,
                login,
              ),
              install,
            ),
        })),
    ),
    ...section(t('Other'), [
      { label: t('Open Agents File'), description: t('Add any ACP agent'), run: () => openAgentsFile(app) },
    ]),
  ];
  const picked = await vscode.window.showQuickPick(entries, {
    title: t('Choose Agent'),
    placeHolder: t('The agent decides what it asks about. Approvals are not a sandbox.'),
  });
  await picked?.run?.();
}

import fs from 'node:fs';
import path from 'node:path';
import * as vscode from 'vscode';
import { agentsFilePath, makePrivateFolder } from '../../../../system/fs/paths';
import { asText, confirm, toast } from '../../toasts';
import type { Chat } from '../chat';
import { runInTerminal } from '../terminal';
import { choiceItem } from './pickers';
import { signIn } from './signIn';

const { t } = vscode.l10n;

const AGENTS_TEMPLATE = `{
  // "default": "gemini",
  "agents": {
    // "gemini": { "command": "gemini", "args": ["--acp"], "env": {} }
  }
}
`;

export async function openAgentsFile(home: string): Promise<void> {
  const file = agentsFilePath(home);
  makePrivateFolder(path.dirname(file));
  // Private, since keys go in it.
  if (!fs.existsSync(file)) fs.writeFileSync(file, AGENTS_TEMPLATE, { mode: 0o600, flag: 'wx' });
  await vscode.window.showTextDocument(vscode.Uri.file(file));
}

/** A remote runtime's command is not for this machine, so it is shown and copied, and never run. */
function showCommand(command: string): void {
  toast('info', t('Run this where the runtime is: {0}', command), {
    title: t('Copy Command'),
    run: () => vscode.env.clipboard.writeText(command),
  });
}

/** An agent's model, mode and settings mean nothing to another. */
const useAgent = (chat: Chat, providerId: string): Promise<void> =>
  chat.agent.configure({ providerId, model: undefined, options: undefined, mode: 'agent' });

export async function installAgent(chat: Chat, providerId: string, home: string): Promise<void> {
  const folder = chat.ownFolder;
  const { client, catalog } = folder.conversations;
  const agent = catalog.providers?.wellKnown?.find(({ id }) => id === providerId);
  if (!agent) return;
  if (folder.remoteAddress) return showCommand(agent.install);
  const command = await client.request('provider/installCommand', { providerId });
  const detail = t("npm will install {0} into DotCraft Hub's own folder.", command.packages.join(', '));
  if (!(await confirm(t('Install {0}?', agent.displayName), detail, t('Install')))) return;
  await chat.agent.whileSettingUp(providerId, async () => {
    // Not in the workspace, whose `.npmrc` could name another registry.
    const exitCode = await runInTerminal(t('Install {0}', agent.displayName), command, home);
    if (exitCode !== 0) throw new Error(t('{0} was not installed. The terminal says why.', agent.displayName));
    const { wellKnown } = await client.request('provider/list', {});
    if (!wellKnown?.some(({ id, installed }) => id === providerId && installed))
      throw new Error(
        t(
          '{0} needs its install script, which npm did not run. Look for ignore-scripts in your .npmrc.',
          agent.displayName,
        ),
      );
    chat.catalog?.refresh();
    if (chat.folder === folder && !agent.installed) await useAgent(chat, providerId);
  });
}

async function pickSignIn(chat: Chat): Promise<void> {
  const listed = chat.ownFolder.client.request('provider/signIn/list', { providerId: chat.agent.providerId });
  const items = listed.then(({ methods }) =>
    methods.map(({ id, name, description }) => choiceItem({ id, displayName: name, description }, false)),
  );
  const picked = await vscode.window.showQuickPick(items, { title: t('Sign In') });
  if (picked?.id) await signIn(chat, picked.id);
}

type Entry = vscode.QuickPickItem & { run?: () => unknown };

const section = (label: string, entries: Entry[]): Entry[] =>
  entries.length > 0 ? [{ label, kind: vscode.QuickPickItemKind.Separator }, ...entries] : [];

export async function chooseAgent(chat: Chat, home: string): Promise<void> {
  const { client, catalog } = chat.ownFolder.conversations;
  if (!chat.isBundled)
    return toast('info', t("This folder runs on DotCraft's own agent. Set its providers in DotCraft."));
  const { providers = [], wellKnown = [] } = await client.request('provider/list', {});
  catalog.refresh('providers');
  const current = chat.agent.provider;
  const found = providers.map(provider => ({
    ...choiceItem(provider, provider.id === current?.id),
    ...(provider.approvalWarning && { detail: `$(warning) ${asText(provider.approvalWarning)}` }),
    run: () => provider.id === current?.id || useAgent(chat, provider.id),
  }));
  const missing = wellKnown
    .filter(({ installed, canReinstall }) => !installed || canReinstall)
    .map(({ id, displayName, install, installed }) => ({
      label: asText(installed ? t('Install {0} Again', displayName) : t('Install {0}', displayName)),
      description: asText(install.split(' ').at(-1) ?? ''),
      run: () => installAgent(chat, id, home),
    }));
  const signInEntries = current
    ? [{ label: asText(t('Sign in to {0}', current.displayName ?? current.id)), run: () => pickSignIn(chat) }]
    : [];
  const agentsFile = {
    label: t('Open Agents File'),
    description: t('Add any ACP agent'),
    run: () => openAgentsFile(home),
  };
  const picked = await vscode.window.showQuickPick(
    [
      ...section(t('Found'), found),
      ...section(t('Install'), missing),
      ...section(t('Other'), [...signInEntries, agentsFile]),
    ],
    { title: t('Choose Agent'), placeHolder: t('The agent decides what it asks about. Approvals are not a sandbox.') },
  );
  await picked?.run?.();
}

// The sandbox, which a chat shows as a mode.
import { l10n } from 'vscode';
import type { Banner } from '../../../../state/chatMessages';
import type { Chat } from '../chat';

const { t } = l10n;

export const mayOfferSandbox = ({ catalog, agent: { config } }: Chat): boolean =>
  !!catalog?.sandbox?.works && !config.sandbox && config.mode !== 'plan';

/** It is made for a folder's new worktree threads, until it is answered. */
export function sandboxBanner(chat: Chat): Banner | undefined {
  if (!chat.newWorktree || !mayOfferSandbox(chat) || chat.catalog?.sandbox?.isDefault !== undefined) return undefined;
  return {
    tone: 'info',
    text: t('Let agents work in a sandbox here? They are never asked, and can change nothing but their worktree.'),
    isQuiet: true,
    actions: [
      { title: t('Use the Sandbox'), message: { type: 'useSandbox', isOn: true } },
      { title: t('No'), message: { type: 'useSandbox', isOn: false } },
    ],
  };
}

/** The folder remembers it for its new worktree threads. Taking one thread out again changes nothing for them. */
export async function useSandbox(chat: Chat, isOn: boolean, mode = 'agent'): Promise<void> {
  const { client } = chat.ownFolder;
  const isChosen = chat.catalog?.sandbox?.isDefault !== undefined;
  const { problem } = isOn ? await client.request('sandbox/read', {}) : {};
  if (problem) throw new Error(problem);
  if (chat.newWorktree || (isOn && !isChosen)) await client.request('sandbox/update', { isDefault: isOn });
  await chat.agent.configure({ mode, sandbox: isOn });
}

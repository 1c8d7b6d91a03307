import * as vscode from 'vscode';
import type { Choice } from '../../../protocol/threads';
import type { App } from '../app';
import { asText } from '../toasts';
import type { Chat } from './chat';

const { t } = vscode.l10n;

export interface ChoiceItem extends vscode.QuickPickItem {
  id?: string;
}

export const choiceItem = ({ id, displayName, description }: Choice, isCurrent: boolean): ChoiceItem => ({
  id,
  label: asText(displayName ?? id),
  description: isCurrent ? t('current') : undefined,
  detail: description && asText(description),
});

export async function pickModel(_: App, chat: Chat): Promise<void> {
  const { providerId, model } = chat.config;
  const list = chat.conversations.client.request('model/list', { providerId: providerId ?? undefined });
  const items = list.then(({ models = [], errorMessage }): ChoiceItem[] => [
    ...models.map(entry => choiceItem(entry, model ? entry.id === model : !!entry.isDefault)),
    { label: t('Enter a Model Id…'), detail: errorMessage && asText(errorMessage) },
  ]);
  const picked = await vscode.window.showQuickPick(items, { title: t('Choose Model') });
  const id =
    picked &&
    (picked.id ?? (await vscode.window.showInputBox({ title: t('Choose Model'), value: model ?? '' }))?.trim());
  if (id) await chat.configure({ model: id, providerId: providerId ?? (await list).providerId });
}

export async function pickMode(_: App, chat: Chat): Promise<void> {
  const { providerId, mode } = chat.config;
  const { client } = chat.conversations;
  const offered = async (): Promise<Choice[]> => {
    if (!client.server.capabilities.acpAgents) return [{ id: 'agent' }, { id: 'plan' }];
    const { modes, errorMessage } = await client.request('model/list', { providerId: providerId ?? undefined });
    if (!modes) throw new Error(errorMessage);
    return modes;
  };
  const names = new Map([
    ['agent', t('Agent')],
    ['plan', t('Plan')],
  ]);
  const items = offered().then(modes =>
    modes.map(entry =>
      choiceItem({ ...entry, displayName: names.get(entry.id) ?? entry.displayName }, entry.id === (mode ?? 'agent')),
    ),
  );
  const picked = await vscode.window.showQuickPick(items, { title: t('Choose Mode') });
  if (picked) await chat.configure({ mode: picked.id });
}

export async function pickFolder({ folders }: App, chat: Chat): Promise<void> {
  const items = folders.all.map(folder => ({ label: asText(folder.name), description: asText(folder.root), folder }));
  const picked = await vscode.window.showQuickPick(items, { title: t('New Thread in Folder') });
  if (picked && picked.folder !== chat.folder) await chat.open(picked.folder, undefined);
}

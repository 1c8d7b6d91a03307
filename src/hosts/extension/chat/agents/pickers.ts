import * as vscode from 'vscode';
import type { Choice, ModelList } from '../../../../protocol/threads';
import type { Folder } from '../../folder';
import { asText } from '../../toasts';
import type { Chat } from '../chat';
import { effortsOf, modeName, settingsOf } from './pickerLabels';
import { useSandbox } from './sandbox';

const { t } = vscode.l10n;
const SANDBOXED = 'sandboxed';

interface ChoiceItem extends vscode.QuickPickItem {
  id?: string;
}

export const choiceItem = ({ id, displayName, description }: Choice, isCurrent: boolean): ChoiceItem => ({
  id,
  label: asText(displayName ?? id),
  description: isCurrent ? t('current') : undefined,
  detail: description && asText(description),
});

const itemsFor = (choices: Choice[], current: string | null | undefined): ChoiceItem[] =>
  choices.map(choice => choiceItem(choice, current ? choice.id === current : !!choice.isDefault));

const readModels = (chat: Chat): Promise<ModelList> =>
  chat.ownFolder.conversations.catalog.readModels(chat.agent.providerId, chat.isBundled ? chat.threadId : undefined);

export async function pickModel(chat: Chat): Promise<void> {
  const { providerId, model } = chat.agent.config;
  const list = readModels(chat);
  const items = list.then(({ models = [], errorMessage }): ChoiceItem[] => [
    ...itemsFor(models, model),
    { label: t('Enter a Model Id…'), detail: errorMessage && asText(errorMessage) },
  ]);
  const title = t('Choose Model');
  const picked = await vscode.window.showQuickPick(items, { title });
  const id = picked && (picked.id ?? (await vscode.window.showInputBox({ title, value: model ?? '' }))?.trim());
  if (id) await chat.agent.configure({ model: id, providerId: providerId ?? (await list).providerId });
}

async function modeItems(chat: Chat, current: string | null | undefined): Promise<ChoiceItem[]> {
  const { modes, errorMessage }: Partial<ModelList> = chat.isBundled
    ? await readModels(chat)
    : { modes: [{ id: 'agent' }, { id: 'plan' }] };
  if (!modes) throw new Error(errorMessage);
  return itemsFor(
    modes.map(mode => ({ ...mode, displayName: modeName(mode.id, modes) })),
    current ?? 'agent',
  );
}

function sandboxItem({ catalog }: Chat, isCurrent: boolean): ChoiceItem[] {
  if (!catalog?.sandbox) return [];
  const description =
    catalog.sandbox.problem ?? t('Never asks. It can change this checkout, and nothing else of yours.');
  return [choiceItem({ id: SANDBOXED, displayName: t('Sandboxed'), description }, isCurrent)];
}

export async function pickMode(chat: Chat): Promise<void> {
  const more: ChoiceItem[] = chat.isBundled
    ? [{ label: '', kind: vscode.QuickPickItemKind.Separator }, { label: t('Set the Mode for New Threads…') }]
    : [];
  const when = chat.isBundled ? t('A mode applies at once.') : t('A mode applies from the next turn.');
  const { mode, sandbox } = chat.agent.config;
  const isSandboxed = !!sandbox && mode !== 'plan';
  const sandboxed = sandboxItem(chat, isSandboxed);
  const items = modeItems(chat, isSandboxed ? SANDBOXED : mode).then(modes => [
    ...modes.toSpliced(1, 0, ...sandboxed),
    ...more,
  ]);
  const picked = await vscode.window.showQuickPick(items, {
    title: t('Choose Mode'),
    placeHolder: asText(chat.agent.provider?.approvalWarning ?? when),
  });
  if (!picked) return;
  if (!picked.id) await pickDefaultMode(chat);
  else if (picked.id === SANDBOXED) await useSandbox(chat, true);
  // A plan is made where it will be carried out.
  else if (sandbox && picked.id !== 'plan') await useSandbox(chat, false, picked.id);
  else await chat.agent.configure({ mode: picked.id });
}

export async function pickDefaultMode(chat: Chat): Promise<void> {
  const { name } = chat.ownFolder;
  const client = chat.ownFolder.bundledClient(t('This runtime keeps its own settings. Change them in DotCraft.'));
  const items = client.request('workspace/defaults/read', {}).then(({ mode }) => modeItems(chat, mode));
  const picked = await vscode.window.showQuickPick(items, { title: asText(t('Mode for New Threads in {0}', name)) });
  if (!picked) return;
  await client.request('workspace/defaults/update', { mode: picked.id === 'agent' ? null : picked.id });
}

async function pickOption(chat: Chat, optionId: string): Promise<void> {
  const { options } = chat.agent.config;
  const option = (await readModels(chat)).options?.find(({ id }) => id === optionId);
  if (!option) return;
  const picked = await vscode.window.showQuickPick(itemsFor(option.choices, options?.[optionId]), {
    title: asText(option.displayName),
    placeHolder: option.description && asText(option.description),
  });
  if (picked?.id) await chat.agent.configure({ options: { ...options, [optionId]: picked.id } });
}

async function pickEffort(chat: Chat): Promise<void> {
  const { config, models } = chat.agent;
  const items = itemsFor(effortsOf(models, config), config.reasoning?.effort);
  const picked = await vscode.window.showQuickPick(items, { title: t('Reasoning Effort') });
  if (picked) await chat.agent.configure({ reasoning: { ...config.reasoning, enabled: true, effort: picked.id } });
}

export async function pickSetting(chat: Chat): Promise<void> {
  const items = settingsOf(chat.agent).map(({ id, name, value, note }) => ({
    id,
    label: asText(name),
    description: value && asText(value),
    detail: note && asText(note),
  }));
  const picked =
    items.length === 1 ? items[0] : await vscode.window.showQuickPick(items, { title: t('Agent Settings') });
  if (picked) await (picked.id ? pickOption(chat, picked.id) : pickEffort(chat));
}

export async function pickFolder(chat: Chat, folders: Folder[]): Promise<void> {
  const items = folders.map(folder => ({ label: asText(folder.name), description: asText(folder.root), folder }));
  const picked = await vscode.window.showQuickPick(items, { title: t('New Thread in Folder') });
  if (picked && picked.folder !== chat.folder) chat.open(picked.folder, undefined);
}

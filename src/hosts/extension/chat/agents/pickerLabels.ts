import { l10n } from 'vscode';
import type { Permission } from '../../../../protocol/agents';
import type { Choice, ModelList, ThreadConfig } from '../../../../protocol/threads';
import type { Picker } from '../../../../state/chatMessages';
import { asTitle } from '../../../../state/toastRules';
import type { Chat } from '../chat';
import type { AgentChoice } from './agentChoice';

const { t } = l10n;

export function modeName(id: string, modes: Choice[] = []): string {
  if (id === 'agent') return t('Ask First');
  if (id === 'plan') return t('Plan');
  return asTitle(modes.find(mode => mode.id === id)?.displayName ?? id.replace(/^native:/, ''));
}

const chosen = <T extends Choice>(choices: T[] | undefined, id: string | null | undefined): T | undefined =>
  choices?.find(choice => (id ? choice.id === id : choice.isDefault));

const nameOf = (choices: Choice[] | undefined, id: string | null | undefined): string | undefined => {
  const choice = chosen(choices, id);
  return choice?.displayName ?? choice?.id ?? id ?? undefined;
};

/** DotCraft lists a model's efforts with the model. */
export function effortsOf(list: ModelList | undefined, { model }: ThreadConfig): Choice[] {
  const { supportedEfforts = [], defaultEffort } = chosen(list?.models, model)?.reasoning ?? {};
  return supportedEfforts.map(({ effort, label }) => ({
    id: effort,
    displayName: label ?? asTitle(effort),
    isDefault: effort === defaultEffort,
  }));
}

function modePicker({ agent: { config, models, provider }, isBundled, thread }: Chat): Picker {
  const label = modeName(config.mode ?? 'agent', models?.modes);
  const picker = { id: 'mode', title: t('Choose Mode'), label } as const;
  if (config.sandbox)
    return { ...picker, icon: 'shield', label: (config.mode ?? 'agent') === 'agent' ? t('Sandboxed') : label };
  if (provider?.approvalWarning) return { ...picker, icon: 'warning', note: provider.approvalWarning };
  const waits = !isBundled && thread?.runningTurnId && thread.modeChangedIn === thread.runningTurnId;
  return waits ? { ...picker, label: t('{0} (from the next turn)', label) } : picker;
}

function permissionsPicker(permissions: Permission[]): Picker {
  const coversEdits = permissions.some(({ kind }) => kind === 'threadEdits');
  const label = coversEdits ? t('All edits allowed') : t('{0} allowed', permissions.length);
  return { id: 'permissions', title: t('Standing Permissions'), label, icon: 'unlock' };
}

/** The agent's settings other than its model and mode, each with the value in force. Reasoning effort has no id. */
export function settingsOf({
  config,
  models,
}: AgentChoice): { id?: string; name: string; value?: string; note?: string }[] {
  const efforts = effortsOf(models, config);
  const options = (models?.options ?? []).map(({ id, displayName: name, description: note, choices }) => ({
    id,
    name,
    note,
    value: nameOf(choices, config.options?.[id]),
  }));
  const effort = { name: t('Reasoning Effort'), value: nameOf(efforts, config.reasoning?.effort) };
  return efforts.length > 0 ? [effort, ...options] : options;
}

function settingsPicker(agent: AgentChoice): Picker[] {
  const lines = settingsOf(agent).map(({ name, value = '' }) => t('{0}: {1}', name, value));
  return lines.length > 0
    ? [{ id: 'settings', title: t('Agent Settings'), label: '', icon: 'settings', note: lines.join('\n') }]
    : [];
}

/** The pickers under the box, each labelled with what is in force. */
export function pickersOf(chat: Chat, hasManyFolders: boolean): Picker[] {
  const { folder, agent, catalog, threadId } = chat;
  const { modelCatalogManagement, configOverride, modeSwitch } = folder?.capabilities ?? {};
  const { provider, config, models } = agent;
  const pickers: Picker[] = [];
  if (folder && !threadId && hasManyFolders)
    pickers.push({ id: 'folder', title: t('Folder'), label: folder.name, icon: 'root-folder' });
  if (chat.newWorktree) {
    const { branchName = t('New worktree'), baseRef } = chat.newWorktree;
    const label = baseRef ? t('{0} from {1}', branchName, baseRef) : branchName;
    pickers.push({ id: 'worktree', title: t('New Worktree'), label, icon: 'git-branch' });
  }
  if (threadId && !chat.transcript) return pickers;
  if (chat.isBundled) {
    const label = provider?.displayName ?? agent.providerId ?? t('Choose Agent…');
    pickers.push({ id: 'agent', title: t('Choose Agent'), label });
    if (!provider) return pickers;
  }
  if (modelCatalogManagement && configOverride) {
    // The list has the whole name.
    const label = nameOf(models?.models, config.model)?.replace(/ \(recommended\)$/i, '') ?? t('Model');
    pickers.push({ id: 'model', title: t('Choose Model'), label });
  }
  if (modeSwitch) pickers.push(modePicker(chat));
  if (modelCatalogManagement && configOverride) pickers.push(...settingsPicker(agent));
  const permissions =
    catalog?.permissions.filter(one => !one.switchedOff && (one.threadId ?? threadId) === threadId) ?? [];
  return permissions.length > 0 ? [...pickers, permissionsPicker(permissions)] : pickers;
}

import { l10n } from 'vscode';
import { requestKey } from '../../../protocol/threadFacts';
import type { Banner, ChatView, Picker } from '../../../state/chatMessages';
import { shorten } from '../../../state/toastRules';
import { redact } from '../../../system/secrets';
import type { App } from '../app';
import type { Folder } from '../folder';
import { explainState, lookOf, remediesFor } from '../runtime/stateText';
import type { Chat } from './chat';
import type { Composer } from './composer';
import { proposalArguments } from './diffs';

const { t } = l10n;
const PREVIEW_LENGTH = 2000;

function bannersOf({ folders }: App, chat: Chat, folder: Folder): Banner[] {
  const { state, threads } = folder;
  const { catalog, error, transcript } = chat;
  const banners: Banner[] = [];
  const add = (tone: Banner['tone'], text: string, ...actions: Banner['actions']): void =>
    void banners.push({ tone, text: redact(text), actions });
  if (state.kind !== 'connected') add(lookOf(state.kind).tone, explainState(folder.name, state), ...remediesFor(state));
  else if (!threads.conversations) add('info', t('This AppServer offers no threads.'));
  else if (catalog?.settingsError)
    add('warning', t('The agents file has a mistake, so the last good settings apply: {0}', catalog.settingsError), {
      title: t('Open Agents File'),
      command: 'openAgentsFile',
    });
  else if (catalog?.providers?.length === 0)
    add('info', t('No coding agent was found. Choose one to get started.'), {
      title: t('Choose Agent…'),
      command: 'chooseAgent',
    });
  if (transcript?.thread.status === 'archived')
    add('info', t('This thread is archived.'), { title: t('Unarchive'), command: 'unarchiveThread' });
  const elsewhere = folders.all.flatMap(other =>
    other.threads.requests.filter(({ threadId }) => !chat.isOpen(other, threadId)),
  ).length;
  if (elsewhere > 0)
    add('warning', t('Waiting for you in other threads: {0}', elsewhere), {
      title: t('Show'),
      command: 'showApproval',
    });
  if (chat.loadError) add('error', chat.loadError, { title: t('Try Again'), command: 'openThread' });
  if (error) add('error', error);
  return banners;
}

function pickersOf({ folders }: App, { provider: agent, config }: Chat, folder: Folder): ChatView['pickers'] {
  const capabilities = folder.threads.conversations?.client.server.capabilities ?? {};
  const hasAgent = !capabilities.acpAgents || !!agent;
  const mode = config.mode ?? 'agent';
  const offered: [Picker, unknown, string][] = [
    ['folder', folders.all.length > 1, folder.name],
    ['agent', capabilities.acpAgents, agent?.displayName ?? config.providerId ?? t('Choose Agent…')],
    [
      'model',
      hasAgent && capabilities.modelCatalogManagement && capabilities.configOverride,
      config.model ?? t('Default model'),
    ],
    [
      'mode',
      hasAgent && capabilities.modeSwitch,
      mode === 'agent' ? t('Agent') : mode === 'plan' ? t('Plan') : mode.replace(/^native:/, ''),
    ],
  ];
  return offered.flatMap(([picker, available, label]) => (available ? [{ picker, label }] : []));
}

/** Everything that the page shows around the transcript. */
export function chatViewState(app: App, chat: Chat, composer: Composer): ChatView {
  const { folder, threadId, transcript } = chat;
  const connected = !!folder?.threads.conversations;
  const loading = connected && !!threadId && !transcript && !chat.loadError;
  return {
    connected,
    loading,
    canSend:
      connected && (!threadId || transcript?.thread.status === 'active' || transcript?.thread.status === 'paused'),
    sending: composer.sending,
    banners: folder ? bannersOf(app, chat, folder) : [{ tone: 'info', text: t('Open a folder first.'), actions: [] }],
    pickers: folder ? pickersOf(app, chat, folder) : [],
    attachments: composer.draft.attachments.map(({ id, icon, label, part }) => ({
      id,
      icon,
      label,
      preview: shorten(part.text ?? part.path ?? label, PREVIEW_LENGTH),
    })),
    prompts: (folder?.threads.requests ?? [])
      .filter(prompt => prompt.threadId === threadId)
      .map(prompt => ({
        key: requestKey(prompt),
        prompt,
        hasDiff: prompt.kind === 'approval' && (!!prompt.changes || !!proposalArguments(transcript, prompt)),
      })),
    hasAgents: !!chat.catalog,
  };
}

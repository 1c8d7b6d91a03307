import * as vscode from 'vscode';
import { requestKey } from '../../../protocol/threadFacts';
import type { Choice } from '../../../protocol/threads';
import { commandButton, type Banner, type ChatView, type Entry } from '../../../state/chatMessages';
import { attentionOf, isUnseen, newestFirst, parentIdOf } from '../../../state/threadList';
import { shorten } from '../../../state/toastRules';
import { redact } from '../../../system/logging/secrets';
import { suggestionBanner } from '../checks/suggestion';
import { reviewBanners } from '../comments/inChat';
import { errorText } from '../errorText';
import type { Folder } from '../folder';
import { explainState, lookOf, remediesFor } from '../runtime/stateText';
import { agentName, attentionWord, conversationName, lastActive, threadName } from '../threads/threadText';
import { nextStepOf } from '../worktrees/banner';
import { pickersOf } from './agents/pickerLabels';
import { mayOfferSandbox, sandboxBanner } from './agents/sandbox';
import { needsSignIn } from './agents/signIn';
import type { Chat } from './chat';
import { activeFile, nameOf } from './files';
import { goalBanners } from './goal';

const { t } = vscode.l10n;
const PREVIEW_LENGTH = 2000;
const RECENT_THREADS = 5;
const RECENT_CONVERSATIONS = 3;

function bannersOf(chat: Chat, folder: Folder): Banner[] {
  const { catalog, note, thread, transcript } = chat;
  const { provider } = chat.agent;
  const { name, state, threads } = folder;
  const banners: Banner[] = [];
  const add = (tone: Banner['tone'], text: string, ...actions: Banner['actions']): void =>
    void banners.push({ tone, text: redact(text), actions });
  const settingsError = catalog?.providers?.settingsError;
  if (state.kind !== 'connected') {
    const remedies = remediesFor(state).map(({ title, command }) => commandButton(title, command));
    add(lookOf(state.kind).tone, explainState(name, state), ...remedies);
  } else if (!threads.conversations) add('info', t('This AppServer offers no threads.'));
  else if (settingsError) {
    const text = t('The agents file has a mistake, so the last good settings apply: {0}', settingsError);
    add('warning', text, commandButton(t('Open Agents File'), 'openAgentsFile'));
  }
  // Someone who has refused is not told again in every thread.
  const hasRefused = provider?.folderTrust === 'refused' || chat.services.memory.hasDeclinedTrust(folder);
  const isUntrusted = provider?.folderTrust === 'undecided' || provider?.folderTrust === 'refused';
  if (isUntrusted && !(hasRefused && thread) && threads.conversations)
    add(
      'warning',
      t(
        "{0} does not trust this folder, so it ignores the project's instructions, settings and MCP servers, and always asks.",
        agentName(provider),
      ),
      { title: t('Trust This Folder'), message: { type: 'trustFolder', id: provider.id } },
      ...(thread ? [{ title: t('No'), message: { type: 'declineTrust' } as const }] : []),
    );
  const formerPlace = threads.conversations && threads.list.size === 0 && folder.formerPlace;
  if (formerPlace)
    add(
      'warning',
      t(
        'If this folder was moved here from {0}, bring its threads and worktrees with: dotcraft-hub connect --from {0}',
        formerPlace,
      ),
    );
  if (transcript?.thread.status === 'archived')
    add('info', t('This thread is archived.'), commandButton(t('Unarchive'), 'unarchiveThread'));
  else if (transcript?.thread.inTerminal && !thread?.runningTurnId)
    add(
      'info',
      t('This thread has gone to a terminal. What is said there shows here when you leave it.'),
      commandButton(t('Show It Now'), 'returnFromTerminal'),
    );
  if (thread?.loadError)
    add('error', errorText(thread.loadError), { title: t('Try Again'), message: { type: 'reload' } });
  if (note) add(note.tone, note.text);
  // One offer at a time.
  const mayOffer = banners.length === 0 && chat.agent.provider && transcript?.thread.status !== 'archived';
  const suggestion = mayOffer && (suggestionBanner(chat) ?? sandboxBanner(chat));
  return suggestion ? [suggestion] : banners;
}

function worktreeOf({ folder, thread, transcript }: Chat): ChatView['worktree'] {
  const status = thread?.worktree?.value;
  if (!status || !transcript || folder?.state.kind !== 'connected' || transcript.thread.status === 'archived')
    return undefined;
  const isBusy = !!(thread.runningTurnId ?? thread.job);
  return { fileCount: status.work?.fileCount, nextStep: nextStepOf(status, folder, transcript.thread, isBusy) };
}

function waitingElsewhere(chat: Chat, folders: Folder[]): string | undefined {
  const waiting = folders.flatMap(folder =>
    [...new Set(folder.threads.requests.map(({ threadId }) => threadId))]
      .filter(threadId => !chat.isOpen(folder, threadId))
      .map(threadId => threadName(folder.threads.list.get(threadId))),
  );
  const [first] = waiting;
  if (first === undefined) return undefined;
  return waiting.length === 1
    ? t('Waiting: {0}', first)
    : t('{0} threads are waiting: {1}', waiting.length, waiting.join(', '));
}

/** An empty chat lists them among its recent threads. */
function endedElsewhere({ folder, threadId }: Chat): ChatView['endedElsewhere'] {
  const others =
    folder && threadId ? newestFirst(folder.threads.list).filter(one => isUnseen(one) && one.id !== threadId) : [];
  const first = others.find(thread => attentionOf(thread) === 'failed') ?? others[0];
  if (!first) return undefined;
  const text = t('{0}: {1}', attentionWord(first) ?? '', threadName(first));
  const hasFailed = attentionOf(first) === 'failed';
  return { id: first.id, hasFailed, text: others.length > 1 ? t('{0} (and {1} more)', text, others.length - 1) : text };
}

const recentThreads = ({ threads }: Folder): ChatView['recentThreads'] =>
  newestFirst(threads.list)
    .filter(thread => thread.status !== 'archived' && !parentIdOf(thread))
    .slice(0, RECENT_THREADS)
    .map(thread => ({ id: thread.id, name: threadName(thread), detail: attentionWord(thread) ?? lastActive(thread) }));

function importableIn({ threads }: Folder): ChatView['importable'] {
  const { all = [], listings = [] } = threads.conversations?.importable ?? {};
  const hasMore = all.length > RECENT_CONVERSATIONS || listings.some(({ state }) => state !== 'listed');
  const conversations = all
    .slice(0, RECENT_CONVERSATIONS)
    .map(conversation => ({
      id: conversation.id,
      providerId: conversation.agent.id,
      name: conversationName(conversation),
      detail: agentName(conversation.agent),
    }));
  return hasMore || all.length > 0 ? { conversations, hasMore } : undefined;
}

const entryOf = ({ id, displayName = id }: Choice, detail?: string): Entry => ({ id, name: displayName, detail });

function agentsOf(chat: Chat): Pick<ChatView, 'installable' | 'otherAgents' | 'signIn'> {
  const { provider } = chat.agent;
  const { providers, wellKnown = [] } = chat.catalog?.providers ?? {};
  const offered = provider && needsSignIn(chat) ? chat.catalog?.signInMethods(provider.id) : undefined;
  const methods = offered?.map(({ id, name, description }) => ({ id, name, detail: description }));
  return {
    installable: providers?.length === 0 ? wellKnown.map(agent => entryOf(agent, agent.install.split(' ').at(-1))) : [],
    otherAgents: providers?.filter(({ id }) => id !== provider?.id).map(agent => entryOf(agent)) ?? [],
    signIn: provider && methods?.length ? { agent: entryOf(provider).name, methods } : undefined,
  };
}

/** Everything that the page shows around the transcript. */
export function chatView(chat: Chat, folders: Folder[]): ChatView {
  const { folder, thread, transcript, draft } = chat;
  const connected = !!folder?.threads.conversations;
  const isWritable = !thread || (!thread.loadError && transcript?.thread.status !== 'archived');
  const worktree = thread?.worktree?.value;
  const uri = activeFile(folder);
  const { commandManagement, skillsManagement, threadGoals, manualCompaction } = folder?.capabilities ?? {};
  const suggested = uri && nameOf(chat, uri);
  return {
    ...agentsOf(chat),
    place: chat.place,
    title: transcript && !chat.tabId ? threadName(transcript.thread) : undefined,
    branch:
      isWritable && worktree?.exists !== false ? (worktree ?? transcript?.thread.worktree)?.branchName : undefined,
    checkout: transcript?.thread.effectiveWorkspacePath ?? chat.checkout,
    connected,
    loading: connected && !!thread && !transcript && !thread.loadError,
    canSend: connected && isWritable && worktree?.exists !== false,
    isBundled: chat.isBundled,
    can: {
      fork: !!folder?.capabilities.threadFork,
      listCommands: [commandManagement, skillsManagement, threadGoals, manualCompaction].some(Boolean),
      compact: !!manualCompaction,
      stopCompacting: !!folder?.capabilities.threadMaintenanceInterrupt,
      continueInTerminal:
        isWritable &&
        !!transcript?.lastTurnId &&
        !folder?.remoteAddress &&
        !!chat.agent.provider?.resumesInTerminal &&
        !chat.agent.config.sandbox,
    },
    banners: folder
      ? [...bannersOf(chat, folder), ...reviewBanners(chat), ...goalBanners(chat)]
      : [{ tone: 'info', text: t('Open a folder first.'), actions: [] }],
    worktree: worktreeOf(chat),
    waitingElsewhere: waitingElsewhere(chat, folders),
    endedElsewhere: endedElsewhere(chat),
    checkCommand: chat.catalog?.check?.command,
    problems: chat.problems,
    pickers: pickersOf(chat, folders.length > 1),
    attachments: draft.attachments.map(({ id, icon, label, part }) => ({
      id,
      icon,
      label,
      preview: shorten(part.text ?? part.path ?? label, PREVIEW_LENGTH),
    })),
    activeFile: draft.attachments.some(({ label }) => label === suggested) ? undefined : suggested,
    outgoing: draft.outgoing.map(({ message, text, attachments }) => ({
      id: message.id,
      text: text.trim() || attachments.map(({ label }) => label).join(', '),
    })),
    requests: (thread?.requests ?? []).map(request => ({ key: requestKey(request), request })),
    offersSandbox: mayOfferSandbox(chat),
    recentThreads: folder && !thread ? recentThreads(folder) : [],
    importable: folder && !thread ? importableIn(folder) : undefined,
    settingUp: chat.agent.settingUp,
  };
}

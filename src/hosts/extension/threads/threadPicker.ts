import * as vscode from 'vscode';
import type { AgentConversations, Listing } from '../../../client/threads/agentConversations';
import { newestFirst } from '../../../state/threadList';
import { errorText } from '../errorText';
import type { Folder } from '../folder';
import { asText } from '../toasts';
import { agentName, conversationDetail, conversationName, threadName } from './threadText';

const { t } = vscode.l10n;

export type Picked = { folder: Folder } & ({ threadId: string } | { providerId: string; sessionId: string });

interface Item extends vscode.QuickPickItem {
  /** Keeps the cursor on its row while answers come in. */
  key?: string;
  target?: Picked;
  /** Picking it asks these agents, and leaves the list open. */
  asks?: AgentConversations;
}

const importableOf = (folder: Folder): AgentConversations | undefined => folder.threads.conversations?.importable;

const threadItems = (folder: Folder): Item[] =>
  newestFirst(folder.threads.list).map(thread => ({
    key: thread.id,
    label: asText(threadName(thread)),
    description: asText(folder.name),
    target: { folder, threadId: thread.id },
  }));

function importItems(folder: Folder, namesFolder: boolean): Item[] {
  const importable = importableOf(folder);
  if (!importable) return [];
  const inState = (state: Listing['state']): Listing[] => importable.listings.filter(one => one.state === state);
  const names = (listings: Listing[]): string => asText(listings.map(({ agent }) => agentName(agent)).join(', '));
  const [asking, unasked] = [inState('asking'), inState('unasked')];
  const items: Item[] = importable.all.map(conversation => ({
    key: conversation.id,
    label: asText(conversationName(conversation)),
    description: asText(conversationDetail(conversation)),
    target: { folder, providerId: conversation.agent.id, sessionId: conversation.id },
  }));
  if (unasked.length > 0) {
    const label = `$(search) ${t('Look in {0}', names(unasked))}`;
    items.push({ label, description: t('Starts each for a moment'), alwaysShow: true, asks: importable });
  }
  if (asking.length > 0) items.push({ label: `$(loading~spin) ${t('Asking {0}…', names(asking))}`, alwaysShow: true });
  for (const listing of inState('failed'))
    items.push({ label: `$(warning) ${names([listing])}`, detail: asText(errorText(listing.error)), asks: importable });
  const heading = namesFolder ? t('From your agents in {0}', asText(folder.name)) : t('From your agents');
  return items.length > 0 ? [{ label: heading, kind: vscode.QuickPickItemKind.Separator }, ...items] : [];
}

/** The folders' threads, and then their agents' own conversations as each agent answers. To import is to ask them all. */
export function pickThread(folders: Folder[], purpose: 'open' | 'import'): Promise<Picked | undefined> {
  const picker = vscode.window.createQuickPick<Item>();
  const sources = folders.flatMap(folder => importableOf(folder) ?? []);
  const title = purpose === 'open' ? t('Open Thread') : t('Import a Conversation');
  Object.assign(picker, { title, matchOnDescription: true, keepScrollPosition: true });
  let [pending, isOpen] = [0, true];
  const draw = (): void => {
    if (!isOpen) return;
    const activeKey = picker.activeItems[0]?.key;
    const items = [
      ...(purpose === 'open' ? folders.flatMap(threadItems) : []),
      ...folders.flatMap(folder => importItems(folder, folders.length > 1)),
    ];
    const nothing = { label: t('Your agents have no conversation here that is not a thread yet.'), alwaysShow: true };
    picker.items = items.length > 0 || pending > 0 || purpose === 'open' ? items : [nothing];
    picker.busy = pending > 0;
    const active = items.find(({ key }) => key && key === activeKey);
    if (active) picker.activeItems = [active];
  };
  return new Promise<Picked | undefined>((resolve, reject) => {
    const ask = (source: AgentConversations, start: boolean): void => {
      pending++;
      source
        .refresh({ start })
        .finally(() => pending--)
        .then(draw, reject);
    };
    picker.onDidAccept(() => {
      const { target, asks } = picker.selectedItems[0] ?? {};
      if (target) resolve(target);
      else if (asks) ask(asks, true);
    });
    picker.onDidHide(() => resolve(undefined));
    for (const source of sources) ask(source.on('change', draw), purpose === 'import');
    draw();
    picker.show();
  }).finally(() => {
    isOpen = false;
    for (const source of sources) source.off('change', draw);
    picker.dispose();
  });
}

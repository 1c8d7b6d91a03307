import * as vscode from 'vscode';
import type { Thread } from '../../../protocol/threads';
import { groupOf, isPlainlyReady, newestFirst, parentIdOf, type Group } from '../../../state/threadList';
import type { App } from '../app';
import { automationsGroup } from '../automations/automationRows';
import type { Panels } from '../chat/panels/panels';
import type { Folder } from '../folder';
import { createTree, type TreeNode } from '../tree';
import { GroupIds } from './groupIds';
import { offersOf, publishOffers } from './offers';
import { rowOf } from './threadRow';
import { overlapText } from './threadText';

const { t } = vscode.l10n;

const origins = new Map([
  ['vscode', ''],
  ['subagent', ''],
  ['dotcraft-desktop', 'Desktop'],
  ['cli', 'CLI'],
]);

const groupTitles = (): Record<Group, string> => ({
  waiting: t('Needs You'),
  failed: t('Failed'),
  review: t('Ready to Review'),
  land: t('Ready to Land'),
  working: t('Working'),
  scheduled: t('Scheduled'),
  none: t('Done'),
});

function agentName({ threads }: Folder, thread: Thread): string | undefined {
  const id = thread.configuration?.providerId ?? thread.providerId;
  const providers = id ? threads.conversations?.catalog.providers?.providers : undefined;
  return providers && (providers.find(provider => provider.id === id)?.displayName ?? id ?? undefined);
}

function threadNode(folder: Folder, thread: Thread): TreeNode {
  const origin = origins.get(thread.originChannel ?? 'vscode') ?? thread.originChannel;
  return {
    ...rowOf(thread, [thread.worktree?.branchName, overlapText(folder, thread), agentName(folder, thread), origin]),
    id: `${folder.workspaceFolder.index} thread ${thread.id}`,
    path: folder.root,
    offers: offersOf(folder, thread),
    command: 'dotcraft.openThread',
  };
}

/** Threads that were read while their rows were on show, each with the unread state that keeps its row in place. */
type HeldRows = Map<string, Thread['readState']>;

function folderContent(folder: Folder, held: HeldRows, groupIds: GroupIds): TreeNode[] {
  const { list } = folder.threads;
  const shownIn = (thread: Thread): Group => groupOf({ ...thread, readState: held.get(thread.id) ?? thread.readState });
  const byParent = new Map<string | undefined, Thread[]>();
  for (const thread of newestFirst(list)) {
    const parentId = list.has(parentIdOf(thread) ?? '') ? parentIdOf(thread) : undefined;
    if (!byParent.get(parentId)?.push(thread)) byParent.set(parentId, [thread]);
  }
  const node = (thread: Thread): TreeNode => ({
    ...threadNode(folder, thread),
    children: byParent.get(thread.id)?.map(node),
  });
  const top = byParent.get(undefined) ?? [];
  const groups = Object.entries(groupTitles()).map(([group, label]): TreeNode => {
    const threads = top.filter(thread => thread.status !== 'archived' && shownIn(thread) === group);
    const id = groupIds.of(`${folder.workspaceFolder.index} ${group}`, group === 'none' ? undefined : threads[0]?.id);
    const offers = [
      threads.some(isPlainlyReady) && 'allToLand',
      threads.some(({ stage }) => stage === 'merged') && group === 'none' && 'hasMerged',
    ];
    const children = threads.map(node);
    return { id, label, description: String(threads.length), path: folder.root, offers, expanded: true, children };
  });
  const archived = top.filter(({ status }) => status === 'archived').map(node);
  const archive = { id: `${folder.workspaceFolder.index} archive`, label: t('Archived'), children: archived };
  return [...groups, automationsGroup(folder), archive].filter(({ children }) => children?.length);
}

/** Gives a function to call before a thread is marked as read, so that its row does not move from under the pointer. */
export function registerThreadsTree(app: App, panels: Panels): (thread: Thread) => void {
  const { context, folders } = app;
  const held: HeldRows = new Map();
  const groupIds = new GroupIds();
  const roots = (): TreeNode[] => {
    const { all } = folders;
    if (all.length === 1 && all[0]) return folderContent(all[0], held, groupIds);
    return all.map(folder => ({
      id: `${folder.workspaceFolder.index} folder`,
      path: folder.root,
      label: folder.name,
      icon: 'root-folder',
      offers: ['folder'],
      expanded: true,
      children: folderContent(folder, held, groupIds),
    }));
  };
  // A tree's selection cannot be cleared, but it ends with its row's id.
  const clearings = new Map<string | undefined, number>();
  const withIds = (nodes: TreeNode[]): TreeNode[] =>
    nodes.map(node => ({
      ...node,
      id: `${node.id} ${clearings.get(node.threadId) ?? 0}`,
      children: node.children && withIds(node.children),
    }));
  const release = (): void => held.clear();
  const { view, redraw, shows, highlight } = createTree(context, 'dotcraft.threads', () => withIds(roots()), release);
  const update = (): void => {
    const { waitingCount } = folders;
    const unseenCount = folders.all.reduce((sum, { threads }) => sum + threads.unseen.length, 0);
    const parts = [waitingCount > 0 && t('{0} waiting', waitingCount), unseenCount > 0 && t('{0} unread', unseenCount)];
    const value = waitingCount + unseenCount;
    view.badge = value > 0 ? { value, tooltip: parts.filter(Boolean).join(t(', ')) } : undefined;
    if (!view.visible || !vscode.window.state.focused) release();
    redraw();
  };
  const published = new Map<string, string>();
  const publish = (): void => publishOffers(app, panels, published);
  folders.on('threads', update).on('folders', update).on('threads', publish).on('state', publish);
  panels.on('change', publish);
  context.subscriptions.push(view.onDidChangeVisibility(update), vscode.window.onDidChangeWindowState(update));
  context.subscriptions.push(
    view.onDidCollapseElement(({ element }) => groupIds.setFolded(element.id, true)),
    view.onDidExpandElement(({ element }) => groupIds.setFolded(element.id, false)),
  );
  let highlighted = '';
  const followChat = (): void => {
    const { root, threadId } = panels.active.chat.place;
    if (highlighted === `${root} ${threadId}`) return;
    highlighted = `${root} ${threadId}`;
    const selected = threadId ? undefined : view.selection[0]?.threadId;
    if (selected) clearings.set(selected, (clearings.get(selected) ?? 0) + 1);
    // Highlighting an archived thread would unfold the archive.
    highlight(
      node => !!threadId && node.path === root && node.threadId === threadId && !node.offers?.includes('archived'),
    );
  };
  // A thread that moves into a tab is in no chat for a moment, which must not clear the selection.
  panels.on('change', () => queueMicrotask(followChat));
  return ({ id, readState }) => {
    if (shows(node => node.threadId === id && !!node.offers?.includes('unread'))) held.set(id, readState);
  };
}

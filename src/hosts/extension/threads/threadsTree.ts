import * as vscode from 'vscode';
import type { Thread } from '../../../protocol/threads';
import { attentionOf, isBusy, isUnread, newestFirst, parentIdOf, type Attention } from '../../../state/threadList';
import type { App } from '../app';
import type { Panels } from '../chat/panels/panels';
import type { Folder } from '../folder';
import { createTree, type TreeNode } from '../tree';
import { rowOf } from './threadRow';

const { t } = vscode.l10n;

const origins = new Map([
  ['vscode', ''],
  ['subagent', ''],
  ['dotcraft-desktop', 'Desktop'],
  ['cli', 'CLI'],
]);

const groupTitles = (): Record<Attention, string> => ({
  waiting: t('Needs You'),
  failed: t('Failed'),
  review: t('Ready to Review'),
  working: t('Working'),
  none: t('Done'),
});

function agentName({ threads }: Folder, thread: Thread): string | undefined {
  const id = thread.configuration?.providerId ?? thread.providerId;
  const providers = id ? threads.conversations?.catalog.providers?.providers : undefined;
  return providers && (providers.find(provider => provider.id === id)?.displayName ?? id ?? undefined);
}

function threadNode(folder: Folder, thread: Thread): TreeNode {
  const origin = origins.get(thread.originChannel ?? 'vscode') ?? thread.originChannel;
  const isActive = thread.status !== 'archived';
  const worktree = isActive && thread.worktree;
  const isAtRest = isActive && !isBusy(thread);
  return {
    ...rowOf(thread, [worktree && t('worktree'), agentName(folder, thread), origin]),
    id: `${folder.workspaceFolder.index} thread ${thread.id}`,
    path: folder.root,
    offers: [
      ...['thread', isActive ? 'active' : 'archived', !!worktree && 'worktree'],
      isBusy(thread) && 'busy',
      isAtRest && folder.isBundled && 'checks',
      isAtRest && thread.readState && (isUnread(thread) ? 'unread' : 'read'),
    ],
    command: 'dotcraft.openThread',
  };
}

/** Threads that were read while their rows were on show, each with the unread state that keeps its row in place. */
type HeldRows = Map<string, Thread['readState']>;

function folderContent(folder: Folder, held: HeldRows): TreeNode[] {
  const { list } = folder.threads;
  const groupOf = (thread: Thread): Attention =>
    attentionOf({ ...thread, readState: held.get(thread.id) ?? thread.readState });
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
  const groups = Object.entries(groupTitles()).map(([attention, label]): TreeNode => {
    const threads = top.filter(thread => thread.status !== 'archived' && groupOf(thread) === attention);
    // A group that was folded opens again when it has news, which a new id brings about.
    const id = `${folder.workspaceFolder.index} ${attention} ${attention === 'none' ? '' : threads[0]?.id}`;
    return { id, label, description: String(threads.length), expanded: true, children: threads.map(node) };
  });
  const archived = top.filter(({ status }) => status === 'archived').map(node);
  const archive = { id: `${folder.workspaceFolder.index} archive`, label: t('Archived'), children: archived };
  return [...groups, archive].filter(({ children }) => children?.length);
}

/** Gives a function to call before a thread is marked as read, so that its row does not move from under the pointer. */
export function registerThreadsTree({ context, folders }: App, panels: Panels): (thread: Thread) => void {
  const held: HeldRows = new Map();
  const roots = (): TreeNode[] => {
    const { all } = folders;
    if (all.length === 1 && all[0]) return folderContent(all[0], held);
    return all.map(folder => ({
      id: `${folder.workspaceFolder.index} folder`,
      path: folder.root,
      label: folder.name,
      icon: 'root-folder',
      offers: ['folder'],
      expanded: true,
      children: folderContent(folder, held),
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
  folders.on('threads', update).on('folders', update);
  context.subscriptions.push(view.onDidChangeVisibility(update), vscode.window.onDidChangeWindowState(update));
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

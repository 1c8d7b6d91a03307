import * as vscode from 'vscode';
import type { Thread } from '../../../protocol/threads';
import { newestFirst, parentIdOf, phaseOf, type ThreadPhase } from '../../../state/threadList';
import { shorten } from '../../../state/toastRules';
import type { App } from '../app';
import type { Panels } from '../chat/panels/panels';
import type { Folder } from '../folder';
import { createTree, type TreeNode } from '../tree';
import { lastActive, phaseWord, threadName } from './threadText';

const { t } = vscode.l10n;
/** Leaves the time and the agent room in a side bar of the usual width. The tooltip has the whole name. */
const NAME_LENGTH = 30;

const origins = new Map([
  ['vscode', ''],
  ['subagent', ''],
  ['dotcraft-desktop', 'Desktop'],
  ['cli', 'CLI'],
]);

const looks: Record<ThreadPhase, Pick<TreeNode, 'icon' | 'color'>> = {
  waiting: { icon: 'bell-dot', color: 'list.warningForeground' },
  planReady: { icon: 'checklist', color: 'list.warningForeground' },
  running: { icon: 'loading~spin' },
  failed: { icon: 'error', color: 'list.errorForeground' },
  idle: { icon: 'comment' },
};

function agentName({ threads }: Folder, thread: Thread): string | undefined {
  const id = thread.configuration?.providerId ?? thread.providerId;
  const providers = id ? threads.conversations?.catalog.providers?.providers : undefined;
  return providers && (providers.find(provider => provider.id === id)?.displayName ?? id ?? undefined);
}

function threadNode(folder: Folder, thread: Thread, isOpen: boolean): TreeNode {
  const phase = phaseOf(thread);
  const [state, name] = [phaseWord(phase), threadName(thread)];
  const origin = origins.get(thread.originChannel ?? 'vscode') ?? thread.originChannel;
  const worktree = thread.status !== 'archived' && thread.worktree;
  const description = [!state && lastActive(thread), worktree && t('worktree'), agentName(folder, thread), origin]
    .filter(Boolean)
    .join(' · ');
  return {
    ...looks[phase],
    ...(worktree && phase === 'idle' && { icon: 'git-branch' }),
    ...(isOpen && phase === 'idle' && { icon: 'comment-discussion' }),
    id: `${folder.workspaceFolder.index} thread ${thread.id}`,
    path: folder.root,
    threadId: thread.id,
    label: [state, shorten(name, NAME_LENGTH)].filter(Boolean).join(' · '),
    description,
    tooltip: [name, state, description].filter(Boolean).join('\n'),
    offers: ['thread', thread.status === 'archived' ? 'archived' : 'active', !!worktree && 'worktree'],
    command: 'dotcraft.openThread',
  };
}

function folderContent(folder: Folder, panels: Panels): TreeNode[] {
  const { list } = folder.threads;
  const byParent = new Map<string | undefined, Thread[]>();
  for (const thread of newestFirst(list)) {
    const parentId = list.has(parentIdOf(thread) ?? '') ? parentIdOf(thread) : undefined;
    if (!byParent.get(parentId)?.push(thread)) byParent.set(parentId, [thread]);
  }
  const node = (thread: Thread): TreeNode => ({
    ...threadNode(folder, thread, !!panels.showing(folder, thread.id)),
    children: byParent.get(thread.id)?.map(node),
  });
  const nodes = (archived: boolean): TreeNode[] =>
    (byParent.get(undefined) ?? []).filter(({ status }) => (status === 'archived') === archived).map(node);
  const archive = {
    id: `${folder.workspaceFolder.index} archive`,
    label: t('Archived'),
    icon: 'archive',
    children: nodes(true),
  };
  return archive.children.length > 0 ? [...nodes(false), archive] : nodes(false);
}

export function registerThreadsTree({ context, folders }: App, panels: Panels): void {
  const roots = (): TreeNode[] => {
    const { all } = folders;
    if (all.length === 1 && all[0]) return folderContent(all[0], panels);
    return all.map(folder => ({
      id: `${folder.workspaceFolder.index} folder`,
      path: folder.root,
      label: folder.name,
      icon: 'root-folder',
      offers: ['folder'],
      expanded: true,
      children: folderContent(folder, panels),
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
  const { view, redraw, highlight } = createTree(context, 'dotcraft.threads', () => withIds(roots()));
  const update = (): void => {
    const value = folders.waitingCount;
    view.badge = value > 0 ? { value, tooltip: t('{0} waiting', value) } : undefined;
    redraw();
  };
  folders.on('threads', update).on('folders', update);
  let highlighted = '';
  panels.on('change', () => {
    const { root, threadId } = panels.active.chat.place;
    redraw();
    if (highlighted === `${root} ${threadId}`) return;
    highlighted = `${root} ${threadId}`;
    const selected = threadId ? undefined : view.selection[0]?.threadId;
    if (selected) clearings.set(selected, (clearings.get(selected) ?? 0) + 1);
    highlight(node => !!threadId && node.path === root && node.threadId === threadId);
  });
}

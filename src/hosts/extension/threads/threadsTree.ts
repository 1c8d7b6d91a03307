import * as vscode from 'vscode';
import type { Thread } from '../../../protocol/threads';
import { newestFirst, phaseOf } from '../../../state/threadList';
import type { App } from '../app';
import type { Chat } from '../chat/chat';
import type { Folder } from '../folder';
import { createTree, type TreeNode } from '../tree';
import { threadName } from './threadText';

const { t } = vscode.l10n;

const origins = new Map([
  ['vscode', ''],
  ['dotcraft-desktop', 'Desktop'],
  ['cli', 'CLI'],
]);

/** Slow to make, so made on first use and kept. */
const formats: { time?: Intl.DateTimeFormat; date?: Intl.DateTimeFormat } = {};

/** A clock time or a date, neither of which goes stale while the tree is on show. */
function lastActive({ lastActiveAt }: Thread): string {
  const date = new Date(lastActiveAt ?? NaN);
  if (Number.isNaN(date.getTime())) return '';
  const isToday = date.toDateString() === new Date().toDateString();
  return (
    isToday
      ? (formats.time ??= new Intl.DateTimeFormat(vscode.env.language, { timeStyle: 'short' }))
      : (formats.date ??= new Intl.DateTimeFormat(vscode.env.language, { dateStyle: 'medium' }))
  ).format(date);
}

function threadNode(folder: Folder, thread: Thread, isOpen: boolean): TreeNode {
  const { word, ...look } = {
    waiting: { word: t('Waiting for you'), icon: 'bell-dot', color: 'list.warningForeground' },
    running: { word: t('Working'), icon: 'loading~spin' },
    planReady: { word: t('Waiting for you'), icon: 'checklist' },
    failed: { word: t('Failed'), icon: 'error', color: 'list.errorForeground' },
    idle: { word: lastActive(thread), icon: isOpen ? 'comment-discussion' : 'comment' },
  }[phaseOf(thread)];
  return {
    ...look,
    id: `${folder.workspaceFolder.index} thread ${thread.id}`,
    path: folder.root,
    threadId: thread.id,
    label: threadName(thread),
    description: [word, origins.get(thread.originChannel ?? 'vscode') ?? thread.originChannel]
      .filter(Boolean)
      .join(' · '),
    offers: ['thread', thread.status === 'archived' ? 'archived' : 'active'],
    command: 'dotcraft.openThread',
  };
}

function folderContent(folder: Folder, chat: Chat): TreeNode[] {
  const threads = newestFirst(folder.threads.list);
  const nodes = (archived: boolean): TreeNode[] =>
    threads
      .filter(thread => (thread.status === 'archived') === archived)
      .map(thread => threadNode(folder, thread, chat.isOpen(folder, thread.id)));
  const archive = {
    id: `${folder.workspaceFolder.index} archive`,
    label: t('Archived'),
    icon: 'archive',
    children: nodes(true),
  };
  return archive.children.length > 0 ? [...nodes(false), archive] : nodes(false);
}

export function registerThreadsTree({ context, folders }: App, chat: Chat): void {
  const roots = (): TreeNode[] => {
    const { all } = folders;
    if (all.length === 1 && all[0]) return folderContent(all[0], chat);
    return all.map(folder => ({
      id: `${folder.workspaceFolder.index} folder`,
      path: folder.root,
      label: folder.name,
      icon: 'root-folder',
      offers: ['folder'],
      expanded: true,
      children: folderContent(folder, chat),
    }));
  };
  const { view, redraw, select } = createTree(context, 'dotcraft.threads', roots);
  const update = (): void => {
    const value = folders.waitingCount;
    view.badge = value > 0 ? { value, tooltip: t('{0} waiting', value) } : undefined;
    redraw();
  };
  folders.on('threads', update).on('folders', update);
  chat.on('target', redraw).on('fact', ({ type }) => {
    if (type === 'snapshot') select(({ path, threadId }) => path === chat.folder?.root && threadId === chat.threadId);
  });
}

import * as vscode from 'vscode';
import type { Thread } from '../../../protocol/threads';
import { isBusy, isPlainlyReady, isUnread } from '../../../state/threadList';
import type { App } from '../app';
import type { Panels } from '../chat/panels/panels';
import type { Folder } from '../folder';

/** Words that the menus and the palette test for. */
export function offersOf(folder: Folder, thread: Thread): (string | false | undefined)[] {
  const { status, stage, totals, readState } = thread;
  const isActive = status !== 'archived';
  const isAtRest = isActive && !isBusy(thread);
  const hasWorktree = isActive && stage !== 'discarded' && !!thread.worktree;
  return [
    ...['thread', isActive ? 'active' : 'archived', hasWorktree && 'worktree'],
    hasWorktree && isAtRest && folder.isBundled && stage !== 'empty' && stage !== 'merged' && 'toLand',
    isBusy(thread) && 'busy',
    folder.capabilities.automations && thread.originChannel !== 'automations' && 'repeatable',
    (!folder.isBundled || !!totals) && 'changes',
    isAtRest && folder.isBundled && 'checks',
    isAtRest && readState && (isUnread(thread) ? 'unread' : 'read'),
  ];
}

/** The palette lists only what can act now. */
export function publishOffers({ folders, notes }: App, panels: Panels, published: Map<string, string>): void {
  const { path, threadId = '' } = panels.activeThread ?? {};
  const folder = folders.at(path) ?? folders.active;
  const threads = [...(folder?.threads.list.values() ?? [])];
  const thread = folder?.threads.list.get(threadId);
  const ofChat = [
    panels.active.chat.thread?.changes?.value?.redo && 'redo',
    panels.active.chat.thread?.worktree?.value?.work?.canUndoApply && 'applied',
    path && notes.of({ path, threadId }).reviewOf && 'reviewer',
  ];
  const offers = {
    'dotcraft.thread': folder?.state.kind === 'connected' && thread ? [...offersOf(folder, thread), ...ofChat] : [],
    'dotcraft.folder': [
      folder?.threads.isListed && 'listed',
      threads.length > 0 && 'threads',
      threads.some(isPlainlyReady) && 'ready',
      threads.some(({ stage, status }) => stage === 'merged' && status !== 'archived') && 'merged',
    ],
  };
  for (const [key, words] of Object.entries(offers)) {
    const value = words.filter(Boolean).join(' ');
    if (published.get(key) !== value) void vscode.commands.executeCommand('setContext', key, value);
    published.set(key, value);
  }
}

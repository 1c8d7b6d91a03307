// What the terminal does about unread threads.
import os from 'node:os';
import type { Conversations, ListFilter } from '../../../client/threads/conversations';
import type { Thread } from '../../../protocol/threads';
import { checkWords } from '../../../state/checkText';
import { isSettled, isUnseen, listOf, newestFirst } from '../../../state/threadList';
import { readUnseen, workspacesWithUnseen } from '../../../system/fs/unseenThreads';
import { out } from './output';
import { joinWorkspace } from './workspaceLink';

const UNREAD: ListFilter = { only: 'unread', includeArchived: false };

/** With every check's result compared with the files first. */
export async function listFresh(conversations: Conversations, filter?: ListFilter): Promise<Thread[]> {
  if (conversations.client.isBundled) await conversations.client.request('check/refresh', {});
  return conversations.list(filter);
}

/** The user has dealt with the thread. */
export async function markSeen(conversations: Conversations, threadId: string): Promise<void> {
  const { thread, readState } = await conversations.client.request('thread/read', { threadId });
  if (readState && !thread.runtime?.running) await conversations.markRead({ ...thread, readState });
}

/** What goes into a pipe may be read by nobody. */
export const markSeenIfShown = async (conversations: Conversations, threadId: string): Promise<unknown> =>
  out.isTerminal && markSeen(conversations, threadId);

export interface Unseen {
  workspacePath: string;
  thread: Thread;
  /** Nothing has compared its check's result with the files since. */
  isStopped: boolean;
}

/** What has ended unseen in the `running` workspaces, and in those whose AppServers have gone. */
export async function unseenThreads(running: string[]): Promise<Unseen[]> {
  const home = os.homedir();
  const unseenIn = async (workspacePath: string): Promise<Unseen[]> => {
    const conversations = running.includes(workspacePath) ? await joinWorkspace(workspacePath) : undefined;
    const threads = conversations ? await listFresh(conversations, UNREAD) : readUnseen(home, workspacePath);
    return newestFirst(listOf(threads.filter(isUnseen))).map(thread => ({
      workspacePath,
      thread,
      isStopped: !conversations,
    }));
  };
  return (await Promise.all([...new Set([...running, ...workspacesWithUnseen(home)])].map(unseenIn))).flat();
}

export function outcomeText(thread: Thread): string {
  const { totals, check, stayedOut } = thread;
  const { reason, base } = stayedOut ?? {};
  const result =
    reason === 'check'
      ? `fails the check on ${base}`
      : reason === 'baseFails'
        ? `${base} fails its check`
        : check && checkWords(check);
  const size = totals?.fileCount && `+${totals.additions} -${totals.deletions}`;
  return [size, !isSettled(thread) && result].filter(Boolean).join(', ');
}

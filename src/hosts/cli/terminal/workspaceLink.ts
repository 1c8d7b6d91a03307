import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import type { AppServerClient } from '../../../client/connection/appServerClient';
import { reachOwner } from '../../../client/connection/workspaceOwner';
import { conversationCapabilities, Conversations } from '../../../client/threads/conversations';
import type { OpenThread } from '../../../client/threads/openThread';
import type { ThreadSummary } from '../../../protocol/threads';
import { build } from '../../../system/install/build';
import { isLockHeld, readLock } from '../../../system/locks/lockFile';
import { canonicalPath, samePath, workspaceLockPath } from '../../../system/fs/paths';
import { isWorkspace } from '../../../system/fs/workspace';
import { workspaceOfWorktree } from '../../../system/fs/worktreePlaces';
import { byPrefix } from './ids';

const greeting = {
  clientInfo: { name: 'dotcraft-hub-cli', version: build.version },
  capabilities: conversationCapabilities,
};

/** The workspace that contains the current folder. A worktree belongs to the workspace that it was made from. */
export function currentWorkspace(): string {
  const here = canonicalPath(process.cwd());
  const outside = workspaceOfWorktree(os.homedir(), here) ?? here;
  if (!fs.existsSync(outside)) throw new Error(`This worktree belongs to ${outside}, which has been moved or deleted.`);
  for (let folder = outside; ; folder = path.dirname(folder)) {
    // The home folder has a `.craft` by accident.
    const counts = samePath(folder, os.homedir()) ? fs.existsSync(workspaceLockPath(folder)) : isWorkspace(folder);
    if (counts) return folder;
    if (folder === path.dirname(folder))
      throw new Error(`${here} is in no workspace. Set its project up with: dotcraft-hub connect --init`);
  }
}

/** Goes by the workspace's lock, so it needs no Hub, and starts nothing. */
export async function joinWorkspace(root: string): Promise<Conversations | undefined> {
  const lockPath = workspaceLockPath(root);
  const owner = await reachOwner(readLock(lockPath), root, () => isLockHeld(lockPath), greeting, os.homedir());
  return owner && new Conversations(owner.client, root, 'cli');
}

/** Starts the workspace's AppServer if need be. A new Hub may have yet to take it over, which `supervised` awaits. */
export async function startWorkspace(
  root: string,
  needsAgent: boolean,
): Promise<{ conversations: Conversations; supervised?: Promise<unknown> }> {
  const running = await joinWorkspace(root);
  if (running) return { conversations: running };
  const start = (await import('../startWorkspace')).startBesideHub(root, needsAgent);
  await start?.ready;
  const early = start && (await joinWorkspace(root));
  if (early) return { conversations: early, supervised: start.supervised };
  await (start?.supervised ?? (await import('../clientCommands')).reachThroughHub(root));
  const conversations = await joinWorkspace(root);
  if (!conversations) throw new Error(`The AppServer of ${root} does not answer.`);
  return { conversations };
}

export async function openWorkspace(): Promise<Conversations> {
  const { conversations, supervised } = await startWorkspace(currentWorkspace(), false);
  await supervised;
  return conversations;
}

export const findThread = async (conversations: Conversations, prefix: string): Promise<ThreadSummary> =>
  byPrefix(await conversations.list({ idPrefix: prefix }), prefix, 'thread');

export async function findThreads(conversations: Conversations, prefixes: string[]): Promise<ThreadSummary[]> {
  const listed = await conversations.list(prefixes.length === 1 ? { idPrefix: prefixes[0] } : undefined);
  return prefixes.map(prefix => byPrefix(listed, prefix, 'thread'));
}

/** The thread that a command was given, with the link to its workspace. */
export interface ThreadLink {
  conversations: Conversations;
  client: AppServerClient;
  threadId: string;
  summary: ThreadSummary;
}

export async function reachThread(prefix: string): Promise<ThreadLink> {
  const conversations = await openWorkspace();
  const summary = await findThread(conversations, prefix);
  return { conversations, client: conversations.client, threadId: summary.id, summary };
}

/** For a command that DotCraft's runtime does not offer. */
export async function reachBundledThread(prefix: string): Promise<ThreadLink> {
  const link = await reachThread(prefix);
  requireBundled(link.client);
  return link;
}

export async function loadThread(conversations: Conversations, threadId: string): Promise<OpenThread> {
  const thread = new (await import('../../../client/threads/openThread')).OpenThread(threadId);
  await thread.follow(conversations);
  if (thread.loadError) throw thread.loadError as Error;
  return thread;
}

export function requireBundled({ isBundled, server }: AppServerClient, what = 'that'): void {
  if (!isBundled)
    throw new Error(
      `This workspace's runtime, ${server.serverInfo.name}, does not offer ${what}. The bundled one does.`,
    );
}

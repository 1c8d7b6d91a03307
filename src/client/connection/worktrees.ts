import type { WorktreeStatus } from '../../protocol/worktrees';
import type { AppServerClient } from './appServerClient';

/** A runtime removes no worktree in which a thread is active, so that thread is archived first. */
export async function discardWorktree(
  client: AppServerClient,
  { threadId, path }: WorktreeStatus,
  discardChanges: boolean,
): Promise<void> {
  const isActive = !!threadId && (await client.request('thread/read', { threadId })).thread.status !== 'archived';
  if (isActive) await client.request('thread/archive', { threadId });
  try {
    await client.request('worktree/remove', { path, discardChanges });
  } catch (error) {
    if (isActive) await client.request('thread/unarchive', { threadId }).catch(() => {});
    throw error;
  }
}

import type { WorktreeStatus } from '../../protocol/worktrees';
import type { Conversations } from '../threads/conversations';

/** DotCraft removes no worktree in which a thread is active, so its thread and any forks are archived first. */
export async function archiveAndRemove(
  conversations: Conversations,
  { threadId: ownId, path }: WorktreeStatus,
  discardChanges: boolean,
): Promise<void> {
  const { client } = conversations;
  const active = (await conversations.list()).filter(
    ({ id, status, worktree }) => status !== 'archived' && (id === ownId || worktree?.path === path),
  );
  const archived: string[] = [];
  try {
    for (const { id: threadId } of active) {
      await client.request('thread/archive', { threadId });
      archived.push(threadId);
    }
    // Archiving has removed it already, if it had no uncommitted changes.
    const { data } = await client.request('worktree/list', {});
    if (data.some(other => other.path === path)) await client.request('worktree/remove', { path, discardChanges });
  } catch (error) {
    for (const threadId of archived) await client.request('thread/unarchive', { threadId }).catch(() => {});
    throw error;
  }
}

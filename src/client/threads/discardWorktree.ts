import type { WorktreeStatus } from '../../protocol/worktrees';
import { archiveAndRemove } from '../dotcraft/discardWorktree';
import type { Conversations } from './conversations';

/** Removes a worktree with its branch, and archives its threads. */
export async function discardWorktree(
  conversations: Conversations,
  status: WorktreeStatus,
  discardChanges: boolean,
): Promise<void> {
  const { client } = conversations;
  if (client.features.worktreeLanding) await client.request('worktree/discard', { path: status.path, discardChanges });
  else await archiveAndRemove(conversations, status, discardChanges);
}

import type { AppServerClient } from '../connection/appServerClient';
import { readStoredContent } from '../connection/storedContent';

/** All of a worktree's work against its base, as a patch that `git apply` takes. */
export async function readWorktreePatch(client: AppServerClient, threadId: string): Promise<Buffer> {
  const { contentId } = await client.request('changes/patch', { threadId, againstBase: true });
  return readStoredContent(client, contentId);
}

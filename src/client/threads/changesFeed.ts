import type { ServerNotification } from '../../protocol/serverMessages';
import type { RecordedChanges } from '../../state/chatMessages';
import type { AppServerClient } from '../connection/appServerClient';

/** Reports what the runtime has recorded of a thread's changes, now and whenever that changes. Gives the way to stop. */
export function followChanges(
  client: AppServerClient,
  threadId: string,
  onChanges: (changes: RecordedChanges) => void,
  onError: (error: unknown) => void,
): () => void {
  let latest = 0;
  let hasApplied = false;
  const read = async (attempt: number): Promise<void> => {
    const changes = await client.request('changes/list', { threadId });
    hasApplied = changes.turns.some(({ state }) => state === 'applied');
    // The list is of use without its sum, which needs the snapshots themselves.
    const total = hasApplied ? await client.request('changes/read', { threadId }).catch(onError) : undefined;
    if (attempt === latest) onChanges({ ...changes, total: total ?? undefined });
  };
  const refresh = (): void => void read(++latest).catch(onError);
  const observe = ({ method, params }: ServerNotification): void => {
    if (method === 'changes/updated' && params.threadId === threadId) refresh();
    // Another thread's turn may have changed the same files, which are then marked.
    const isOtherTurnOver =
      method === 'thread/status/changed' && params.threadId !== threadId && !params.runtime?.running;
    if (isOtherTurnOver && hasApplied) refresh();
  };
  client.on('notification', observe);
  refresh();
  return () => {
    latest++;
    client.off('notification', observe);
  };
}

// What a chat shows of a thread besides its transcript, and when each has to be read again.
import { threadIdOf, type ServerNotification } from '../../protocol/serverMessages';
import type { WorktreeStatus } from '../../protocol/worktrees';
import type { RecordedChanges } from '../../state/chatMessages';
import type { Query } from './followedAnswer';

const hasApplied = (changes: RecordedChanges | undefined): boolean =>
  !!changes?.turns.some(({ state }) => state === 'applied');

const comesToRest = ({ method, params }: ServerNotification): boolean =>
  method === 'thread/status/changed' && !params.runtime?.running && !params.runtime?.job;

export const changesQuery = (threadId: string, onError: (error: unknown) => undefined): Query<RecordedChanges> => ({
  async read(client) {
    const changes = await client.request('changes/list', { threadId });
    if (!hasApplied(changes)) return changes;
    // The list is of use without its sum, which needs the snapshots themselves.
    return { ...changes, total: await client.request('changes/read', { threadId }).catch(onError) };
  },
  // Another thread's turn may have changed the same files, which are then marked.
  isOutdatedBy: (notification, changes) =>
    threadIdOf(notification) === threadId
      ? notification.method === 'changes/updated'
      : comesToRest(notification) && hasApplied(changes),
});

/** Git tells nobody of a change, so it is read again whenever one is likely. */
export const worktreeQuery = (threadId: string): Query<WorktreeStatus> => ({
  read: async client => (await client.request('worktree/status', { threadId })).status,
  isOutdatedBy: notification =>
    threadIdOf(notification) === threadId &&
    (comesToRest(notification) ||
      ['worktree/updated', 'changes/updated', 'thread/unarchived'].includes(notification.method)),
});

import pLimit from 'p-limit';
import type { ResumeResult } from '../../protocol/clientRequests';
import { parseItem } from '../../protocol/items';
import { isRpcError } from '../../protocol/rpcErrors';
import { isDelta, threadIdOf, type ServerNotification } from '../../protocol/serverMessages';
import type { ThreadFact } from '../../protocol/threadFacts';
import { withGoal } from '../dotcraft/goals';
import { withRunningTurn } from '../dotcraft/history';
import type { Conversations } from './conversations';
import { factOf } from './facts';
import { ThreadHistory } from './threadHistory';

interface Listener {
  onFact(fact: ThreadFact): void;
  /** Facts have stopped, because the server dropped or took back some. It takes a new feed to go on. */
  onOutOfSync(): void;
}

/** One snapshot of a thread on one connection, and then its changes, each once and in order. */
export class ThreadFeed {
  private history?: ThreadHistory;
  /** Events that wait until the snapshot has been applied. */
  private held?: ServerNotification[] = [];
  private closed = false;
  private readonly pages = pLimit(1);

  constructor(
    private readonly conversations: Conversations,
    private readonly threadId: string,
    private readonly listener: Listener,
  ) {
    conversations.client.on('notification', this.observe);
  }

  load(): Promise<void> {
    return this.pages(async () => {
      if (this.closed) return;
      const resumed = await this.resume();
      this.history = new ThreadHistory(this.conversations.client, this.threadId, resumed);
      const [page, thread] = await Promise.all([
        this.history.older(),
        withGoal(this.conversations.client, resumed.thread),
      ]);
      if (this.closed) return;
      const { currentState } = resumed;
      this.listener.onFact({
        type: 'snapshot',
        thread: { ...thread, turns: undefined },
        history: withRunningTurn(page, resumed),
        activeItems: (currentState?.activeItems ?? []).map(item => parseItem(item, item.turnId)),
      });
      const { turnId, diff } = currentState ?? {};
      if (turnId && diff)
        this.held?.unshift({ method: 'turn/diff/updated', params: { threadId: thread.id, turnId, diff } });
      // Without a snapshot, the history may already hold these deltas. The completed item puts its text right.
      const held = (this.held ?? []).filter(notification => currentState ?? !isDelta(notification));
      this.held = undefined;
      held.forEach(this.observe);
    });
  }

  loadOlder(): Promise<void> {
    return this.pages(async () => {
      const history = await this.history?.older();
      if (history && !this.closed) this.listener.onFact({ type: 'older', history });
    });
  }

  close(): void {
    this.closed = true;
    this.conversations.client.off('notification', this.observe);
    void this.conversations.subscriptions.release(this.threadId, this);
  }

  private async resume(): Promise<ResumeResult> {
    const { client, subscriptions } = this.conversations;
    try {
      return await subscriptions.holdWithSnapshot(this.threadId, this, () => (this.held = []));
    } catch (error) {
      if (!isRpcError(error, 'ThreadNotActive')) throw error;
      return client.request('thread/read', { threadId: this.threadId });
    }
  }

  private readonly observe = (notification: ServerNotification): void => {
    const { method } = notification;
    // DotCraft's earliest `plan/updated` names no thread.
    const threadId = threadIdOf(notification) ?? (method === 'plan/updated' ? this.threadId : undefined);
    if (this.closed || threadId !== this.threadId) return;
    if (this.held) return void this.held.push(notification);
    const isOutOfSync =
      method === 'stream/lagged' ||
      method === 'thread/rolledBack' ||
      method === 'thread/history/changed' ||
      (method === 'thread/unarchived' && !this.conversations.subscriptions.isAttached(threadId));
    if (isOutOfSync) this.listener.onOutOfSync();
    else this.listener.onFact(factOf(notification));
  };
}

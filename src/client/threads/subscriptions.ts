import pLimit, { type LimitFunction } from 'p-limit';
import type { ResumeResult } from '../../protocol/clientRequests';
import { isRpcError } from '../../protocol/rpcErrors';
import type { AppServerClient } from '../connection/appServerClient';
import type { PendingRequests } from './pendingRequests';

interface Subscription {
  holders: Set<object>;
  attached: boolean;
  steps: LimitFunction;
}

/** Which threads a connection is attached to. It stays attached to each for as long as something holds it. */
export class Subscriptions {
  private readonly byThread = new Map<string, Subscription>();
  private hasSnapshots = false;

  constructor(
    private readonly client: AppServerClient,
    private readonly requests: PendingRequests,
  ) {}

  isAttached(threadId: string): boolean {
    return this.byThread.get(threadId)?.attached ?? false;
  }

  /** Attaches, so that the server asks this connection too. */
  async hold(threadId: string, holder: object): Promise<void> {
    const subscription = this.of(threadId);
    if (subscription.holders.has(holder)) return;
    subscription.holders.add(holder);
    await subscription.steps(() => (subscription.attached ? undefined : this.attach(threadId, subscription)));
  }

  /** Attaches afresh. Of the events that come after `onDetached`, none is in the snapshot. */
  holdWithSnapshot(threadId: string, holder: object, onDetached: () => void): Promise<ResumeResult> {
    const subscription = this.of(threadId);
    subscription.holders.add(holder);
    return subscription.steps(async () => {
      if (this.hasSnapshots && subscription.attached) await this.client.request('thread/unsubscribe', { threadId });
      onDetached();
      // A whole turn can be very long, so it is asked for only where the pages leave it out.
      return this.attach(threadId, subscription, !this.client.isBundled);
    });
  }

  async release(threadId: string, holder: object): Promise<void> {
    const subscription = this.byThread.get(threadId);
    if (!subscription?.holders.delete(holder)) return;
    await subscription.steps(async () => {
      // DotCraft's earliest server never asks again, so a client that has left would miss an approval.
      if (subscription.holders.size > 0 || !subscription.attached || !this.hasSnapshots) return;
      subscription.attached = false;
      await this.client.request('thread/unsubscribe', { threadId }).catch(() => {});
    });
    if (subscription.holders.size === 0 && !subscription.attached && subscription.steps.activeCount === 0)
      this.byThread.delete(threadId);
  }

  private of(threadId: string): Subscription {
    const subscription = this.byThread.get(threadId) ?? { holders: new Set(), attached: false, steps: pLimit(1) };
    this.byThread.set(threadId, subscription);
    return subscription;
  }

  private async attach(threadId: string, subscription: Subscription, wantsLastTurn = false): Promise<ResumeResult> {
    const asked = this.requests.all;
    const resumed = await this.client.request('thread/resume', {
      threadId,
      initialTurnsPage: wantsLastTurn ? { limit: 1, itemsView: 'full' } : undefined,
    });
    const { currentState } = resumed;
    subscription.attached = true;
    this.hasSnapshots = currentState !== undefined;
    if (currentState) {
      const open = new Set(currentState.pendingRequests.map(({ requestId }) => requestId));
      this.requests.withdraw(
        request => request.threadId === threadId && asked.includes(request) && !open.has(request.requestId),
      );
    }
    if (!currentState || this.client.capabilities.threadSubscriptions) {
      await this.client.request('thread/subscribe', { threadId }).catch((error: unknown) => {
        if (!isRpcError(error, 'MethodNotFound')) throw error;
      });
    }
    return resumed;
  }
}

import { EventEmitter } from 'node:events';
import { threadIdOf, type ServerNotification } from '../../protocol/serverMessages';
import { requestKey, type PendingRequest } from '../../protocol/threadFacts';
import type { Answers, ApprovalReply } from '../../protocol/threads';
import { deferred } from '../../system/async';
import type { AppServerClient } from '../connection/appServerClient';

export type Reply = ApprovalReply | { answers: Answers };

interface Entry {
  request: PendingRequest;
  /** One for each time that the server has asked. */
  replies: ((reply: Reply | undefined) => void)[];
  typedReason?: string;
}

/** The approvals and questions that wait for an answer on one connection. */
export class PendingRequests extends EventEmitter<{ change: [] }> {
  private readonly entries = new Map<string, Entry>();

  constructor(client: AppServerClient) {
    super();
    this.setMaxListeners(0);
    client.onRequest('item/approval/request', request => this.wait({ ...request, kind: 'approval' }));
    client.onRequest('item/tool/requestUserInput', request => this.wait({ ...request, kind: 'question' }));
    client.on('notification', notification => this.observe(notification));
    client.on('close', () => this.withdraw(() => true));
  }

  get all(): PendingRequest[] {
    return [...this.entries.values()].map(({ request }) => request);
  }

  get(key: string): PendingRequest | undefined {
    return this.entries.get(key)?.request;
  }

  /** What the user has typed so far, which goes with a denial from whichever button or key. */
  keepReason(key: string, text: string): void {
    const entry = this.entries.get(key);
    if (entry) entry.typedReason = text.trim() || undefined;
  }

  /** The reply's own reason, or else the typed one. */
  reasonFor(key: string, reply: Reply): string | undefined {
    const isDenial = 'decision' in reply && reply.decision === 'decline';
    return isDenial ? (reply.reason ?? this.entries.get(key)?.typedReason) : undefined;
  }

  /** False when it was no longer waiting, in which case nothing is sent. */
  answer(key: string, reply: Reply): boolean {
    const entry = this.entries.get(key);
    if (!entry) return false;
    const reason = this.reasonFor(key, reply);
    this.entries.delete(key);
    for (const send of entry.replies) send(reason ? { ...reply, reason } : reply);
    this.emit('change');
    return true;
  }

  /** Closes requests without deciding them. */
  withdraw(matches: (request: PendingRequest) => boolean): void {
    const gone = [...this.entries].filter(([, { request }]) => matches(request));
    for (const [key, { replies }] of gone) {
      this.entries.delete(key);
      for (const send of replies) send(undefined);
    }
    if (gone.length > 0) this.emit('change');
  }

  private async wait<Result>(request: PendingRequest): Promise<Result> {
    const answer = deferred<Reply | undefined>();
    const key = requestKey(request);
    const earlier = this.entries.get(key);
    this.entries.set(key, { ...earlier, request, replies: [...(earlier?.replies ?? []), answer.resolve] });
    this.emit('change');
    const reply = await answer.promise;
    if (!reply) throw new Error('The request is no longer open.');
    return reply as Result;
  }

  private observe(notification: ServerNotification): void {
    const inThread = (request: PendingRequest): boolean => request.threadId === threadIdOf(notification);
    switch (notification.method) {
      case 'item/approval/resolved':
      case 'item/tool/requestUserInput/resolved': {
        const { item, turnId = item.turnId } = notification.params;
        const { requestId } = (item.payload ?? {}) as { requestId?: unknown };
        return this.withdraw(
          request => inThread(request) && request.turnId === turnId && request.requestId === requestId,
        );
      }
      case 'turn/completed':
      case 'turn/failed':
      case 'turn/cancelled':
        return this.withdraw(request => inThread(request) && request.turnId === notification.params.turn.id);
      case 'thread/deleted':
        return this.withdraw(inThread);
    }
  }
}

import { EventEmitter } from 'node:events';
import { threadIdOf, type ServerNotification } from '../protocol/serverMessages';
import { promptKey, type Prompt } from '../protocol/threadFacts';
import type { Answers, ApprovalDecision } from '../protocol/threads';
import { deferred } from '../system/async';
import type { AppServerClient } from './connection/appServerClient';

export type PromptReply = { decision: ApprovalDecision } | { answers: Answers };

interface Pending {
  prompt: Prompt;
  /** One for each time that the server has asked. */
  replies: ((reply: PromptReply | undefined) => void)[];
}

/** The approvals and questions that wait for an answer on one connection. */
export class Prompts extends EventEmitter<{ change: [] }> {
  private readonly pending = new Map<string, Pending>();

  constructor(client: AppServerClient) {
    super();
    client.onRequest('item/approval/request', request => this.wait({ ...request, kind: 'approval' }));
    client.onRequest('item/tool/requestUserInput', request => this.wait({ ...request, kind: 'question' }));
    client.on('notification', notification => this.observe(notification));
    client.on('close', () => this.withdraw(() => true));
  }

  get all(): Prompt[] {
    return [...this.pending.values()].map(({ prompt }) => prompt);
  }

  /** False when it was no longer waiting, in which case nothing is sent. */
  answer(key: string, reply: PromptReply): boolean {
    const pending = this.pending.get(key);
    if (!pending) return false;
    this.pending.delete(key);
    for (const send of pending.replies) send(reply);
    this.emit('change');
    return true;
  }

  /** Closes prompts without deciding them. */
  withdraw(matches: (prompt: Prompt) => boolean): void {
    const gone = [...this.pending].filter(([, { prompt }]) => matches(prompt));
    for (const [key, { replies }] of gone) {
      this.pending.delete(key);
      for (const send of replies) send(undefined);
    }
    if (gone.length > 0) this.emit('change');
  }

  private async wait<Reply>(prompt: Prompt): Promise<Reply> {
    const answer = deferred<PromptReply | undefined>();
    const key = promptKey(prompt);
    this.pending.set(key, { prompt, replies: [...(this.pending.get(key)?.replies ?? []), answer.resolve] });
    this.emit('change');
    const reply = await answer.promise;
    if (!reply) throw new Error('The request is no longer open.');
    return reply as Reply;
  }

  private observe(notification: ServerNotification): void {
    const inThread = (prompt: Prompt): boolean => prompt.threadId === threadIdOf(notification);
    switch (notification.method) {
      case 'item/approval/resolved':
      case 'item/tool/requestUserInput/resolved': {
        const { item, turnId = item.turnId } = notification.params;
        return this.withdraw(
          prompt => inThread(prompt) && prompt.turnId === turnId && prompt.requestId === item.payload?.requestId,
        );
      }
      case 'turn/completed':
      case 'turn/failed':
      case 'turn/cancelled':
        return this.withdraw(prompt => inThread(prompt) && prompt.turnId === notification.params.turn.id);
      case 'thread/deleted':
        return this.withdraw(inThread);
    }
  }
}

import { deferred } from '../system/async';
import type { Log } from '../system/logFile';
import type { AgentSession, SessionListener, ToolCall, TurnRequest } from './agent';
import { approvalSubject, isApproved, type PendingApproval } from './approvals';
import { Refusal, TurnFailure } from './errors';
import type { AgentSessionRef, Decision, Item, PlanEntry, ThreadEvent, ThreadHeader, Turn } from './model';
import { ToolItems } from './toolItems';
import { TurnItems } from './turnItems';

/** What a turn needs from its thread. `save` and `change` throw when the disk does not take it. */
export interface TurnHost {
  workspace: string;
  log: Log;
  header(): ThreadHeader;
  nextSeq(): number;
  save(item: Item): void;
  change(change: Partial<ThreadHeader>): void;
  emit(event: ThreadEvent): void;
  activityChanged(): void;
  enter(phase: 'running' | 'stopping'): void;
}

/** A turn while it runs: what the agent reports becomes items, and what it asks waits here for an answer. */
export class ActiveTurn implements SessionListener {
  readonly items: TurnItems;
  readonly approvals = new Map<string, PendingApproval>();
  private readonly tools: ToolItems;
  private readonly interruption = new AbortController();
  private message?: { item: Item; id?: string };
  private failure?: TurnFailure;
  private approvalCount = 0;
  private ended = false;

  constructor(
    readonly turn: Turn,
    private readonly canApprove: boolean,
    private readonly host: TurnHost,
  ) {
    this.items = new TurnItems(turn.id, {
      nextSeq: () => host.nextSeq(),
      save: item => this.store(() => host.save(item)),
      emit: event => host.emit(event),
    });
    this.tools = new ToolItems(this.items, host.workspace);
  }

  /** However the agent ends, that is a state of the turn. */
  async run(session: AgentSession, request: TurnRequest): Promise<Turn> {
    const outcome = await session.prompt(request, this.interruption.signal).catch((error: unknown) => {
      if (!this.interruption.signal.aborted) this.failure ??= this.failureFrom(error);
    });
    this.settleApprovals('cancel');
    this.endMessage();
    this.tools.closeAll();
    this.ended = true;
    if (outcome?.stoppedEarly)
      this.items.add({ type: 'systemNotice', kind: 'stoppedEarly', text: outcome.stoppedEarly });
    const failure = this.failure && { code: this.failure.code, message: this.failure.message };
    if (failure) this.items.add({ type: 'error', ...failure });
    const status = failure
      ? 'failed'
      : outcome?.cancelled || this.interruption.signal.aborted
        ? 'cancelled'
        : 'completed';
    return { ...this.turn, status, failure, usage: outcome?.usage, completedAt: new Date().toISOString() };
  }

  get stopped(): AbortSignal {
    return this.interruption.signal;
  }

  interrupt(): void {
    this.host.enter('stopping');
    this.interruption.abort();
    this.settleApprovals('cancel');
  }

  settleApprovals(decision: Decision): void {
    for (const approval of this.approvals.values()) approval.settle(decision);
  }

  session(session: AgentSessionRef, contextLost: boolean): void {
    this.host.enter('running');
    const { session: known, config } = this.host.header();
    if (known?.sessionId !== session.sessionId || config.providerId === undefined) {
      this.store(() =>
        this.host.change({ session, config: { ...config, providerId: config.providerId ?? session.providerId } }),
      );
    }
    const text = 'The agent could not restore this conversation, so it does not know the messages above.';
    if (contextLost) this.items.add({ type: 'systemNotice', kind: 'contextLost', text });
  }

  text(type: 'agentMessage' | 'reasoningContent', text: string, messageId?: string): void {
    if (!text || this.ended) return;
    if (this.message?.item.body.type !== type || this.message.id !== messageId) {
      this.endMessage();
      this.message = { item: this.items.start({ type, text: '' }), id: messageId };
    }
    this.items.append(this.message.item, text);
  }

  tool(call: ToolCall): void {
    if (this.ended) return;
    if (!this.tools.knows(call.id)) this.endMessage();
    // Several agents report a command that was cut short as completed.
    const cutShort = this.interruption.signal.aborted && call.kind === 'command';
    this.tools.update(cutShort ? { ...call, status: 'running' } : call);
  }

  plan(plan: PlanEntry[]): void {
    if (this.ended) return;
    this.store(() => this.host.change({ plan }));
    this.host.emit({ type: 'plan', plan });
  }

  approve(call: ToolCall, withdrawn: AbortSignal): Promise<Decision> {
    if (this.ended || this.interruption.signal.aborted) return Promise.resolve('cancel');
    this.tool(call);
    this.tools.settleArguments(call.id);
    const subject = approvalSubject(`approval_${++this.approvalCount}`, call, this.host.workspace);
    const { requestId, callId, scopeKey } = subject;
    const item = this.items.add({ type: 'approvalRequest', subject });
    const answer = deferred<Decision>();
    const settle = (decision: Decision): void => {
      if (!this.approvals.delete(requestId)) return;
      const { allowedScopes } = this.host.header();
      if (decision === 'acceptForSession' && !allowedScopes.includes(scopeKey))
        this.store(() => this.host.change({ allowedScopes: [...allowedScopes, scopeKey] }));
      const response = this.items.start({ type: 'approvalResponse', requestId, callId, decision });
      this.host.emit({ type: 'approvalResolved', item: response });
      this.items.complete(response);
      this.tools.decided(callId, isApproved(decision));
      this.host.activityChanged();
      answer.resolve(decision);
    };
    this.approvals.set(requestId, { item, settle });
    const { config, allowedScopes, name } = this.host.header();
    if (withdrawn.aborted || this.interruption.signal.aborted) settle('cancel');
    else if (config.approvalPolicy === 'deny') settle('decline');
    else if (allowedScopes.includes(scopeKey)) settle('acceptForSession');
    else if (!this.canApprove) settle('decline');
    else {
      withdrawn.addEventListener('abort', () => settle('cancel'));
      this.host.activityChanged();
      this.host.emit({ type: 'approvalRequested', item, name });
    }
    return answer.promise;
  }

  private endMessage(): void {
    if (this.message) this.items.complete(this.message.item);
    this.message = undefined;
  }

  /** Work that cannot be recorded must not go on. */
  private store(write: () => void): void {
    try {
      write();
    } catch (error) {
      this.failure ??= this.failureFrom(error);
      this.interruption.abort();
      queueMicrotask(() => this.settleApprovals('cancel'));
    }
  }

  private failureFrom(error: unknown): TurnFailure {
    if (error instanceof TurnFailure) return error;
    if (error instanceof Refusal) return new TurnFailure('storageFailed', error.message);
    this.host.log(`A turn failed unexpectedly: ${(error as Error).stack}`);
    return new TurnFailure('internal', "The turn failed unexpectedly. The Hub's log has the cause.");
  }
}

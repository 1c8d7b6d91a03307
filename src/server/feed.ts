import type { ClientCapabilities } from '../protocol/clientRequests';
import { isDelta, type ServerNotification } from '../protocol/serverMessages';
import type { AutomationEvent } from '../runtime/automations/model';
import type { Item, RequestItem, RuntimeEvent, Turn } from '../runtime/history/model';
import type { Job, JobRequest } from '../runtime/jobs/job';
import type { Runtime } from '../runtime/runtime';
import { automationNotification } from './automationWire';
import { replyFrom } from './fromWire';
import { isFeedEvent, notificationsFor } from './notifications';
import type { Outbox } from './outbox';
import { wireJobUpdate, wireRequest } from './toWire';
import { itemsOfEndedTurn } from './turnItems';

/** One connection's share of the runtime's events: which threads it follows, and what it said that it can take. */
export class Feed {
  private readonly attached = new Map<string, () => void>();
  /** Threads in which it started the running turn. Older clients expect that turn's events without attaching. */
  private readonly followed = new Set<string>();
  private disposed = false;

  constructor(
    private readonly runtime: Runtime,
    private readonly capabilities: ClientCapabilities,
    private readonly outbox: Outbox,
    private readonly ask: (method: string, params: object) => Promise<unknown>,
  ) {}

  start(): void {
    this.runtime.on('event', this.forward).on('automation', this.forwardAutomation);
  }

  get abilities(): { canApprove: boolean; canAnswer: boolean } {
    const { approvalSupport, requestUserInputSupport } = this.capabilities;
    return { canApprove: approvalSupport !== false, canAnswer: requestUserInputSupport === true };
  }

  /** The caller follows its job, also without attaching to the thread. */
  jobRequest<Id extends string | undefined>(threadId: Id, operationId?: string | null): JobRequest & { threadId: Id } {
    const onUpdate = (job: Job): void => {
      if (this.disposed) return;
      if (!this.isAttached(threadId ?? '')) this.notify(wireJobUpdate(threadId ?? '', job));
      if (operationId && job.progress !== undefined)
        this.notify({
          method: 'changes/writing',
          params: { operationId, done: Math.floor(job.progress * 1000), total: 1000 },
        });
    };
    return { id: operationId ?? undefined, threadId, onUpdate };
  }

  private notify(notification: ServerNotification): void {
    if (this.takes(notification)) this.outbox.notify(notification);
  }

  isAttached(threadId: string): boolean {
    return this.attached.has(threadId);
  }

  wants(item: Item): boolean {
    return item.body.type !== 'commandExecution' || this.capabilities.commandExecutionStreaming === true;
  }

  /** Attaches, or starts afresh, and repeats the thread's open requests and its job's output. */
  attach(threadId: string): void {
    // An operation may run after its connection has closed.
    if (this.disposed) return;
    const { thread, release } = this.runtime.threads.hold(threadId);
    this.detach(threadId);
    this.attached.set(threadId, release);
    for (const { item } of thread.requests) this.askClient(threadId, item);
    const { job } = thread.activity;
    if (job) this.notify(wireJobUpdate(threadId, job));
  }

  detach(threadId: string): void {
    this.attached.get(threadId)?.();
    this.attached.delete(threadId);
    this.followed.delete(threadId);
    this.outbox.resynced(threadId);
  }

  followTurn(threadId: string, start: () => Turn): Turn {
    let keep = this.followed.has(threadId);
    this.followed.add(threadId);
    try {
      const turn = start();
      keep ||= turn.status === 'running';
      return turn;
    } finally {
      if (!keep) this.followed.delete(threadId);
    }
  }

  dispose(): void {
    this.disposed = true;
    this.runtime.off('event', this.forward).off('automation', this.forwardAutomation);
    for (const threadId of this.attached.keys()) this.detach(threadId);
  }

  private readonly forward = (event: RuntimeEvent): void => {
    const { threadId = '' } = event;
    if (isFeedEvent(event) && !this.attached.has(threadId) && !this.followed.has(threadId)) return;
    if ('item' in event && event.item && !this.wants(event.item)) return;
    if (event.type === 'agentsChanged' && this.capabilities.configChange === false) return;
    const itemsOf = (turnId: string): Item[] =>
      this.runtime.threads.use(threadId, thread => itemsOfEndedTurn(thread, turnId)).filter(item => this.wants(item));
    for (const notification of notificationsFor(event, this.runtime.workspace, itemsOf)) this.notify(notification);
    if (event.type === 'approvalRequested' || event.type === 'questionAsked') this.askClient(threadId, event.item);
    if (event.type === 'turnEnded') this.followed.delete(threadId);
    if (event.type === 'deleted') this.detach(threadId);
  };

  private readonly forwardAutomation = (event: AutomationEvent): void => this.notify(automationNotification(event));

  private takes(notification: ServerNotification): boolean {
    const { streamingSupport, optOutNotificationMethods } = this.capabilities;
    return (
      !optOutNotificationMethods?.includes(notification.method) &&
      (streamingSupport !== false || !isDelta(notification))
    );
  }

  /** An error or a malformed reply counts as no reply. */
  private askClient(threadId: string, item: RequestItem): void {
    const { method, params } = wireRequest(threadId, item);
    if (!this.abilities[method === 'item/approval/request' ? 'canApprove' : 'canAnswer']) return;
    this.ask(method, params)
      .then(result =>
        this.runtime.threads.use(threadId, thread =>
          thread.answer(item.turnId, params.requestId, replyFrom(method, result)),
        ),
      )
      .catch(() => {});
  }
}

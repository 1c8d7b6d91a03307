import { AbstractMessageWriter, Message, type NotificationMessage, type ResponseMessage } from 'vscode-jsonrpc/node';
import { isDelta, type ServerNotification } from '../protocol/serverMessages';
import type { Transport } from '../transport/transport';

const DRAIN_CHECK_MS = 100;
/** A client that opted in loses only deltas at the limit. This much further, it is closed like any other. */
const HARD_LIMIT_FACTOR = 4;

/** All that a connection sends. It puts a reply before the events that its request caused, and bounds what a slow client costs. */
export class Outbox extends AbstractMessageWriter {
  /** Set when the client opts in to sequence numbers and resyncing. */
  sequenced = false;
  onReply: (id: ResponseMessage['id']) => void = () => {};
  private sequence = 0;
  private held?: { until: ResponseMessage['id']; messages: Message[] };
  /** Threads whose deltas are dropped until the client resumes them, with the count that it has not been told. */
  private readonly lagging = new Map<string, { dropped: number; told: boolean }>();
  private drainTimer?: NodeJS.Timeout;

  constructor(
    private readonly transport: Transport,
    private readonly maxUnsentBytes: number,
  ) {
    super();
  }

  holdUntilReply(id: ResponseMessage['id']): void {
    this.held ??= { until: id, messages: [] };
  }

  release(): void {
    const { messages = [] } = this.held ?? {};
    this.held = undefined;
    for (const message of messages) this.send(message);
  }

  notify(notification: ServerNotification): void {
    if (this.sequenced && isDelta(notification) && this.drops(notification.params.threadId)) return;
    const params = this.sequenced ? { ...notification.params, sequence: ++this.sequence } : notification.params;
    const message: NotificationMessage = { jsonrpc: '2.0', method: notification.method, params };
    void this.write(message);
  }

  resynced(threadId: string): void {
    this.lagging.delete(threadId);
  }

  write(message: Message): Promise<void> {
    if (Message.isResponse(message)) {
      this.send(message);
      this.onReply(message.id);
      if (this.held?.until === message.id) this.release();
    } else if (this.held) this.held.messages.push(message);
    else this.send(message);
    return Promise.resolve();
  }

  end(): void {
    this.transport.writer.end();
  }

  override dispose(): void {
    clearInterval(this.drainTimer);
    super.dispose();
  }

  private send(message: Message): void {
    if (this.transport.backlog() > this.maxUnsentBytes * (this.sequenced ? HARD_LIMIT_FACTOR : 1))
      this.transport.destroy();
    else void this.transport.writer.write(message);
  }

  private drops(threadId: string): boolean {
    const lag = this.lagging.get(threadId) ?? { dropped: 0, told: false };
    if (lag.dropped === 0 && this.transport.backlog() <= this.maxUnsentBytes) return false;
    lag.dropped++;
    this.lagging.set(threadId, lag);
    if (!lag.told) this.drainTimer ??= setInterval(() => this.tellOnceDrained(), DRAIN_CHECK_MS).unref();
    return true;
  }

  private tellOnceDrained(): void {
    if (this.transport.backlog() > this.maxUnsentBytes / 2) return;
    clearInterval(this.drainTimer);
    this.drainTimer = undefined;
    for (const [threadId, lag] of this.lagging) {
      if (!lag.told) this.notify({ method: 'stream/lagged', params: { threadId, dropped: lag.dropped } });
      lag.told = true;
    }
  }
}

import { AbstractMessageWriter, Message, type NotificationMessage, type ResponseMessage } from 'vscode-jsonrpc/node';
import { isDelta, threadIdOf, type ServerNotification } from '../protocol/serverMessages';
import type { Transport } from '../transport/transport';

const DRAIN_CHECK_MS = 100;
/** A client that opted in loses only deltas at the limit. This much further, it is closed like any other. */
const HARD_LIMIT_FACTOR = 4;

type RequestId = ResponseMessage['id'];

/** A message that waits, or the place of a reply that has not come. With no thread, such a place holds up everything. */
interface Held {
  threadId?: string;
  message?: Message;
  replyTo?: RequestId;
}

/** All that a connection sends. It puts a reply before the events that its request caused, and bounds what a slow client costs. */
export class Outbox extends AbstractMessageWriter {
  /** Set when the client opts in to sequence numbers and resyncing. */
  sequenced = false;
  onReply: (id: RequestId) => void = () => {};
  private sequence = 0;
  private held: Held[] = [];
  /** Threads whose deltas are dropped until the client resumes them, with the count that it has not been told. */
  private readonly lagging = new Map<string, { dropped: number; told: boolean }>();
  private drainTimer?: NodeJS.Timeout;

  constructor(
    private readonly transport: Transport,
    private readonly maxUnsentBytes: number,
  ) {
    super();
  }

  /** What is sent from now on, of one thread or of all, follows this request's reply. */
  holdUntilReply(id: RequestId, threadId?: string): void {
    this.held.push({ replyTo: id, threadId });
  }

  release(id: RequestId): void {
    this.held = this.held.filter(({ replyTo, message }) => replyTo !== id || message);
    this.flush();
  }

  notify(notification: ServerNotification): void {
    if (this.sequenced && isDelta(notification) && this.drops(notification.params.threadId)) return;
    const message: NotificationMessage = { jsonrpc: '2.0', method: notification.method, params: notification.params };
    this.pass(message, threadIdOf(notification));
  }

  resynced(threadId: string): void {
    this.lagging.delete(threadId);
  }

  write(message: Message): Promise<void> {
    if (Message.isResponse(message)) {
      const place = this.held.find(({ replyTo }) => replyTo === message.id);
      if (place) place.message = message;
      else this.send(message);
      this.onReply(message.id);
      this.release(message.id);
    } else this.pass(message, (message as { params?: { threadId?: string } }).params?.threadId);
    return Promise.resolve();
  }

  end(): void {
    this.transport.writer.end();
  }

  override dispose(): void {
    clearInterval(this.drainTimer);
    super.dispose();
  }

  private pass(message: Message, threadId?: string): void {
    if (this.held.length === 0) return this.send(message);
    this.held.push({ message, threadId });
    this.flush();
  }

  private flush(): void {
    const waiting = new Set<string | undefined>();
    this.held = this.held.filter(({ message, threadId }) => {
      const waits = !message || waiting.has(undefined) || waiting.has(threadId);
      if (waits) waiting.add(threadId);
      else this.send(message);
      return waits;
    });
  }

  private send(message: Message): void {
    if (this.sequenced && Message.isNotification(message))
      message.params = { ...message.params, sequence: ++this.sequence };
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

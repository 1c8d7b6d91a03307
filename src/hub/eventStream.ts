import type { ServerResponse } from 'node:http';
import type { HubEvent } from '../protocol/hub';

/** Room for a few notifications of the largest size. */
const MAX_UNSENT_BYTES = 4 * 1024 * 1024;

/** Fans events out to subscribers. Nothing is kept for those who come later. */
export class EventStream {
  private readonly subscribers = new Set<ServerResponse>();
  private readonly keepAlive: NodeJS.Timeout;

  constructor(keepAliveMs: number) {
    this.keepAlive = setInterval(() => this.write(': keep-alive\n\n'), keepAliveMs).unref();
  }

  get subscriberCount(): number {
    return this.subscribers.size;
  }

  subscribe(response: ServerResponse): void {
    response.writeHead(200, { 'content-type': 'text/event-stream; charset=utf-8', 'cache-control': 'no-store' });
    response.write(': connected\n\n');
    this.subscribers.add(response.on('close', () => this.subscribers.delete(response)));
  }

  publish(event: HubEvent): void {
    this.write(`event: ${event.kind}\ndata: ${JSON.stringify(event)}\n\n`);
  }

  close(): void {
    clearInterval(this.keepAlive);
    for (const response of this.subscribers) response.end();
    this.subscribers.clear();
  }

  private write(text: string): void {
    const bytes = Buffer.from(text);
    for (const response of this.subscribers) {
      if (response.writableLength > MAX_UNSENT_BYTES) response.destroy();
      else response.write(bytes);
    }
  }
}

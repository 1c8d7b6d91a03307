import type { IncomingMessage } from 'node:http';
import { createParser } from 'eventsource-parser';
import { EVENTS_PATH, hubEvent, type HubEvent } from '../../protocol/hub';
import { HubError } from '../../protocol/hubErrors';
import { withDeadline } from '../../system/async';
import { errorMessage, parseJson } from '../../system/errors';
import { openRequest } from './http';
import { hubErrorFrom, type HubClient } from './hubClient';

const OPEN_TIMEOUT_MS = 5000;

interface Listener {
  onEvent(event: HubEvent): void;
  /** A silent stream was replaced, so events may have been missed. */
  onGap(): void;
  onEnd(): void;
}

/**
 * A Hub's event stream. DotCraft sends no keep-alives, so a quiet stream cannot be told from a dead one:
 * after `silenceMs` a second stream is opened, and only then is the first one closed.
 */
export class HubEventStream {
  private current?: AbortController;
  private silence?: NodeJS.Timeout;
  private closed = false;
  /** Events of the latest handover, which both streams may carry. */
  private handover?: Map<string, AbortController>;

  constructor(
    private readonly hub: HubClient,
    private readonly silenceMs: number,
    private readonly listener: Listener,
  ) {}

  async open(): Promise<void> {
    const stream = new AbortController();
    try {
      await withDeadline(
        this.subscribe(stream),
        OPEN_TIMEOUT_MS,
        () => new HubError('hubUnavailable', 'The Hub did not open its event stream.'),
      );
    } catch (error) {
      stream.abort();
      throw error;
    }
    if (this.closed) return stream.abort();
    const previous = this.current;
    this.current = stream;
    previous?.abort();
    this.silence = setTimeout(() => this.replace(), this.silenceMs).unref();
  }

  close(): void {
    this.closed = true;
    clearTimeout(this.silence);
    this.current?.abort();
  }

  private replace(): void {
    this.silence = undefined;
    this.handover = new Map();
    this.open().then(
      () => this.closed || this.listener.onGap(),
      () => this.end(),
    );
  }

  private end(): void {
    if (this.closed) return;
    this.close();
    this.listener.onEnd();
  }

  private async subscribe(stream: AbortController): Promise<void> {
    const response = await openRequest(new URL(EVENTS_PATH, this.hub.baseUrl), {
      token: this.hub.token,
      headers: { accept: 'text/event-stream' },
      signal: stream.signal,
    }).catch((error: unknown) => {
      throw new HubError('hubUnavailable', `The Hub cannot be reached: ${errorMessage(error)}.`);
    });
    if (response.statusCode !== 200) throw hubErrorFrom(response.statusCode ?? 500, undefined);
    // A stream that breaks has ended like any other.
    void this.read(response, stream)
      .catch(() => {})
      .then(() => this.current === stream && this.end());
  }

  private async read(response: IncomingMessage, stream: AbortController): Promise<void> {
    const parser = createParser({
      onComment: () => this.silence?.refresh(),
      onEvent: ({ data }) => this.receive(data, stream),
    });
    for await (const text of response.setEncoding('utf8')) parser.feed(text as string);
  }

  private receive(data: string, stream: AbortController): void {
    this.silence?.refresh();
    const firstCarrier = this.handover?.get(data);
    if (this.closed || (firstCarrier && firstCarrier !== stream)) return;
    if (!this.silence) this.handover?.set(data, stream);
    const event = hubEvent.safeParse(parseJson(data));
    if (event.success) this.listener.onEvent(event.data);
  }
}

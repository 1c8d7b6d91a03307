import {
  AbstractMessageReader,
  AbstractMessageWriter,
  type DataCallback,
  type Disposable,
  type Message,
  type MessageReader,
  type MessageWriter,
} from 'vscode-jsonrpc/node';

/** The longest message that a client takes. */
export const MAX_INCOMING_BYTES = 128 * 1024 * 1024;

export interface Transport {
  /** Reports text that is not JSON through `onError`, as a `SyntaxError`. */
  reader: MessageReader;
  writer: MessageWriter;
  /** Bytes that were written and that the peer has not taken yet. */
  backlog(): number;
  /** Drops the link at once, unsent bytes included. */
  destroy(): void;
}

/** A link that carries one JSON message at a time. */
export interface TextChannel {
  open(onText: (text: string) => void, onClose: () => void): void;
  send(text: string): void;
  end(): void;
  backlog(): number;
  destroy(): void;
}

class ChannelReader extends AbstractMessageReader {
  constructor(private readonly channel: TextChannel) {
    super();
  }

  listen(callback: DataCallback): Disposable {
    this.channel.open(
      text => {
        try {
          callback(JSON.parse(text) as Message);
        } catch (error) {
          this.fireError(error);
        }
      },
      () => this.fireClose(),
    );
    return { dispose: () => this.channel.end() };
  }
}

class ChannelWriter extends AbstractMessageWriter {
  constructor(private readonly channel: TextChannel) {
    super();
  }

  write(message: Message): Promise<void> {
    this.channel.send(JSON.stringify(message));
    return Promise.resolve();
  }

  end(): void {
    this.channel.end();
  }
}

export function transportOver(channel: TextChannel): Transport {
  return {
    reader: new ChannelReader(channel),
    writer: new ChannelWriter(channel),
    backlog: () => channel.backlog(),
    destroy: () => channel.destroy(),
  };
}

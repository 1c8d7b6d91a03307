import {
  createMessageConnection,
  Emitter,
  type ConnectionOptions,
  type Message,
  type MessageConnection,
  type MessageReader,
} from 'vscode-jsonrpc/node';
import type { Transport } from './transport';

const DRAINED = { jsonrpc: '2.0', method: '$/drained' };

interface Options extends ConnectionOptions {
  /** Sees each message before it is queued, and drops it by returning false. */
  admit?: (message: Message) => boolean;
}

/**
 * A connection that disposes itself once the link has closed and every received message has been handled.
 * Disposing on close, as is usual, would drop the messages that are still queued.
 */
export function createConnection(
  { reader, writer }: Pick<Transport, 'reader' | 'writer'>,
  { admit, ...options }: Options = {},
): MessageConnection {
  const drainingReader: MessageReader = {
    onError: reader.onError,
    onPartialMessage: reader.onPartialMessage,
    onClose: new Emitter<void>().event,
    listen(callback) {
      reader.onClose(() => callback(DRAINED));
      return reader.listen(message => {
        if (!admit || admit(message)) callback(message);
      });
    },
    dispose: () => reader.dispose(),
  };
  const connection = createMessageConnection(drainingReader, writer, undefined, options);
  connection.onNotification(DRAINED.method, () => connection.dispose());
  return connection;
}

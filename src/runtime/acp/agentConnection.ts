import type { ChildProcessWithoutNullStreams } from 'node:child_process';
import { Readable, Writable } from 'node:stream';
import {
  client,
  ndJsonStream,
  RequestError,
  type AnyMessage,
  type ClientConnection,
  type SessionNotification,
} from '@agentclientprotocol/sdk';
import { errorMessage } from '../../system/errors';
import type { Log } from '../../system/logFile';
import { FileRefusal } from '../files/editor';
import type { AcpSession } from './session';

const RESOURCE_NOT_FOUND = -32002;
const INTERNAL_ERROR = -32603;

export type ErrorStyle = 'standard' | 'bareString' | 'unreadable';

interface Handlers {
  sessions: Map<string, AcpSession>;
  onFileRead: () => void;
  /** How this agent can be told of an error. It is known only after the handshake. */
  errorStyle: () => ErrorStyle;
  log: Log;
}

/** The reason goes in the message, which is all that most agents show their model. */
function fileError(error: unknown): never {
  throw new RequestError(
    error instanceof FileRefusal && error.missing ? RESOURCE_NOT_FOUND : INTERNAL_ERROR,
    errorMessage(error),
  );
}

/** Speaks ACP over a child's stdio, and routes what the agent sends to its sessions. */
export function connectAgent(
  child: ChildProcessWithoutNullStreams,
  { sessions, onFileRead, errorStyle, log }: Handlers,
): ClientConnection {
  const session = (sessionId: string): AcpSession => {
    const found = sessions.get(sessionId);
    if (!found) throw RequestError.invalidParams(undefined, 'unknown session');
    return found;
  };
  // Updates bypass the SDK's dispatch: they must be handled before the reply that follows them, and are most of the traffic.
  const withoutUpdates = new TransformStream<AnyMessage, AnyMessage>({
    transform(message, controller) {
      if (!('method' in message) || message.method !== 'session/update') return controller.enqueue(message);
      try {
        const { sessionId, update } = message.params as SessionNotification;
        sessions.get(sessionId)?.update(update);
      } catch (error) {
        log(`Ignored a malformed update from the agent: ${errorMessage(error)}`);
      }
    },
  });
  const { readable, writable } = ndJsonStream(
    Writable.toWeb(child.stdin),
    Readable.toWeb(child.stdout) as ReadableStream<Uint8Array>,
  );
  const writer = writable.getWriter();
  const withErrorStyle = new WritableStream<AnyMessage>({
    write: message =>
      writer.write(
        'error' in message && errorStyle() === 'bareString'
          ? { ...message, error: message.error.message as never }
          : message,
      ),
  });
  const readError = (error: unknown): string =>
    error instanceof FileRefusal && error.missing && errorStyle() === 'unreadable' ? '' : fileError(error);
  return client({ name: 'dotcraft-hub' })
    .onRequest('session/request_permission', ({ params, signal }) =>
      session(params.sessionId).requestPermission(params, signal),
    )
    .onRequest('fs/read_text_file', async ({ params: { sessionId, path, line, limit } }) => {
      onFileRead();
      return {
        content: await session(sessionId)
          .files.read(path, line ?? undefined, limit ?? undefined)
          .catch(readError),
      };
    })
    .onRequest('fs/write_text_file', async ({ params: { sessionId, path, content } }) => {
      await session(sessionId).writeFile(path, content).catch(fileError);
      return {};
    })
    .connect({ readable: readable.pipeThrough(withoutUpdates), writable: withErrorStyle });
}

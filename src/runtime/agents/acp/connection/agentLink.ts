import type { ChildProcessWithoutNullStreams } from 'node:child_process';
import {
  client,
  RequestError,
  type AnyMessage,
  type ClientConnection,
  type CreateElicitationRequest,
  type CreateElicitationResponse,
  type RequestPermissionRequest,
  type RequestPermissionResponse,
} from '@agentclientprotocol/sdk';
import { errorMessage, parseJson } from '../../../../system/errors';
import { FileRefusal } from '../../../checkouts/files/editor';
import type { FileSession } from '../../../checkouts/files/fileSession';
import { asList, asObject } from '../loose';

const RESOURCE_NOT_FOUND = -32002;
const INTERNAL_ERROR = -32603;
const MAX_LINE_LENGTH = 32 * 1024 * 1024;

export type ErrorStyle = 'standard' | 'bareString' | 'unreadable';

/** Answers the requests that an agent makes in one session. */
export interface LinkedSession {
  files: FileSession;
  writeFile(path: string, content: string): Promise<void>;
  requestPermission(request: RequestPermissionRequest, withdrawn: AbortSignal): Promise<RequestPermissionResponse>;
  elicit(request: CreateElicitationRequest, withdrawn: AbortSignal): Promise<CreateElicitationResponse>;
}

interface Handlers {
  session: (sessionId: string) => LinkedSession | undefined;
  /** For a question that belongs to no session. */
  elicit: (request: CreateElicitationRequest) => Promise<CreateElicitationResponse>;
  notified: (method: string, params: unknown) => void;
  onFileRead: () => void;
  onOverlongLine: () => void;
  /** How this agent can be told of an error. It is known only after the handshake. */
  errorStyle: () => ErrorStyle;
}

/** The reason goes in the message, which is all that most agents show their model. */
function fileError(error: unknown): never {
  const kind = error instanceof FileRefusal ? error.kind : undefined;
  // With this, Qwen Code reads its own files outside the folder by itself.
  const data = kind === 'outside' ? { errorKind: 'path_outside_workspace' } : undefined;
  throw new RequestError(kind === 'missing' ? RESOURCE_NOT_FOUND : INTERNAL_ERROR, errorMessage(error), data);
}

/** The SDK's own parser refuses a request that has an option of a kind that it does not know. */
function permissionRequest(params: unknown): RequestPermissionRequest {
  const { sessionId, toolCall, options } = asObject(params);
  const valid = asList(options).filter(option =>
    ['optionId', 'name', 'kind'].every(key => typeof asObject(option)[key] === 'string'),
  );
  if (typeof asObject(toolCall).toolCallId !== 'string') throw RequestError.invalidParams(undefined, 'no tool call');
  return { sessionId, toolCall, options: valid } as RequestPermissionRequest;
}

/** A shell or a wrapper may print terminal escapes ahead of a message, on the same line. */
function messageIn(line: string): AnyMessage | undefined {
  const start = line.search(/\{\s*"(jsonrpc|id|method|result|error|params)"/);
  return (start < 0 ? undefined : parseJson(line.slice(start, line.lastIndexOf('}') + 1))) as AnyMessage | undefined;
}

/** Notifications bypass the SDK's dispatch: they must be handled before the reply that follows them, and are most of the traffic. */
function messagesOf(
  { stdout }: ChildProcessWithoutNullStreams,
  { notified, onOverlongLine }: Handlers,
): ReadableStream<AnyMessage> {
  return new ReadableStream({
    start(controller) {
      let partial = '';
      const take = (line: string): void => {
        const message = messageIn(line);
        const isNotification = message && 'method' in message && !('id' in message) && !message.method.startsWith('$/');
        if (isNotification) notified(message.method, message.params);
        else if (message) controller.enqueue(message);
      };
      stdout.setEncoding('utf8').on('data', (chunk: string) => {
        const [first = '', ...rest] = chunk.split('\n');
        partial += first;
        if (partial.length > MAX_LINE_LENGTH) return onOverlongLine();
        for (const next of rest) {
          take(partial);
          partial = next;
        }
      });
      stdout.once('close', () => stdout.listenerCount('data') > 0 && controller.close());
    },
    cancel: () => void stdout.removeAllListeners('data'),
  });
}

/** Speaks ACP over a child's stdio, and routes what the agent sends to its sessions. */
export function linkAgent(child: ChildProcessWithoutNullStreams, handlers: Handlers): ClientConnection {
  const { onFileRead, errorStyle } = handlers;
  const session = (sessionId: unknown): LinkedSession => {
    const found = handlers.session(String(sessionId));
    if (!found) throw RequestError.invalidParams(undefined, 'unknown session');
    return found;
  };
  const writable = new WritableStream<AnyMessage>({
    write(message) {
      const spelled =
        'error' in message && errorStyle() === 'bareString' ? { ...message, error: message.error.message } : message;
      child.stdin.write(`${JSON.stringify(spelled)}\n`);
    },
  });
  const readError = (error: unknown): string =>
    error instanceof FileRefusal && error.kind === 'missing' && errorStyle() === 'unreadable' ? '' : fileError(error);
  return client({ name: 'dotcraft-hub' })
    .onRequest('session/request_permission', permissionRequest, ({ params, signal }) =>
      session(params.sessionId).requestPermission(params, signal),
    )
    .onRequest('elicitation/create', ({ params, signal }) => {
      const { sessionId } = asObject(params);
      return sessionId ? session(sessionId).elicit(params, signal) : handlers.elicit(params);
    })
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
    .connect({ readable: messagesOf(child, handlers), writable });
}

import { Message, type MessageConnection, type RequestMessage, type ResponseMessage } from 'vscode-jsonrpc/node';
import { clientRequests, type ClientMethod, type InitializeResult, type ParamsOf } from '../protocol/clientRequests';
import { PRODUCT_NAME } from '../protocol/hub';
import type { RpcErrorKind } from '../protocol/rpcErrors';
import { createConnection } from '../transport/connection';
import type { Transport } from '../transport/transport';
import { toWireError, wireError } from './errors';
import { Feed } from './feed';
import { Outbox } from './outbox';
import { capabilitiesOf, type ServerOptions } from './serverOptions';

type Phase =
  | { kind: 'new' }
  | { kind: 'greeted'; greeting: ParamsOf<'initialize'> }
  | { kind: 'ready'; greeting: ParamsOf<'initialize'>; feed: Feed };

function parseParams<M extends ClientMethod>(method: M, params: unknown): ParamsOf<M> {
  const parsed = clientRequests[method].safeParse(params ?? {});
  if (parsed.success) return parsed.data as ParamsOf<M>;
  throw wireError('InvalidParams', `${method} needs a valid "${parsed.error.issues[0]?.path.join('.') || 'params'}".`);
}

/** Serves one client over the transport that the host hands over. */
export class ClientConnection {
  readonly closed: Promise<void>;
  private readonly connection: MessageConnection;
  private readonly outbox: Outbox;
  private readonly waiting = new Set<RequestMessage['id']>();
  /** The request whose handler is being called. */
  private handling: RequestMessage['id'] = null;
  private phase: Phase = { kind: 'new' };

  constructor(
    transport: Transport,
    private readonly options: ServerOptions,
  ) {
    this.outbox = new Outbox(transport, options.limits.maxUnsentBytes);
    this.outbox.onReply = id => this.waiting.delete(id);
    this.connection = createConnection(
      { reader: transport.reader, writer: this.outbox },
      {
        admit: message => this.admit(message),
        messageStrategy: {
          handleMessage: (message, next) => {
            if (Message.isRequest(message)) this.outbox.holdUntilReply((this.handling = message.id));
            return next(message);
          },
        },
      },
    );
    transport.reader.onError(() => this.refuse(null, 'ParseError', 'The message is not valid JSON.'));
    this.connection.onRequest((method, params) => this.answer(method, params));
    this.connection.onNotification('initialized', () => this.becomeReady());
    this.closed = new Promise(resolve => {
      this.connection.onDispose(() => {
        if (this.phase.kind === 'ready') this.phase.feed.dispose();
        resolve();
      });
    });
    this.connection.listen();
  }

  /** Undefined until `initialize`. */
  get clientName(): string | undefined {
    return this.phase.kind === 'new' ? undefined : this.phase.greeting.clientInfo.name;
  }

  close(): void {
    this.connection.dispose();
    this.outbox.end();
  }

  private admit(message: Message): boolean {
    if (Message.isResponse(message)) return true;
    if (Message.isNotification(message)) return message.method === 'initialized';
    if (!Message.isRequest(message) || this.waiting.has(message.id))
      return this.refuse(null, 'InvalidRequest', 'The message is not a JSON-RPC request with an unused id.');
    if (this.waiting.size >= this.options.limits.maxWaitingRequests)
      return this.refuse(message.id, 'ServerOverloaded', 'Too many requests are waiting. Try again.');
    this.waiting.add(message.id);
    return true;
  }

  private refuse(id: ResponseMessage['id'], kind: RpcErrorKind, text: string): false {
    const response: ResponseMessage = { jsonrpc: '2.0', id, error: wireError(kind, text).toJson() };
    void this.outbox.write(response);
    return false;
  }

  private answer(method: string, params: unknown): unknown {
    const fail = (error: unknown): never => {
      throw toWireError(error, this.options.log);
    };
    const id = this.handling;
    try {
      const result = this.dispatch(id, method, params);
      if (!(result instanceof Promise)) return result;
      // Running turns must not wait with a handler. One that causes events holds them again when it does.
      this.outbox.release(id);
      return result.catch(fail);
    } catch (error) {
      return fail(error);
    }
  }

  private dispatch(id: RequestMessage['id'], name: string, params: unknown): unknown {
    const { phase } = this;
    const { handlers, runtime } = this.options;
    if (name === 'initialize') return this.initialize(params);
    if (phase.kind === 'new') throw wireError('NotInitialized', 'Send initialize first.');
    if (phase.kind === 'greeted') throw wireError('InvalidRequest', 'Send the initialized notification first.');
    if (!Object.hasOwn(handlers, name)) throw wireError('MethodNotFound', 'This AppServer has no such method.');
    const method = name as ClientMethod;
    return handlers[method]?.(parseParams(method, params) as never, {
      runtime,
      feed: phase.feed,
      operate: (threadId, action) =>
        runtime.threads.operate(threadId, thread => {
          this.outbox.holdUntilReply(id, threadId);
          return action(thread);
        }),
      replyFirst: () => this.outbox.holdUntilReply(id),
    });
  }

  private initialize(params: unknown): InitializeResult {
    if (this.phase.kind !== 'new') throw wireError('AlreadyInitialized', 'This connection is already initialized.');
    this.phase = { kind: 'greeted', greeting: parseParams('initialize', params) };
    return {
      serverInfo: { name: PRODUCT_NAME, version: this.options.version, protocolVersion: '1' },
      capabilities: capabilitiesOf(this.options),
    };
  }

  private becomeReady(): void {
    if (this.phase.kind !== 'greeted') return;
    const { greeting } = this.phase;
    const capabilities = greeting.capabilities ?? {};
    this.outbox.sequenced = capabilities.eventSequence === true;
    const feed = new Feed(this.options.runtime, capabilities, this.outbox, (method, params) =>
      this.connection.sendRequest(method, params),
    );
    if (this.options.getsEvents) feed.start();
    this.phase = { kind: 'ready', greeting, feed };
  }
}

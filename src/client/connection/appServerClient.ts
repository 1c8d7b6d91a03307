import { EventEmitter } from 'node:events';
import type { Duplex } from 'node:stream';
import { Trace, type MessageConnection, type ResponseError } from 'vscode-jsonrpc/node';
import type {
  ClientMethod,
  InitializeResult,
  ParamsOf,
  ResultOf,
  ServerCapabilities,
} from '../../protocol/clientRequests';
import { jobKinds } from '../../protocol/jobs';
import {
  MAX_CLIENT_MESSAGE_BYTES,
  MessageTooLargeError,
  OutcomeUnknownError,
  OutdatedRuntimeError,
  RpcError,
  rpcErrorCodes,
  type RpcErrorData,
} from '../../protocol/rpcErrors';
import type { ServerNotification, ServerRequests } from '../../protocol/serverMessages';
import { unlessAborted, withDeadline } from '../../system/async';
import type { Log } from '../../system/logging/logFile';
import { redact, rememberSecret } from '../../system/logging/secrets';
import { createConnection } from '../../transport/connection';
import { startHeartbeat } from '../../transport/heartbeat';
import { jsonLinesTransport } from '../../transport/jsonLines';
import { MAX_INCOMING_BYTES, type Transport } from '../../transport/transport';
import { modernize } from '../dotcraft/notifications';

/** Long enough for an agent's cold start behind `model/list`. */
const REQUEST_TIMEOUT_MS = 90_000;
/** Room for the JSON-RPC envelope around the parameters. */
const ENVELOPE_BYTES = 128;

/** Besides jobs, these wait for a person or go through a large tree. */
const OPEN_ENDED = [
  ...Object.keys(jobKinds),
  'provider/signIn',
  'worktree/createAndFork',
  'worktree/remove',
  'thread/compact/start',
];

export type Greeting = ParamsOf<'initialize'>;

interface Dialing {
  pingMs: number;
  timeoutMs: number;
}

/** One initialized connection to an AppServer of any generation. */
export class AppServerClient extends EventEmitter<{ notification: [ServerNotification]; close: [] }> {
  server!: InitializeResult;
  closed = false;
  private readonly connection: MessageConnection;

  private constructor(private readonly transport: Transport) {
    super();
    this.setMaxListeners(0);
    this.connection = createConnection(transport);
    this.connection.onNotification((method, params) => {
      this.emit('notification', modernize({ method, params: params ?? {} } as ServerNotification));
    });
    this.connection.onDispose(() => {
      this.closed = true;
      this.emit('close');
    });
    this.connection.listen();
  }

  get capabilities(): ServerCapabilities {
    return this.server.capabilities;
  }

  /** It is our own runtime, and not DotCraft's. */
  get isBundled(): boolean {
    return !!this.capabilities.acpAgents;
  }

  /** Completes the handshake, or closes the transport. */
  static async open(transport: Transport, greeting: Greeting, signal?: AbortSignal): Promise<AppServerClient> {
    const client = new AppServerClient(transport);
    try {
      const asked = client.request('initialize', greeting);
      const result: Partial<InitializeResult> | undefined = await (signal ? unlessAborted(asked, signal) : asked);
      if (!result) throw new OutcomeUnknownError('The AppServer did not answer the handshake.');
      client.server = {
        ...result,
        serverInfo: { name: '', version: '', ...result.serverInfo },
        capabilities: result.capabilities ?? {},
      };
      await client.connection.sendNotification('initialized', {});
      return client;
    } catch (error) {
      client.close();
      throw error;
    }
  }

  static async dial(url: string, greeting: Greeting, { pingMs, timeoutMs }: Dialing): Promise<AppServerClient> {
    rememberSecret(new URL(url).searchParams.get('token') ?? '');
    const { dialWebSocket } = await import('../../transport/webSocket');
    const signal = AbortSignal.timeout(timeoutMs);
    return AppServerClient.open(await dialWebSocket(url, pingMs, signal), greeting, signal);
  }

  /** JSON lines have no pings of their own, so a request tells a frozen runtime from a busy one. */
  static async over(socket: Duplex, greeting: Greeting, { pingMs, timeoutMs }: Dialing): Promise<AppServerClient> {
    const transport = jsonLinesTransport(socket, socket, MAX_INCOMING_BYTES);
    const client = await AppServerClient.open(transport, greeting, AbortSignal.timeout(timeoutMs));
    const ping = (): void => void client.request('ping', {}).catch(() => {});
    const heartbeat = startHeartbeat(pingMs, ping, () => transport.destroy());
    socket.on('data', () => heartbeat.heard()).on('close', () => heartbeat.stop());
    return client;
  }

  async request<M extends ClientMethod>(method: M, params: ParamsOf<M>): Promise<ResultOf<M>> {
    if (Buffer.byteLength(JSON.stringify(params)) + ENVELOPE_BYTES > MAX_CLIENT_MESSAGE_BYTES)
      throw new MessageTooLargeError();
    try {
      const reply = this.connection.sendRequest<ResultOf<M>>(method, params);
      // The link's heartbeat still tells a dead runtime from a busy one.
      if (OPEN_ENDED.includes(method)) return await reply;
      return await withDeadline(
        reply,
        REQUEST_TIMEOUT_MS,
        () => new OutcomeUnknownError(`The AppServer did not answer ${method}.`),
      );
    } catch (error) {
      if (error instanceof OutcomeUnknownError) throw error;
      // The library's own error numbers overlap DotCraft's, so the number cannot tell a lost link.
      if (this.closed) throw new OutcomeUnknownError('The connection to the AppServer was lost.');
      const { code, message, data } = error as ResponseError<RpcErrorData | undefined>;
      if (code === rpcErrorCodes.MethodNotFound && this.server?.capabilities.acpAgents)
        throw new OutdatedRuntimeError();
      const detail = typeof data?.detail === 'string' && !message.includes(data.detail) ? ` ${data.detail}` : '';
      throw new RpcError(code, redact(message + detail), data);
    }
  }

  onRequest<M extends keyof ServerRequests>(
    method: M,
    handler: (params: ServerRequests[M]['params']) => Promise<ServerRequests[M]['result']>,
  ): void {
    this.connection.onRequest(method, handler);
  }

  trace(log: Log | undefined): void {
    if (this.closed) return;
    const tracer = { log: (message: string, data?: string) => log?.(`${message}\n${data ?? ''}`.trim()) };
    void this.connection.trace(log ? Trace.Verbose : Trace.Off, tracer);
  }

  close(): void {
    this.connection.dispose();
    this.transport.destroy();
  }
}

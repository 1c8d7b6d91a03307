import http from 'node:http';
import { WebSocketServer } from 'ws';
import { MAX_CLIENT_MESSAGE_BYTES } from '../../protocol/rpcErrors';
import { isLocalRequest, isLoopbackUrl, listen, LOOPBACK } from '../../system/loopback';
import { tokensMatch } from '../../system/logging/secrets';
import type { Transport } from '../../transport/transport';
import { webSocketTransport } from '../../transport/webSocket';
import type { Address } from './listenOptions';

const PING_MS = 15_000;

interface Endpoint {
  maxMessageBytes?: number;
  pingMs?: number;
  accept(transport: Transport): void;
}

export interface Listener {
  /** The `/ws` endpoint as a client on this machine reaches it, token included. */
  url: string;
  /** Until this is called, every upgrade gets 503. */
  open(endpoints: Record<string, Endpoint>): void;
  close(): void;
}

export async function listenForWebSockets({ host, port, token }: Address): Promise<Listener> {
  const urlHost = host.includes(':') ? `[${host}]` : host;
  const isLoopback = isLoopbackUrl(`ws://${urlHost}`);
  const isForeign = (request: http.IncomingMessage): boolean => isLoopback && !isLocalRequest(request.headers);
  let endpoints: Map<string, Endpoint> | undefined;

  const server = http.createServer((request, response) => {
    const isProbe = request.url === '/healthz' || request.url === '/readyz';
    const status = isForeign(request) ? 403 : !isProbe ? 404 : endpoints || request.url === '/healthz' ? 200 : 503;
    response
      .writeHead(status, { 'content-type': 'application/json' })
      .end(JSON.stringify({ status: status === 200 ? 'ok' : http.STATUS_CODES[status] }));
  });
  server.on('upgrade', (request, socket, head) => {
    const [, path = '', query] = /^([^?]*)(.*)$/.exec(request.url ?? '') ?? [];
    const endpoint = endpoints?.get(path);
    const authorized = !token || tokensMatch(new URLSearchParams(query).get('token') ?? '', token);
    const refusal = isForeign(request) ? 403 : !authorized ? 401 : !endpoints ? 503 : 404;
    if (!endpoint || refusal !== 404) {
      socket
        .on('error', () => {})
        .end(
          `HTTP/1.1 ${refusal} ${http.STATUS_CODES[refusal]}\r\nconnection: close\r\ncontent-length: 0\r\n\r\n`,
          () => socket.destroy(),
        );
      return;
    }
    const upgrader = new WebSocketServer({
      noServer: true,
      clientTracking: false,
      maxPayload: endpoint.maxMessageBytes ?? MAX_CLIENT_MESSAGE_BYTES,
    });
    upgrader.handleUpgrade(request, socket, head, client =>
      endpoint.accept(webSocketTransport(client, endpoint.pingMs ?? PING_MS)),
    );
  });

  const boundPort = await listen(server, port, host);
  const reachableHost = host === '0.0.0.0' || host === '::' ? LOOPBACK : urlHost;
  return {
    url: `ws://${reachableHost}:${boundPort}/ws${token && `?token=${encodeURIComponent(token)}`}`,
    open: offered => void (endpoints = new Map(Object.entries(offered))),
    close: () => void server.close(),
  };
}

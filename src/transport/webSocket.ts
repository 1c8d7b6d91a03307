import { once } from 'node:events';
import http from 'node:http';
import { WebSocket } from 'ws';
import { startHeartbeat } from './heartbeat';
import { MAX_INCOMING_BYTES, transportOver, type Transport } from './transport';

/** One JSON message per text frame. A peer that stops answering pings is dropped. */
export function webSocketTransport(socket: WebSocket, pingIntervalMs: number): Transport {
  const heartbeat = startHeartbeat(
    pingIntervalMs,
    () => socket.ping(),
    () => socket.terminate(),
  );
  socket.on('pong', () => heartbeat.heard()).on('close', () => heartbeat.stop());
  // Every error is followed by `close`.
  socket.on('error', () => {});
  socket.pause();
  return transportOver({
    open(onText, onClose) {
      if (socket.readyState === WebSocket.CLOSED) return void setImmediate(onClose);
      socket.on('close', onClose).on('message', (data: Buffer) => {
        heartbeat.heard();
        onText(data.toString());
      });
      socket.resume();
    },
    send: text => socket.send(text),
    end: () => socket.close(),
    backlog: () => socket.bufferedAmount,
    destroy: () => socket.terminate(),
  });
}

class UpgradeRefusedError extends Error {
  constructor(readonly status: number | undefined) {
    super(`The server refused the connection with HTTP ${status}.`);
  }
}

export async function dialWebSocket(url: string, pingIntervalMs: number, signal: AbortSignal): Promise<Transport> {
  // An agent of our own keeps proxy settings from rerouting a plain link, and its token with it.
  const agent = url.startsWith('ws:') ? new http.Agent() : undefined;
  const socket = new WebSocket(url, { agent, maxPayload: MAX_INCOMING_BYTES, perMessageDeflate: false });
  socket
    .on('error', () => {})
    .on('unexpected-response', (_, response) => socket.emit('error', new UpgradeRefusedError(response.statusCode)));
  try {
    await once(socket, 'open', { signal });
  } catch (error) {
    socket.terminate();
    throw error;
  }
  return webSocketTransport(socket, pingIntervalMs);
}

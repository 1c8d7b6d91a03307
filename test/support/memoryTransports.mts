import { PassThrough } from 'node:stream';
import { jsonLinesTransport } from '../../src/transport/jsonLines';
import type { Transport } from '../../src/transport/transport';

/** Both ends of a link within one process. */
export function memoryTransports(): { client: Transport; server: Transport } {
  const toServer = new PassThrough();
  const toClient = new PassThrough();
  return {
    client: jsonLinesTransport(toClient, toServer, Infinity),
    server: jsonLinesTransport(toServer, toClient, Infinity),
  };
}

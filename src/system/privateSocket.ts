// A way to an AppServer for the user's own commands. It needs no token, since only the user can enter its folder.
import { randomBytes } from 'node:crypto';
import fs from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import { entriesOf } from './fs/jsonFile';
import { makePrivateFolder, ownPath } from './fs/paths';
import { isAlive } from './process/processTable';

/** macOS has room for 104, and a longer path may be cut without an error. */
const MAX_PATH_BYTES = 103;

/** Undefined where there can be none. Node cannot make a named pipe private, so Windows has none either. */
function socketPath(home: string, name: string): string | undefined {
  const file = ownPath(home, 'sockets', name);
  // The name is read from a workspace, which must not lead us to any other socket.
  const isOurs = /^\d+-[0-9a-f]+$/.test(name);
  return isOurs && process.platform !== 'win32' && Buffer.byteLength(file) <= MAX_PATH_BYTES ? file : undefined;
}

export const newSocketName = (): string => `${process.pid}-${randomBytes(8).toString('hex')}`;

/** Gives the function that stops listening. Where it cannot listen, clients take the WebSocket. */
export function listenPrivately(home: string, name: string, accept: (socket: net.Socket) => void): () => void {
  const file = socketPath(home, name);
  const server = net.createServer(accept).on('error', () => {});
  if (file) {
    const folder = makePrivateFolder(path.dirname(file));
    fs.chmodSync(folder, 0o700);
    for (const left of entriesOf(folder)) if (!isAlive(parseInt(path.basename(left)))) fs.rmSync(left, { force: true });
    server.listen(file);
  }
  return () => void server.close();
}

/** Undefined when nobody listens there. */
export function connectPrivately(home: string, name: string): Promise<net.Socket | undefined> {
  const file = socketPath(home, name);
  return new Promise(resolve => {
    if (!file) return resolve(undefined);
    const socket = net.connect(file, () => resolve(socket)).on('error', () => resolve(undefined));
  });
}

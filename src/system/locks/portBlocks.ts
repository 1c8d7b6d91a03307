// Gives a checkout ten ports that no other checkout of the user's has. A block is a file that names its checkout.
import fs from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import { errorCode } from '../errors';
import { entriesOf, readText } from '../fs/jsonFile';
import { makePrivateFolder, ownPath, workspaceKey } from '../fs/paths';
import { listen, LOOPBACK } from '../loopback';

export const BLOCK_SIZE = 10;
/** They lie above the usual ports of servers, and below those that a system hands out by itself. */
const FIRST_PORT = 20_000;
const BLOCK_COUNT = 1000;

/** Only loopback is tried, since listening on more makes a firewall ask the user. */
async function isFree(firstPort: number): Promise<boolean> {
  for (let port = firstPort; port < firstPort + BLOCK_SIZE; port++)
    for (const host of [LOOPBACK, '::1']) {
      const server = net.createServer();
      const failure = await listen(server, port, host).then(() => undefined, errorCode);
      server.close();
      // Windows answers so for the ranges that it has reserved.
      if (failure === 'EADDRINUSE' || failure === 'EACCES') return false;
    }
  return true;
}

/** The first of the checkout's ports. They stay its own for as long as it exists. */
export async function claimPorts(home: string, checkout: string): Promise<number> {
  const folder = makePrivateFolder(ownPath(home, 'ports'));
  for (const file of entriesOf(folder)) {
    const owner = readText(file);
    if (owner === checkout) return Number(path.basename(file));
    if (owner && !fs.existsSync(owner)) fs.rmSync(file, { force: true });
  }
  // Other users of the machine then begin elsewhere, and a new checkout does not inherit a browser's cache of an old one.
  const start = parseInt(workspaceKey(checkout).slice(0, 8), 16);
  for (let block = start; block < start + BLOCK_COUNT; block++) {
    const port = FIRST_PORT + (block % BLOCK_COUNT) * BLOCK_SIZE;
    try {
      if (!(await isFree(port))) continue;
      fs.writeFileSync(path.join(folder, String(port)), checkout, { flag: 'wx' });
      return port;
    } catch (error) {
      if (errorCode(error) !== 'EEXIST') throw error;
    }
  }
  throw new Error('No ten ports in a row are free.');
}

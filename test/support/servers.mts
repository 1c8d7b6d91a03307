import http from 'node:http';
import { listen } from '../../src/system/loopback';
import { startRegistry } from '../fakes/npmRegistry.mjs';
import type { Sandbox } from './sandbox.mjs';

/** A server on loopback that notes what it is asked. It serves as a proxy too, for whatever host is named. */
export async function startServer(box: Sandbox) {
  const asked: string[] = [];
  const server = http.createServer(({ url = '' }, response) => {
    asked.push(url);
    response.end('answered');
  });
  const port = await listen(server);
  box.defer(() => server.close().closeAllConnections());
  return { port, url: `http://127.0.0.1:${port}`, asked };
}

/** An npm registry that has one package, `twice`. */
export function registryOfTwice(box: Sandbox) {
  const folder = box.folder('registry/package', {
    'package.json': JSON.stringify({ name: 'twice', version: '1.0.0' }),
    'index.js': 'module.exports = number => 2 * number;\n',
  });
  return startRegistry(box, folder);
}

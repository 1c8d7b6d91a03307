import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import http from 'node:http';
import path from 'node:path';
import { listen } from '../../src/system/loopback';
import type { Sandbox } from './sandbox.mjs';

/** A server on loopback that notes what it is asked. It serves as a proxy too, for whatever host is named. */
export async function startServer(box: Sandbox, answer: (url: URL) => string | Buffer | undefined = () => 'answered') {
  const asked: string[] = [];
  const server = http.createServer((request, response) => {
    const url = new URL(request.url ?? '', `http://${request.headers.host}`);
    const body = answer(url);
    asked.push(url.href);
    response.writeHead(body === undefined ? 404 : 200).end(body);
  });
  const port = await listen(server);
  box.defer(() => server.close().closeAllConnections());
  return { port, url: `http://127.0.0.1:${port}`, asked };
}

/** An npm registry that has one package, `twice`. */
export function startRegistry(box: Sandbox) {
  const manifest = { name: 'twice', version: '1.0.0' };
  const folder = box.folder('registry', {
    'package/package.json': JSON.stringify(manifest),
    'package/index.js': 'module.exports = number => 2 * number;\n',
  });
  execFileSync('tar', ['-czf', 'twice.tgz', 'package'], { cwd: folder });
  return startServer(box, ({ origin, pathname }) => {
    if (pathname === '/twice.tgz') return fs.readFileSync(path.join(folder, 'twice.tgz'));
    const versions = { '1.0.0': { ...manifest, dist: { tarball: `${origin}/twice.tgz` } } };
    return pathname === '/twice'
      ? JSON.stringify({ ...manifest, 'dist-tags': { latest: '1.0.0' }, versions })
      : undefined;
  });
}

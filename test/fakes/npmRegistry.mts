import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import type { AddressInfo } from 'node:net';
import path from 'node:path';
import type { Sandbox } from '../support/sandbox.mjs';

/** A registry on loopback that has one package: the one installed in `folder`. */
export async function startRegistry(box: Sandbox, folder: string) {
  const manifest = JSON.parse(fs.readFileSync(path.join(folder, 'package.json'), 'utf8'));
  const { name, version } = manifest;
  const server = http.createServer((request, response) => {
    // It may be asked as a proxy, for any host.
    const { origin, pathname } = new URL(request.url ?? '', url);
    if (pathname === '/package.tgz')
      return void spawn('tar', ['-cf', '-', '-C', path.dirname(folder), path.basename(folder)]).stdout.pipe(response);
    if (decodeURIComponent(pathname) !== `/${name}`) return void response.writeHead(404).end('{}');
    const versions = { [version]: { ...manifest, dist: { tarball: `${origin}/package.tgz` } } };
    response.setHeader('content-type', 'application/json');
    response.end(JSON.stringify({ name, 'dist-tags': { latest: version }, versions }));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  box.defer(() => server.close().closeAllConnections());
  const url: string = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return url;
}

import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import http from 'node:http';
import net from 'node:net';
import path from 'node:path';
import tls from 'node:tls';
import { listen } from '../../src/system/loopback';
import { splice } from '../../src/system/sandbox/relay';
import type { Sandbox } from './sandbox.mjs';

const HOST = 'model.invalid';

/** Serves a model over TLS at a name that only the user's proxy knows, as a hosted one is. That proxy passes nothing else. */
export async function hostModel(box: Sandbox, model: { url: string }) {
  const cwd = box.folder('home/certificates');
  const request = (name: string, ...more: string[]) => {
    const key = ['-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:P-256', '-nodes', '-keyout', `${name}.key`];
    execFileSync('openssl', ['req', '-x509', ...key, '-subj', `/CN=${name}`, '-out', name, ...more], {
      cwd,
      stdio: 'ignore',
    });
    return { key: fs.readFileSync(path.join(cwd, `${name}.key`)), cert: fs.readFileSync(path.join(cwd, name)) };
  };
  request('ca');
  const extensions = [`subjectAltName=DNS:${HOST}`, 'basicConstraints=CA:FALSE'].flatMap(one => ['-addext', one]);
  const secure = tls.createServer(request(HOST, '-CA', 'ca', '-CAkey', 'ca.key', ...extensions), socket =>
    splice(socket, net.connect(Number(new URL(model.url).port), '127.0.0.1')),
  );
  const proxy = http.createServer((_, response) => response.writeHead(502).end());
  proxy.on('connect', ({ url }, socket) => {
    socket.on('error', () => {});
    if (url !== `${HOST}:443`) return socket.destroy();
    socket.write('HTTP/1.1 200 OK\r\n\r\n', () => secure.emit('connection', socket));
  });
  const address = `http://127.0.0.1:${await listen(proxy)}`;
  box.defer(() => proxy.close());
  const trust = `NODE_EXTRA_CA_CERTS=${cwd}/ca SSL_CERT_FILE=${cwd}/ca`;
  box.write('home/.profile', `export https_proxy=${address} http_proxy=${address} ${trust}\n`);
  return { url: `https://${HOST}` };
}

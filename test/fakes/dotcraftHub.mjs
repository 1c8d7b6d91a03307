// A stand-in for DotCraft's Hub with its habits: no keep-alives, empty error bodies, and starts that end with their caller.
// As a program: dotcraftHub.mjs BOOT_MS hub
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import os from 'node:os';
import path from 'node:path';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { startDotcraftAppServer } from './dotcraftAppServer.mjs';

export async function startDotcraftHub(
  home,
  { capabilities = { appServerManagement: true, events: true, satellites: true }, onStop } = {},
) {
  const lockPath = path.join(home, '.craft/hub/hub.lock');
  const token = `dotcraft/hub+${Math.random()}==`;
  const streams = new Set();
  const servers = new Map();
  const projects = [];
  /** `intercept` may answer a request itself, by returning true. */
  const hub = { requests: [], streams, servers, token, intercept: () => false };
  hub.emit = (kind, workspacePath, data) =>
    streams.forEach(stream =>
      stream.write(
        `event: ${kind}\ndata: ${JSON.stringify({ kind, at: new Date().toISOString(), workspacePath, data, novel: 1 })}\n\n`,
      ),
    );
  const record = workspacePath => ({
    workspacePath,
    canonicalWorkspacePath: workspacePath,
    state: 'stopped',
    pid: null,
    endpoints: {},
    serviceStatus: {},
    startedByHub: false,
    ...servers.get(workspacePath)?.record,
  });
  const close = () => {
    for (const appServer of servers.values()) appServer.close();
    server.close().closeAllConnections();
  };
  hub.stop = () => {
    hub.emit('hub.stopping', null, { pid: process.pid });
    fs.rmSync(lockPath);
    setImmediate(() => (close(), onStop?.()));
    return { ok: true };
  };
  const routes = {
    '/v1/status': () => ({ hubVersion: '0.9.1', pid: process.pid, apiBaseUrl, capabilities }),
    '/v1/shutdown': hub.stop,
    '/v1/projects': () => ({ projects }),
    '/v1/projects/open': ({ path: folder }) => {
      const lastOpenedAt = '2026-12-01T08:15:00+00:00';
      projects.unshift({ path: folder, displayName: path.basename(folder), lastOpenedAt, running: true });
      return projects[0];
    },
    '/v1/appservers': () => [...servers.keys()].map(record),
    '/v1/appservers/by-workspace': ({ path: workspacePath }) => record(workspacePath),
    '/v1/appservers/ensure': async ({ workspacePath }, response) => {
      if (!servers.has(workspacePath)) {
        hub.emit('appserver.starting', workspacePath, {});
        await hub.beforeStart?.();
        if (response.destroyed) return undefined;
        const appServer = await startDotcraftAppServer('current', workspacePath);
        const endpoints = {
          appServerWebSocket: appServer.url,
          dashboard: 'http://127.0.0.1:9/dashboard',
          novel: { not: 'a string' },
        };
        if (servers.has(workspacePath)) appServer.close();
        else
          servers.set(workspacePath, {
            ...appServer,
            record: {
              state: 'running',
              pid: process.pid,
              endpoints,
              serviceStatus: { novel: { state: 'humming' } },
              serverVersion: '0.9.1',
              startedByHub: true,
            },
          });
        hub.emit('appserver.running', workspacePath, { pid: process.pid, endpoints });
      }
      return record(workspacePath);
    },
  };
  const server = http.createServer(async (request, response) => {
    const url = new URL(request.url, 'http://x');
    hub.requests.push({ path: url.pathname, authorization: request.headers.authorization });
    if (hub.intercept(url.pathname, response)) return;
    if (url.pathname !== '/v1/status' && request.headers.authorization !== `Bearer ${token}`)
      return response.writeHead(401).end();
    if (url.pathname === '/v1/events')
      return streams.add(response.on('close', () => streams.delete(response))) && response.write(': connected\n\n');
    if (!routes[url.pathname]) return response.writeHead(404).end();
    response.end(
      JSON.stringify(
        await routes[url.pathname](
          request.method === 'POST' ? await json(request) : Object.fromEntries(url.searchParams),
          response,
        ),
      ),
    );
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const apiBaseUrl = `http://127.0.0.1:${server.address().port}`;
  fs.mkdirSync(path.dirname(lockPath), { recursive: true });
  fs.writeFileSync(
    lockPath,
    JSON.stringify({ pid: process.pid, apiBaseUrl, token, startedAt: new Date().toISOString(), version: '0.9.1' }),
    { flag: 'wx' },
  );
  return Object.assign(hub, {
    apiBaseUrl,
    close,
    count: route => hub.requests.filter(request => request.path === route).length,
  });
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  await sleep(Number(process.argv[2]));
  // A second Hub exits with 0.
  await startDotcraftHub(os.homedir(), { onStop: process.exit }).catch(() => process.exit());
}

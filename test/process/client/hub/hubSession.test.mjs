import { once } from 'node:events';
import fs from 'node:fs';
import { describe, expect, test } from 'vitest';
import { openWindow, sandbox } from '../../../support/fixtures.mjs';
import { dotcraftHub } from '../../../support/hubDiscovery.mjs';
import { until } from '../../../support/sandbox.mjs';

describe("beside DotCraft's Hub", () => {
  test('workspaceLocked names the folder and pid, and is not retried', async () => {
    const box = sandbox();
    const hub = await dotcraftHub(box);
    const folder = box.workspace();
    hub.intercept = (route, response) =>
      route.endsWith('ensure') &&
      response
        .writeHead(409)
        .end(`{"error":{"code":"workspaceLocked","message":"锁","details":{"workspacePath":"${folder}","pid":77}}}`);
    const window = openWindow(box, folder);
    expect((await window.reaches('failed')).error.details).toEqual({ workspacePath: folder, pid: 77 });
    for (let look = 0; look < 5; look++) await window.connection.refresh();
    expect(window.connection.state.kind).toBe('failed');
    expect(hub.count('/v1/appservers/ensure')).toBe(1);
  });

  test('empty error bodies are retried, a slow start is never abandoned, and a passing fault costs no link', async () => {
    const box = sandbox();
    const hub = await dotcraftHub(box);
    const folder = box.workspace();
    hub.intercept = (route, response) =>
      route.endsWith('ensure') && hub.count(route) < 3 && response.writeHead(500).end();
    const window = openWindow(box, folder);
    hub.beforeStart = async () => {
      for (let look = 0; look < 5; look++) await window.connection.refresh();
    };
    const { client } = await window.reaches('connected');
    hub.intercept = (route, response) => route.endsWith('by-workspace') && response.writeHead(500).end();
    await window.connection.refresh();
    expect(hub.count('/v1/appservers/ensure')).toBe(3);
    expect(window.connection.client).toBe(client);
  });

  test('unknown events and states are not fatal, and a chunk may end inside a character', async () => {
    const box = sandbox();
    const hub = await dotcraftHub(box);
    const folder = box.workspace('项目');
    const window = openWindow(box, folder);
    await window.reaches('connected');
    const [stream] = hub.streams;
    stream.write('event: odd\ndata: not json\n\ndata: {"kind":"satellite.up","data":7}\n\n');
    hub.servers.get(folder).record.state = 'hibernating';
    const bytes = Buffer.from(`data: ${JSON.stringify({ kind: 'appserver.hibernating', workspacePath: folder })}\n\n`);
    await Promise.all([once(window.session, 'event'), stream.write(bytes.subarray(0, bytes.indexOf('目') + 1))]);
    stream.write(bytes.subarray(bytes.indexOf('目') + 1));
    expect((await window.reaches('reconnecting')).reason).toBe('hibernating');
    hub.servers.get(folder).record.state = 'running';
    await window.reaches('connected');
  });

  test('a silent stream is replaced without a break, and what was missed is fetched', async () => {
    const box = sandbox();
    const hub = await dotcraftHub(box);
    const folder = box.workspace();
    const window = openWindow(box, folder, { timing: { silenceMs: 200 } });
    const { client } = await window.reaches('connected');
    await until(() => hub.count('/v1/events') > 3 && hub.streams.size === 1);
    expect(window.connection.client).toBe(client);
    expect(window.seen).not.toContain('reconnecting');
    hub.servers.get(folder).record.state = 'unhealthy';
    await window.reaches('unhealthy');
  });

  test('after a stalled probe, and after a return on a new port with a new token, it is back', async () => {
    const box = sandbox();
    const first = await dotcraftHub(box);
    const window = openWindow(box, box.workspace());
    await window.reaches('connected');
    const probes = first.count('/v1/status');
    first.intercept = route => route === '/v1/status' && first.count(route) === probes + 1;
    for (const stream of first.streams) stream.destroy();
    await until(() => first.count('/v1/events') === 2 && window.session.hub);
    fs.rmSync(box.hubLockPath);
    const second = await dotcraftHub(box);
    first.close();
    await window.reaches(
      'connected',
      () => window.session.hub?.client.baseUrl === second.apiBaseUrl && second.servers.size === 1,
    );
    expect(window.launches()).toBe(0);
    expect(JSON.stringify(second.requests)).not.toContain(first.token);
  });
});

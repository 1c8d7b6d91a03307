import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { createInterface } from 'node:readline';
import { expect, test } from 'vitest';
import { WebSocket } from 'ws';
import { dial, greeting, sandbox } from '../../../support/fixtures.mjs';
import { until } from '../../../support/sandbox.mjs';
import { gitIn } from '../../../support/trees.mjs';

test('serves stdio alone, answers bad JSON, and ends with its input', async () => {
  const box = sandbox();
  const folder = box.workspace();
  const server = box.spawn(['app-server'], { cwd: folder, stdio: 'pipe' });
  const replies = createInterface({ input: server.stdout })[Symbol.asyncIterator]();
  server.stdin.write(
    `{oops\n\n\uFEFF${JSON.stringify({ jsonrpc: '2.0', id: 0, method: 'initialize', params: greeting })}\r\n`,
  );
  expect(JSON.parse((await replies.next()).value)).toMatchObject({ id: null, error: { code: -32700 } });
  expect(JSON.parse((await replies.next()).value).result.capabilities).not.toHaveProperty('editorLink');
  expect(await box.cli(['app-server'], { cwd: folder })).toMatchObject({
    code: 1,
    stderr: expect.stringContaining(`pid ${server.pid}`),
  });
  server.stdin.end();
  await once(server, 'exit');
  expect(server.exitCode).toBe(0);
  expect(fs.readdirSync(path.join(folder, '.craft'))).toEqual(['.gitignore']);
});

test.each([
  ['no ignore file', { '.craft/config.json': '{}' }, ''],
  ['a committed ignore file', { '.craft/.gitignore': 'memory/\n' }, ''],
  ['an ignore file that takes everything back in', { '.craft/.gitignore': '!*\n' }, 'M  app/.craft/.gitignore\n'],
])('git does not see the lock in a .craft folder that something else made, with %s', async (_, files, staged) => {
  const box = sandbox();
  const folder = box.workspace('repository/app', files);
  const git = gitIn(box, path.dirname(folder));
  git('init', '-q');
  git('add', '-A');
  git('commit', '-qm', 'Start');
  box.spawn(['app-server', '--listen', 'ws://127.0.0.1:0'], { cwd: folder });
  await until(() => box.workspaceLock(folder));
  git('add', '-A');
  expect(git('status', '--porcelain')).toBe(staged);
});

test('guards both endpoints, and closes on a message past 4 MiB, which our client refuses first', async () => {
  const box = sandbox();
  const folder = box.workspace();
  box.spawn(['app-server', '--listen', 'ws://127.0.0.1:0', '--token', 'a+b/c'], { cwd: folder });
  const url = await until(() => box.workspaceLock(folder).endpoints.appServerWebSocket);
  const client = await until(() => dial(box, url));
  const refusal = async (address, options) =>
    (await once(new WebSocket(address, options), 'error'))[0].message.slice(-3);
  const bare = url.split('?')[0];
  expect(await refusal(bare)).toBe('401');
  expect(await refusal(bare.replace(/ws$/, 'lsp?token=no'))).toBe('401');
  expect(await refusal(url, { origin: 'https://example.com' })).toBe('403');
  expect(await refusal(url, { headers: { host: 'example.com' } })).toBe('403');
  expect((await fetch(bare.replace(/^ws(.*)ws$/, 'http$1readyz'))).status).toBe(200);
  await expect(client.request('thread/rename', { threadId: 'x'.repeat(4 << 20), displayName: '' })).rejects.toThrow(
    '4 MiB',
  );
  expect(await client.request('ping', {})).toEqual({});
  const socket = new WebSocket(url).on('open', () => socket.send('x'.repeat((4 << 20) + 1)));
  expect((await once(socket, 'close'))[0]).toBe(1009);
});

import fs from 'node:fs';
import { expect, onTestFinished, test, vi } from 'vitest';
import { sandbox } from '../../../support/fixtures.mjs';
import { command, startServer } from '../../../support/inProcessServer.mjs';
import { openThread } from '../../../support/puppetThread.mjs';
import { until } from '../../../support/sandbox.mjs';

const reopen = async (box, threadId) => (await startServer(box).viewer()).open(threadId);

test('a record torn at any byte loses only itself', async () => {
  const { box, turn, file, threadId } = await openThread();
  await turn('问题', '回答');
  const whole = fs.readFileSync(file);
  const start = whole.lastIndexOf('{"item"');
  for (const cut of [start + 1, whole.indexOf('回') + 1, whole.indexOf('\n', start) - 1]) {
    fs.writeFileSync(file, whole.subarray(0, cut));
    const server = startServer(box);
    const viewer = await (await server.viewer()).open(threadId);
    expect(viewer.lines).toEqual(['user: 问题']);
    expect((await viewer.ended()).status).toBe('cancelled');
    await viewer.start('next');
    expect((await reopen(box, threadId)).lines).toEqual(['user: 问题', 'user: next']);
  }
});

test('a lost summary is rebuilt, and a newer format is refused untouched', async () => {
  const { box, turn, file, threadId } = await openThread();
  await turn('hello', 'hi');
  fs.writeFileSync(file.replace(/l$/, ''), '{"ver');
  expect(startServer(box).runtime.threads.list()).toMatchObject([{ name: 'hello' }]);
  const newer = fs.readFileSync(file, 'utf8').replace('"version":2', '"version":3');
  fs.writeFileSync(file, newer);
  await expect(reopen(box, threadId)).rejects.toThrow('newer release');
  expect(fs.readFileSync(file, 'utf8')).toBe(newer);
});

test('format 1, written out by hand, opens whole', async () => {
  const box = sandbox();
  const lines = [
    '{"version":1,"header":{"id":"thread_a","archived":false,"owner":{"channelName":"vscode","userId":"local"},"createdAt":"2026-12-25T10:00:00Z","lastActiveAt":"2026-12-25T10:00:00Z","turnCount":0,"config":{},"queue":[],"allowedScopes":[]}}',
    '{"turn":{"id":"turn_a","status":"running","startedAt":"2026-12-25T10:00:01Z"}}',
    '{"item":{"seq":1,"turnId":"turn_a","createdAt":"2026-12-25T10:00:01Z","completedAt":"2026-12-25T10:00:01Z","body":{"type":"userMessage","input":[{"type":"text","text":"hi"}],"queued":false}}}',
    '{"change":{"name":"Kept"}}',
    '{"item":{"seq":2,"turnId":"turn_a","createdAt":"2026-12-25T10:00:02Z","completedAt":"2026-12-25T10:00:02Z","body":{"type":"agentMessage","text":"hello"}}}',
    '{"turn":{"id":"turn_a","status":"completed","startedAt":"2026-12-25T10:00:01Z","completedAt":"2026-12-25T10:00:03Z"}}',
  ];
  box.write('home/threads/thread_a.jsonl', `\uFEFF${lines.join('\r\n')}\r\n`);
  const viewer = await reopen(box, 'thread_a');
  expect(viewer.lines).toEqual(['user: hi', 'agent: hello']);
  expect(viewer.transcript.thread.displayName).toBe('Kept');
  expect((await viewer.ended()).status).toBe('completed');
});

test('a full disk fails the turn clearly, and the thread works again afterwards', async () => {
  const { viewer, agent, turn } = await openThread();
  await viewer.start('go');
  await agent.prompted();
  const full = vi.spyOn(fs, 'writeFileSync').mockImplementation(() => {
    throw Object.assign(new Error('write'), { code: 'ENOSPC' });
  });
  agent.turn.say('lost');
  agent.turn.sink.tool(command('ls'));
  expect(await viewer.ended()).toMatchObject({ status: 'failed', error: expect.stringContaining('the disk is full') });
  await expect(viewer.start('refused')).rejects.toMatchObject({ data: { code: 'StorageFailed' } });
  full.mockRestore();
  expect((await turn('again', 'fine')).status).toBe('completed');
});

test('a folder that has long been still is not scanned again, until a log comes or goes', async () => {
  const { server, file, threadId } = await openThread();
  const listed = () => server.runtime.threads.list().map(({ id }) => id);
  await until(() => Date.now() > fs.statSync(server.storeFolder).ctimeMs + 20);
  const clock = vi.spyOn(Date, 'now').mockReturnValue(Date.now() + 60_000);
  onTestFinished(() => clock.mockRestore());
  listed();
  const scans = vi.spyOn(fs, 'readdirSync');
  onTestFinished(() => scans.mockRestore());
  expect(listed()).toEqual([threadId]);
  expect(scans).not.toHaveBeenCalled();
  fs.rmSync(file);
  expect(listed()).toEqual([]);
});

import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { identity, sandbox, text } from '../support/fixtures.mjs';
import { command, startServer } from '../support/inProcessServer.mjs';
import { until } from '../support/sandbox.mjs';

async function opened(box = sandbox()) {
  const server = startServer(box);
  const viewer = await (await server.viewer()).open();
  const { threadId } = viewer;
  const request = (method, params) => viewer.client.request(method, { threadId, ...params });
  const turn = async (words, answer) => (
    await viewer.start(words),
    server.agent.turn.say(answer),
    server.agent.turn.finish(),
    viewer.ended()
  );
  return {
    box,
    server,
    agent: server.agent,
    viewer,
    threadId,
    request,
    turn,
    file: path.join(server.storeFolder, `${threadId}.jsonl`),
  };
}

describe('threads', () => {
  test('are renamed, archived, restored and deleted', async () => {
    const { viewer, request, server, turn } = await opened();
    await turn('hi', 'there');
    await request('thread/rename', { displayName: ' Mine ' });
    await request('thread/archive');
    expect((await request('thread/list', { identity, scope: 'workspace' })).data).toEqual([]);
    await expect(request('turn/start', { input: text('x') })).rejects.toMatchObject({ code: -32011 });
    expect((await (await server.viewer()).open(viewer.threadId)).lines).toEqual(['user: hi', 'agent: there']);
    await request('thread/unarchive');
    expect((await request('thread/read')).thread).toMatchObject({ displayName: 'Mine', status: 'active' });
    await request('thread/delete');
    await expect(request('thread/read')).rejects.toMatchObject({ code: -32010 });
    expect(fs.readdirSync(server.storeFolder)).toEqual([]);
  });

  test.each([
    ['thread/read', { threadId: '../../x' }, -32010],
    ['thread/delete', { threadId: '../x' }, -32010],
    ['thread/start', { identity: { ...identity, workspacePath: '/elsewhere' } }, -32602],
    ['thread/items/list', { cursor: 'nonsense' }, -32602],
    ['thread/items/list', { limit: 101 }, -32602],
    ['thread/mode/set', { mode: 'wild' }, -32602],
    ['thread/config/update', { config: { approvalPolicy: 'autoApprove' } }, -32096],
    ['turn/start', { input: text('  ') }, -32602],
    ['turn/start', { input: [{ type: 'image', url: 'https://example.com/a.png' }] }, -32602],
    ['turn/interrupt', { turnId: 'none' }, -32013],
  ])('%s refuses %j', async (method, params, code) => {
    await expect((await opened()).request(method, params)).rejects.toMatchObject({ code });
  });

  test('keep settings that they do not know, and pass on those that they do', async () => {
    const { viewer, threadId, request, agent } = await opened();
    await request('thread/config/update', { config: { speed: 'fast' } });
    await viewer.conversations.configure(threadId, { model: 'large', mode: 'plan' });
    await viewer.start('go', { providerId: 'other' });
    expect(agent.turn.request).toMatchObject({ providerId: 'other', model: 'large', mode: 'plan' });
    expect((await request('thread/read')).thread.configuration.speed).toBe('fast');
  });

  test('are listed by identity, origin, name and page', async () => {
    const { request } = await opened();
    for (const displayName of ['Alpha', 'Beta', 'alpine']) await request('thread/start', { identity, displayName });
    const names = async params =>
      (await request('thread/list', { identity, ...params })).data.map(thread => thread.displayName ?? 'vscode').sort();
    expect(await names({})).toEqual(['Alpha', 'Beta', 'alpine']);
    expect(await names({ crossChannelOrigins: ['vscode'] })).toContain('vscode');
    expect(await names({ query: 'ALP' })).toEqual(['Alpha', 'alpine']);
    const first = await request('thread/list', { identity, limit: 2 });
    expect(
      [...first.data.map(thread => thread.displayName), ...(await names({ cursor: first.nextCursor }))].sort(),
    ).toEqual(['Alpha', 'Beta', 'alpine']);
  });

  test('page their history backwards, and give it whole to older clients', async () => {
    const { server, viewer, request, turn } = await opened();
    for (let index = 0; index < 120; index++) await turn(`q${index}`, `a${index}`);
    const later = await (await server.viewer()).open(viewer.threadId);
    expect(later.lines).toHaveLength(100);
    while (later.transcript.hasOlder) await later.thread.loadOlder();
    expect(later.lines).toEqual(viewer.lines);
    expect(Object.values(later.transcript.turns).map(({ status }) => status)).toEqual(Array(120).fill('completed'));
    const { turns } = (await request('thread/read', { includeTurns: true })).thread;
    expect(turns[7].items.map(item => item.payload.text)).toEqual(['q7', 'a7']);
    expect(
      (await request('thread/resume', { initialTurnsPage: { limit: 1 } })).initialTurnsPage.data[0].items,
    ).toHaveLength(2);
  });

  test('leave memory when nobody has them open, and are listed without their transcripts', async () => {
    const { server, viewer, agent } = await opened();
    await viewer.start('go');
    viewer.client.close();
    agent.turn.say('nobody is watching');
    expect(server.runtime.loadedCount).toBe(1);
    agent.turn.finish();
    await until(() => server.runtime.loadedCount === 0);
    const reads = vi.spyOn(fs, 'readFileSync');
    expect(server.runtime.list()).toMatchObject([{ activity: { lastTurnStatus: 'completed' } }]);
    expect(reads.mock.calls.map(([file]) => path.extname(file))).toEqual(['.json']);
    reads.mockRestore();
  });
});

describe('the queue', () => {
  test('runs in order, pauses after an interrupt, and drops nothing', async () => {
    const { viewer, request, agent } = await opened();
    await viewer.start('first');
    await expect(viewer.start('again')).rejects.toMatchObject({ code: -32012 });
    const ids = [];
    for (const words of ['second', 'unwanted', 'third'])
      ids.push((await request('turn/enqueue', { input: text(words) })).queuedInput.id);
    await request('turn/queue/remove', { queuedInputId: ids[1] });
    agent.turn.finish();
    await viewer.shows('second');
    await request('turn/interrupt', { turnId: viewer.transcript.lastTurnId });
    await until(() => viewer.transcript.thread.runtime.queuePaused);
    expect(viewer.transcript.thread.queuedInputs).toMatchObject([{ displayText: 'third' }]);
    await request('turn/queue/start');
    await viewer.shows('third');
    expect(agent.turns.map(turn => turn.request.input[0].text)).toEqual(['first', 'second', 'third']);
  });
});

describe('approvals', () => {
  test('are asked of everyone, and the first answer wins', async () => {
    const { server, viewer, agent, threadId } = await opened();
    const late = await server.raw({});
    await late.call('thread/resume', { threadId });
    await viewer.start('go');
    const decision = agent.turn.approve(command('make'));
    const { id } = await late.next('item/approval/request');
    await viewer.decide('accept');
    await late.next('item/approval/resolved');
    await late.send({ id, result: { decision: 'cancel' } });
    await late.call('ping');
    expect([await decision, server.runtime.busy]).toEqual(['accept', true]);
  });

  test('outlast a bad reply and every connection, and are asked again on resume', async () => {
    const { server, viewer, agent, threadId } = await opened();
    const raw = await server.raw({});
    await raw.call('turn/start', { threadId, input: text('go') });
    const decision = agent.turn.approve(command('make'));
    await raw.send({ id: (await raw.next('item/approval/request')).id, result: { decision: 'sure' } });
    await raw.call('ping');
    raw.transport.destroy();
    viewer.client.close();
    const later = await (await server.viewer()).open(threadId);
    await later.decide('decline');
    expect(await decision).toBe('decline');
  });

  test('"for this thread" covers the same request, and no other', async () => {
    const { viewer, agent } = await opened();
    await viewer.start('go');
    void agent.turn.approve(command('1', { command: 'make' }));
    await viewer.decide('acceptForSession');
    await until(() => viewer.notifications.some(({ method }) => method === 'item/approval/resolved'));
    expect(await agent.turn.approve(command('2', { command: 'make' }))).toBe('acceptForSession');
    void agent.turn.approve(command('3', { command: 'make clean' }));
    expect((await viewer.asked()).operation).toBe('make clean');
  });

  test('are declined when the starter cannot answer them', async () => {
    const { server, agent, threadId } = await opened();
    await (await server.raw({ approvalSupport: false })).call('turn/start', { threadId, input: text('go') });
    expect(await agent.turn.approve(command('make'))).toBe('decline');
  });
});

describe('the store', () => {
  const reopen = async (box, threadId) => (await startServer(box).viewer()).open(threadId);

  test('a record torn at any byte loses only itself', async () => {
    const { box, turn, file, threadId } = await opened();
    await turn('问题', '回答');
    const whole = fs.readFileSync(file);
    const start = whole.lastIndexOf('{"item"');
    for (const cut of [start + 1, whole.indexOf('回') + 1, whole.indexOf('\n', start) - 1]) {
      fs.writeFileSync(file, whole.subarray(0, cut));
      const server = startServer(box);
      const viewer = await (await server.viewer()).open(threadId);
      expect([viewer.lines, (await viewer.ended()).status]).toEqual([['user: 问题'], 'cancelled']);
      await viewer.start('next');
      expect((await reopen(box, threadId)).lines).toEqual(['user: 问题', 'user: next']);
    }
  });

  test('a lost summary is rebuilt, and a newer format is refused untouched', async () => {
    const { box, turn, file, threadId } = await opened();
    await turn('hello', 'hi');
    fs.writeFileSync(file.replace(/l$/, ''), '{"ver');
    expect(startServer(box).runtime.list()).toMatchObject([{ summary: { name: 'hello' } }]);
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
    expect([viewer.lines, viewer.transcript.thread.displayName, (await viewer.ended()).status]).toEqual([
      ['user: hi', 'agent: hello'],
      'Kept',
      'completed',
    ]);
  });

  test('a full disk fails the turn clearly, and the thread works again afterwards', async () => {
    const { viewer, agent, turn } = await opened();
    await viewer.start('go');
    const full = vi.spyOn(fs, 'writeFileSync').mockImplementation(() => {
      throw Object.assign(new Error('write'), { code: 'ENOSPC' });
    });
    agent.turn.say('lost');
    agent.turn.sink.tool(command('ls'));
    expect(await viewer.ended()).toMatchObject({
      status: 'failed',
      error: expect.stringContaining('the disk is full'),
    });
    await expect(viewer.start('refused')).rejects.toMatchObject({ data: { code: 'StorageFailed' } });
    full.mockRestore();
    expect((await turn('again', 'fine')).status).toBe('completed');
  });
});

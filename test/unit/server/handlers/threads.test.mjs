import fs from 'node:fs';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { identity, text } from '../../../support/fixtures.mjs';
import { command } from '../../../support/inProcessServer.mjs';
import { openThread } from '../../../support/puppetThread.mjs';
import { until } from '../../../support/sandbox.mjs';

describe('threads', () => {
  test('are renamed, archived, restored and deleted', async () => {
    const { viewer, request, server, turn } = await openThread();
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

  test('are listed by the start of an id, by what they need, or the newest alone', async () => {
    const { viewer, request, threadId, turn, start, agent } = await openThread();
    const { conversations } = viewer;
    const { id: untouched } = await conversations.create({});
    const listed = async filter => (await conversations.list(filter)).map(({ id }) => id);
    await turn('hi', 'there');
    expect(await listed({ idPrefix: untouched.slice(0, 20) })).toEqual([untouched]);
    expect(await listed({ idPrefix: threadId.slice('thread_'.length, 20) })).toEqual([threadId]);
    expect(await listed({ limit: 1 })).toEqual((await listed()).slice(0, 1));
    expect([await listed({ only: 'unread' }), await listed({ only: 'waiting' })]).toEqual([[threadId], []]);
    await start('deploy');
    void agent.turn.approve(command('deploy'));
    await until(async () => (await request('thread/read')).thread.runtime.waitingOnApproval);
    expect(await listed({ only: 'waiting' })).toEqual([threadId]);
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
    await expect((await openThread()).request(method, params)).rejects.toMatchObject({ code });
  });

  test('keep settings that they do not know, and pass on those that they do', async () => {
    const { viewer, threadId, request, agent } = await openThread();
    await request('thread/config/update', { config: { speed: 'fast' } });
    await viewer.conversations.configure(threadId, { model: 'large', mode: 'plan' });
    await viewer.start('go', { providerId: 'other' });
    await agent.prompted();
    expect(agent.turn.request).toMatchObject({ providerId: 'other', model: 'large', mode: 'plan' });
    expect((await request('thread/read')).thread.configuration.speed).toBe('fast');
  });

  test('are listed by identity, origin, name and page', async () => {
    const { request } = await openThread();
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
    const { server, viewer, request, turn } = await openThread();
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
  }, 60_000);

  test('leave memory when nobody has them open, and are listed without their transcripts', async () => {
    const { server, viewer, agent } = await openThread();
    await viewer.start('go');
    await agent.prompted();
    viewer.client.close();
    agent.turn.say('nobody is watching');
    expect(server.runtime.threads.loadedCount).toBe(1);
    agent.turn.finish();
    await until(() => server.runtime.threads.loadedCount === 0);
    const reads = vi.spyOn(fs, 'readFileSync');
    const { threads } = server.runtime;
    expect(threads.list().map(one => threads.activityOf(one))).toMatchObject([{ lastTurnStatus: 'completed' }]);
    expect(reads).not.toHaveBeenCalled();
    reads.mockRestore();
  });
});

test.each([
  ['thread/start', { identity, dynamicTools: [{ name: 'lookUp' }] }, 'dynamicTools'],
  ['thread/start', { identity, historyMode: 'client' }, 'historyMode'],
  ['thread/resume', { dynamicTools: [{ name: 'lookUp' }] }, 'dynamicTools'],
  ['turn/start', { input: text('go'), additionalContext: { note: 'x' } }, 'additionalContext'],
])('%s with %j is refused, not ignored', async (method, params, name) => {
  await expect((await openThread()).request(method, params)).rejects.toThrow(name);
});

test('empty extras, which an SDK sends by default, are no reason to refuse', async () => {
  const { request } = await openThread();
  const extras = { dynamicTools: [], additionalContext: {}, historyMode: 'server' };
  expect((await request('thread/start', { identity, ...extras })).thread.status).toBe('active');
});

test('a workspace path of 40 KB is refused without being looked up', async () => {
  const { request } = await openThread();
  const lookUps = vi.spyOn(fs.realpathSync, 'native');
  onTestFinished(() => lookUps.mockRestore());
  const listing = request('thread/list', { identity: { ...identity, workspacePath: '/a'.repeat(20_000) } });
  await expect(listing).rejects.toThrow('serves only');
  expect(lookUps).not.toHaveBeenCalled();
});

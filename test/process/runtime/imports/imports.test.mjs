import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { sandbox, text } from '../../../support/fixtures.mjs';
import { asked, called, edited, fakeHistory, ran, said } from '../../../support/replays.mjs';
import { fake, until } from '../../../support/sandbox.mjs';
import { never, refusal, scriptedAgent } from '../../../support/scriptedAgent.mjs';

const hello = { agentCapabilities: { loadSession: true, sessionCapabilities: { list: {}, resume: {}, delete: {} } } };
const past = [
  asked('Fix the sum'),
  said('Looking'),
  said(' now.'),
  edited('sum.js', 'a\n', 'b\n'),
  ran('npm test', 'ok'),
  said('Fixed.'),
];

/** An agent whose own history is `sessions`, by id. */
async function withHistory(sessions, choices) {
  const on = {
    'session/list': ({ cwd }) => ({
      sessions: Object.keys(sessions).map(sessionId => ({ sessionId, cwd, title: `About ${sessionId}` })),
    }),
    'session/load': ({ sessionId }, { update }) =>
      sessions[sessionId]?.forEach(one => update(one.sessionUpdate, one)) ??
      (sessions[sessionId] ? {} : refusal(-32002, 'Not found')()),
    ...choices?.on,
  };
  const it = await scriptedAgent({ hello, ...choices, on });
  await it.request('model/list');
  const { conversations } = it.viewer;
  const listed = async (providerId = 'first', start = false) =>
    (await it.request('provider/conversations/list', { providerId, start })).conversations.map(({ id }) => id);
  const open = async id => it.viewer.open((await conversations.import('first', id)).id);
  return { ...it, conversations, listed, open };
}

describe('listing', () => {
  test('starts no agent unasked, and ends one that it was asked to start', async () => {
    const { conversations, agent } = await withHistory({ old: past });
    const states = () => conversations.importable.listings.map(({ agent: { id }, state }) => `${id} ${state}`);
    await conversations.importable.refresh();
    expect([states(), agent.links.length]).toEqual([['first listed', 'second unasked'], 1]);
    await conversations.importable.refresh({ start: true });
    expect(states()).toEqual(['first listed', 'second listed']);
    await until(() => agent.links[1].socket.closed);
    await conversations.importable.refresh();
    expect([conversations.importable.all.length, agent.links.length]).toEqual([2, 2]);
  });

  test('one agent that does not answer holds up no other', async () => {
    const { conversations, agent } = await withHistory({ old: past });
    agent.on.initialize = never;
    conversations.importable.refresh({ start: true }).catch(() => {});
    await until(() => conversations.importable.all.length > 0);
    expect(conversations.importable.listings.map(({ state }) => state)).toEqual(['listed', 'asking']);
  });

  test('reads past an empty page, puts the newest first, and leaves out other folders', async () => {
    const session = (sessionId, day, cwd) => ({ sessionId, cwd, updatedAt: `2026-01-0${day}T00:00:00Z` });
    const page = ({ cursor = 'a', cwd }) =>
      ({
        a: { sessions: [session('older', 1, cwd), session('foreign', 3, '/elsewhere')], nextCursor: 'b' },
        b: { sessions: [], nextCursor: 'c' },
        c: { sessions: [session('newer', 2, cwd), { cwd }] },
      })[cursor];
    expect(await (await withHistory({}, { on: { 'session/list': page } })).listed()).toEqual(['newer', 'older']);
  });

  test('leaves out a session that began with a handover, also once its thread is gone', async () => {
    const titles = { handed: '<earlier_conversation> You are taking over', own: 'Fix the sum' };
    const list = ({ cwd }) => ({
      sessions: Object.entries(titles).map(([sessionId, title]) => ({ sessionId, cwd, title })),
    });
    expect(await (await withHistory({}, { on: { 'session/list': list } })).listed()).toEqual(['own']);
  });

  test("leaves out a thread's own session, also where an older release stored the thread", async () => {
    const { exchange, listed, endProcess, box, viewer } = await withHistory({ session1: past, old: past });
    await exchange('go', 'done');
    await endProcess();
    const file = path.join(box.home, 'threads', `${viewer.threadId}.json`);
    fs.writeFileSync(file, fs.readFileSync(file, 'utf8').replace('"sessionIds":["session1"],', ''));
    expect(fs.readFileSync(file, 'utf8')).not.toContain('sessionIds');
    expect(await listed('first', true)).toEqual(['old']);
  });
});

describe('an imported thread', () => {
  test('has the messages and tool calls, and goes on in the same session', async () => {
    const { open, listed, exchange, heard } = await withHistory({ old: past });
    await listed();
    const viewer = await open('old');
    expect(viewer.transcript.thread.displayName).toBe('About old');
    expect(viewer.lines).toEqual([
      'user: Fix the sum',
      'agent: Looking now.',
      'edit sum.js: done',
      'command npm test: done',
      'agent: Fixed.',
      'notice imported',
    ]);
    expect((await exchange('And now?', 'More.')).text).toBe('And now?');
    expect(heard('session/prompt')).toMatchObject([{ sessionId: 'old' }]);
  });

  test('is made once, however it is asked for, and is listed no more', async () => {
    const { conversations, listed } = await withHistory({ old: past });
    const threads = await Promise.all([1, 2].map(() => conversations.import('first', 'old')));
    threads.push(await conversations.import(undefined, 'old'));
    expect(threads).toMatchObject(Array(3).fill({ id: threads[0].id, turnCount: 1 }));
    expect(await listed()).toEqual([]);
  });

  test('can be searched, forked and handed over, but not undone', async () => {
    const { open, conversations, exchange } = await withHistory({ old: past });
    const viewer = await open('old');
    const { threadId, client } = viewer;
    expect(await conversations.search('the SUM')).toMatchObject([{ thread: { id: threadId } }]);
    expect(await client.request('changes/undo', { threadId })).toMatchObject({ written: 0, turnIds: [] });
    expect((await exchange('Take over', 'Taken.', { providerId: 'second' })).text).toMatch(/Fix the sum[^]*Fixed\./);
    await viewer.open((await conversations.fork(threadId)).id);
    expect((await exchange('Another way', 'Yes.')).text).toMatch(/Fix the sum[^]*npm test/);
  });

  test("leaves the agent's own copy when it is deleted", async () => {
    const { open, exchange, heard, listed } = await withHistory({ old: past });
    const { threadId, client } = await open('old');
    await exchange('go', 'done');
    await client.request('thread/delete', { threadId });
    await expect.poll(listed).toEqual(['old']);
    expect(heard('session/delete')).toEqual([]);
  });

  test('keeps calls apart that have the same id in two turns, and closes one that never ended', async () => {
    const call = (command, status) => called('call_0', { kind: 'execute', rawInput: { command }, status });
    const { open } = await withHistory({
      old: [asked('a'), call('one', 'completed'), asked('b'), call('two', 'pending')],
    });
    expect((await open('old')).lines.filter(line => line.startsWith('command'))).toEqual([
      'command one: done',
      'command two: cancelled',
    ]);
  });

  test('is not made of a conversation that the agent lacks, or that it dies replaying', async () => {
    const { conversations, agent } = await withHistory({});
    await expect(conversations.import('first', 'gone')).rejects.toThrow('first has no conversation "gone" here.');
    agent.on['session/load'] = (_, { say, link }) => (say('Half'), link.socket.end(), never());
    await expect(conversations.import('first', 'cut')).rejects.toThrow('ended unexpectedly');
    expect(await conversations.list()).toHaveLength(1);
  });

  test('gains what was said elsewhere when it is imported again', async () => {
    const sessions = { old: [...past] };
    const { open, conversations } = await withHistory(sessions);
    const viewer = await open('old');
    sessions.old.push(asked('At home'), said('Right.'));
    await conversations.import('first', 'old');
    await expect.poll(() => viewer.lines.slice(6)).toEqual(['user: At home', 'agent: Right.', 'notice imported']);
  });
});

describe('going on in a terminal', () => {
  async function handedOver() {
    const sessions = { own: [asked('go'), said('done')] };
    const it = await withHistory(sessions, { on: { 'session/new': () => ({ sessionId: 'own' }) } });
    const command = it.box.program('codex-acp', fake('relayAgent.mjs'));
    const file = path.join(it.box.home, '.craft/acp-agents.json');
    const { env } = JSON.parse(fs.readFileSync(file, 'utf8')).agents.first;
    it.box.useAgents({ first: { command, env } });
    await expect(it.request('thread/terminal/command')).rejects.toThrow('Send a message first');
    const { link } = await it.exchange('go', 'done');
    const terminal = await it.request('thread/terminal/command');
    return { ...it, link, terminal, session: sessions.own };
  }

  test("gives the agent's own command once our process has let go, and shows what was said there once", async () => {
    const { terminal, link, session, request, viewer, server } = await handedOver();
    expect(terminal).toMatchObject({ args: ['cli', 'resume', '--no-daemon', 'own'], cwd: server.workspace });
    expect(terminal.env.MY_API_KEY).toBe('sk-the-users-own-key');
    await until(() => link.socket.closed && viewer.transcript.thread.inTerminal);
    session.push(asked('go'), said('There.'));
    await request('thread/catchUp');
    await request('thread/catchUp');
    await expect
      .poll(() => viewer.lines)
      .toEqual(['user: go', 'agent: done', 'user: go', 'agent: There.', 'notice imported']);
    expect(viewer.transcript.thread.inTerminal).toBe(false);
  });

  test('a message sent from here goes after what was said there, and waits while the session is held', async () => {
    const { session, viewer, exchange, agent, request } = await handedOver();
    const load = agent.on['session/load'];
    agent.on['session/load'] = refusal(-32603, 'thread 1 already has an active writer');
    await expect(request('turn/start', { input: text('Too soon') })).rejects.toThrow('open in another process');
    agent.on['session/load'] = load;
    session.push(asked('There'), said('Yes.'));
    await exchange('Here', 'Good.');
    expect(viewer.lines.slice(2)).toEqual([
      'user: There',
      'agent: Yes.',
      'notice imported',
      'user: Here',
      'agent: Good.',
    ]);
  });

  test('is refused for an agent with no known command', async () => {
    const { exchange, request } = await withHistory({});
    await exchange('go', 'done');
    await expect(request('thread/terminal/command')).rejects.toThrow('no known command');
  });
});

test('the import command lists, imports by the start of an id, and names what is wrong', async () => {
  const box = sandbox();
  const cwd = box.workspace();
  const updatedAt = '2026-01-02T03:04:05.000Z';
  const env = fakeHistory(box, [{ sessionId: 'abc-123', title: 'Sums \u001b[2J', updatedAt, updates: past }]);
  box.useAgents({ fake: { command: process.execPath, args: [fake('agent.mjs')], env }, broken: { command: 'false' } });
  const cli = (...args) => box.cli(args, { cwd });
  const listed = await cli('import', '--json');
  expect(JSON.parse(listed.stdout)).toEqual([{ id: 'abc-123', agent: 'fake', title: 'Sums \u001b[2J', updatedAt }]);
  expect(listed).toMatchObject({ code: 0, stderr: expect.stringContaining('broken listed nothing') });
  expect((await cli('import', '--agent', 'fake')).stdout).toMatch(/^abc-123 +fake +\d+d {2}Sums \P{Cc}*\n$/u);
  const { threadId } = JSON.parse((await cli('import', 'abc', '--json')).stdout);
  for (const id of ['abc-123', 'abc'])
    expect(JSON.parse((await cli('import', id, '--json')).stdout)).toEqual({ threadId });
  expect((await cli('import', 'abc')).stdout).toMatch(/^Imported as thread \w+, with 1 turn: Sums/);
  expect((await cli('attach', threadId)).stdout).toContain('Fixed.');
  expect((await cli('diff', threadId)).stderr).toBe('No changes to files were recorded.\n');
  expect(await cli('undo', threadId)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('no recorded changes'),
  });
  expect(await cli('import', 'xyz')).toMatchObject({ code: 1, stderr: expect.stringContaining('No agent lists') });
  expect((await cli('import', '--agent', 'nobody')).stderr).toContain('The agents are fake, broken.');
});

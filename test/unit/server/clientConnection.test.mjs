import { describe, expect, test } from 'vitest';
import { hasArrived, sendMessage } from '../../../src/client/threads/sendMessage';
import { runtimeHandlers } from '../../../src/server/serverOptions';
import { greeting, identity, sandbox, text } from '../../support/fixtures.mjs';
import { command, links, startServer } from '../../support/inProcessServer.mjs';
import { until } from '../../support/sandbox.mjs';

const methodsOf = raw => raw.inbox.map(message => message.method ?? 'reply');

describe.each(Object.keys(links))('over %s', name => {
  const start = options => startServer(sandbox(), { link: links[name], ...options });

  test('the handshake has its three errors', async () => {
    const raw = await start().raw();
    expect((await raw.call('thread/list')).error).toMatchObject({ code: -32002, data: { code: 'NotInitialized' } });
    expect((await raw.call('initialize', {})).error.code).toBe(-32602);
    expect((await raw.call('initialize', greeting, 'a')).result.serverInfo).toEqual({
      name: 'dotcraft-hub',
      version: '1.2.3',
      protocolVersion: '1',
    });
    expect((await raw.call('ping')).error.code).toBe(-32600);
    expect((await raw.call('initialize', greeting)).error.code).toBe(-32003);
    await raw.send({ method: 'initialized' });
    expect((await raw.call('ping')).result).toEqual({});
    expect((await raw.call('constructor')).error.code).toBe(-32601);
  });

  test('a turn streams to one client, and a second sees the same thread', async () => {
    const server = start();
    const first = await (await server.viewer()).open();
    await first.start('你好 🌍');
    await server.agent.prompted();
    server.agent.turn.say('世界');
    server.agent.turn.finish();
    await first.ended();
    const second = await server.viewer();
    expect(await second.conversations.list()).toMatchObject([
      { id: first.threadId, displayName: '你好 🌍', turnCount: 1 },
    ]);
    expect((await second.open(first.threadId)).lines).toEqual(['user: 你好 🌍', 'agent: 世界']);
    expect(first.lines).toEqual(second.lines);
  });

  test('interrupt works while an approval waits', async () => {
    const server = start();
    const viewer = await (await server.viewer()).open();
    await viewer.start('go');
    await server.agent.prompted();
    const decision = server.agent.turn.approve(command('rm -r build'));
    await viewer.asked();
    await viewer.interrupt();
    expect(await decision).toBe('cancel');
    expect((await viewer.ended()).status).toBe('cancelled');
    expect(viewer.prompts).toEqual([]);
    expect(viewer.lines.at(-1)).toBe('command rm -r build: cancelled');
  });

  test('each event comes once, after the reply that caused it', async () => {
    const server = start();
    const raw = await server.raw({});
    const threadId = (await raw.call('thread/start', { identity })).result.thread.id;
    await raw.call('thread/subscribe', { threadId });
    await raw.call('turn/start', { threadId, input: text('go') });
    await server.agent.prompted();
    server.agent.turn.say('a');
    server.agent.turn.finish();
    await raw.next('turn/completed');
    const activity = ['thread/status/changed', 'thread/runtimeChanged'];
    expect(methodsOf(raw).slice(2)).toEqual([
      'reply',
      'thread/started',
      'reply',
      'reply',
      'thread/renamed',
      ...activity,
      'turn/started',
      'item/started',
      'item/agentMessage/delta',
      'item/completed',
      'thread/readState/changed',
      ...activity,
      'turn/completed',
    ]);
    expect(JSON.stringify(raw.inbox)).not.toContain('sequence');
  });
});

describe('connections', () => {
  test('capabilities follow the handlers that the host offers', async () => {
    const { 'model/list': _models, 'thread/mode/set': _mode, ...fewer } = runtimeHandlers;
    const limited = await startServer(sandbox(), { handlers: fewer }).raw({});
    expect(limited.inbox[0].result.capabilities).toMatchObject({
      threadManagement: true,
      modelCatalogManagement: false,
      modeSwitch: false,
    });
    expect((await limited.call('model/list')).error.code).toBe(-32601);
  });

  test.each(Object.keys(runtimeHandlers))('%s is offered, and answers', async method => {
    const server = startServer(sandbox());
    const raw = await server.raw({});
    const threadId = (await raw.call('thread/start', { identity })).result.thread.id;
    const turnId = (await raw.call('turn/start', { threadId, input: text('go') })).result.turn.id;
    const { queuedInput } = (await raw.call('turn/enqueue', { threadId, input: text('later') })).result;
    void (await server.agent.prompted()).approve(command('ls'));
    const schedule = { kind: 'every', everyMs: 3_600_000 };
    const { error } = await raw.call(method, {
      identity,
      threadId,
      turnId,
      expectedTurnId: turnId,
      displayName: 'n',
      mode: 'plan',
      config: {},
      input: text('more'),
      queuedInputId: queuedInput.id,
      status: 'guidancePending',
      searchTerm: 'go',
      command: '/help',
      providerId: 'puppet',
      methodId: 'key',
      sessionId: 'earlier',
      subAgentId: 'helper',
      id: 'none',
      rule: 'npm test',
      path: 'a',
      paths: [],
      included: true,
      expectedRevision: '1',
      operation: { type: 'read' },
      requestId: 'approval_1',
      port: 1,
      isDefault: false,
      automationId: 'none',
      expectedVersion: 1,
      automation: { name: 'n', prompt: 'p', executionMode: 'thread', targetThreadId: threadId, schedule },
      runIds: ['none'],
      read: true,
      kind: 'port',
      value: '1',
    });
    // Those that need an idle thread, a repository or a worktree say so, which is an answer too.
    const needsMore = /^(changes\/(content|hunks|stage)|thread\/commit|(thread\/)?worktree\/(?!list))/.test(method);
    const ofAutomations = /^automation\/(?!list|create|presets)/.test(method) ? ['automation.notFound'] : [];
    expect([
      undefined,
      'TurnInProgress',
      ...ofAutomations,
      ...(needsMore ? ['InvalidParams', 'Unsupported'] : []),
    ]).toContain(error?.data.code);
  });

  test('an error thrown in the runtime stays off the wire', async () => {
    const server = startServer(sandbox());
    server.agent.options = () => Promise.reject(new Error('MARKER'));
    server.runtime.threads.list = () => {
      throw new Error('MARKER');
    };
    const raw = await server.raw({});
    const threadId = (await raw.call('thread/start', { identity })).result.thread.id;
    expect((await raw.call('model/list')).error).toMatchObject({ code: -32603, data: { code: 'InternalError' } });
    expect((await raw.call('thread/list', { identity })).error.code).toBe(-32603);
    await raw.call('turn/start', { threadId, input: text('go') });
    await server.agent.prompted();
    server.agent.turn.fail(new Error('MARKER'));
    await raw.next('turn/failed');
    expect(JSON.stringify(raw.inbox)).not.toContain('MARKER');
    expect(server.log.filter(line => line.includes('MARKER'))).toHaveLength(3);
  });

  test('the 129th waiting request is refused, and room returns', async () => {
    const server = startServer(sandbox());
    let answer;
    const pending = new Promise(resolve => (answer = resolve));
    server.agent.catalog = () => pending;
    const raw = await server.raw({});
    const waiting = Array.from({ length: 128 }, () => raw.call('provider/list'));
    expect((await raw.call('ping')).error.code).toBe(-32001);
    answer({});
    await Promise.all(waiting);
    expect((await raw.call('ping')).result).toEqual({});
  });

  test.each([[{ id: {} }], [{ id: 1, method: 7 }]])('%j is an invalid request', async message => {
    const raw = await startServer(sandbox()).raw({});
    await raw.send(message);
    await raw.call('ping');
    expect(raw.inbox.at(-2)).toMatchObject({ id: null, error: { code: -32600 } });
  });

  test('what a client opts out of is not sent, and a starter that never attached gets its turn', async () => {
    const server = startServer(sandbox());
    const { threadId } = await (await server.viewer()).open();
    const raw = await server.raw({
      streamingSupport: false,
      configChange: false,
      optOutNotificationMethods: ['thread/runtimeChanged', 'thread/status/changed', 'thread/renamed'],
    });
    await raw.call('turn/start', { threadId, input: text('go') });
    await server.agent.prompted();
    server.agent.changeCatalog();
    server.agent.turn.say('a');
    server.agent.turn.sink.tool(command('ls', { status: 'completed' }));
    server.agent.turn.finish();
    await raw.next('turn/completed');
    expect([...new Set(methodsOf(raw))]).toEqual([
      'reply',
      'turn/started',
      'item/started',
      'item/completed',
      'thread/readState/changed',
      'turn/completed',
    ]);
    expect(JSON.stringify(raw.inbox)).not.toContain('commandExecution');
  });

  test('a slow client is closed, or told what it missed if it opted in, and delays nobody', async () => {
    const server = startServer(sandbox(), { limits: { maxWaitingRequests: 128, maxUnsentBytes: 1000 } });
    let backlog = 0;
    const slow = transport => ({ ...transport, backlog: () => backlog });
    const fast = await (await server.viewer(undefined, transport => ({ ...transport, backlog: () => 0 }))).open();
    const optedIn = await (await server.viewer(undefined, slow)).open(fast.threadId);
    const plain = await server.raw({}, slow);
    await plain.call('thread/resume', { threadId: fast.threadId });
    await fast.start('go');
    await server.agent.prompted();
    const say = async words => (server.agent.turn.say(words), fast.shows(words));
    await say('a');
    backlog = 1001;
    for (const words of ['b', 'c', 'd']) await say(`-${words}`);
    await until(() => plain.closed);
    expect(optedIn.lines.at(-1)).toBe('agent: a');
    backlog = 0;
    await optedIn.shows('a-b-c-d');
    await say('-e');
    await optedIn.shows('a-b-c-d-e');
    expect(optedIn.notifications.filter(({ method }) => method === 'stream/lagged')).toMatchObject([
      { params: { dropped: 3 } },
    ]);
    const numbers = optedIn.notifications.map(({ params }) => params.sequence);
    expect(numbers).toEqual(numbers.map((_, index) => index + 1));
  });

  test('cutting the link after turn/start leaves exactly one turn', async () => {
    const server = startServer(sandbox());
    let cut = false;
    const cutting = transport => ({
      ...transport,
      writer: { end() {}, write: message => (cut ? transport.destroy() : transport.writer.write(message)) },
    });
    const first = await (await server.viewer(undefined, cutting)).open();
    const message = { id: 'message-1', input: text('only once') };
    cut = true;
    await expect(sendMessage(first.client, first.threadId, message, { busy: false, isResend: false })).rejects.toThrow(
      'was lost',
    );
    const { client } = await server.viewer();
    expect(await hasArrived(client, first.threadId, { ...message, id: 'another' })).toBe(false);
    await sendMessage(client, first.threadId, message, { busy: true, isResend: true });
    await sendMessage(client, first.threadId, message, { busy: true, isResend: false });
    expect((await client.request('thread/read', { threadId: first.threadId })).thread).toMatchObject({
      turnCount: 1,
      queuedInputs: [],
    });
  });
});

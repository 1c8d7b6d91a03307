// Against DotCraft's published schema and message fixtures, which lie beside the project and are not part of it.
import fs from 'node:fs';
import Ajv from 'ajv/dist/2020.js';
import { expect, test } from 'vitest';
import { AppServerClient } from '../../src/client/connection/appServerClient';
import { reduceThreadList } from '../../src/state/threadList';
import { memoryTransports } from '../support/memoryTransports.mjs';
import { greeting, identity, sandbox, text, Viewer } from '../support/fixtures.mjs';
import { command, startServer } from '../support/inProcessServer.mjs';
import { until } from '../support/sandbox.mjs';
import { inRoot } from '../../scripts/project.mjs';

const load = name => JSON.parse(fs.readFileSync(inRoot('../shared/data/dotcraft', name), 'utf8'));

test('what the server emits validates against the schema', async () => {
  const ajv = new Ajv({ strict: false, validateFormats: false }).addSchema(load('appserver-core.schema.json'), 'core');
  const checked = new Set();
  const check = (name, value) => {
    checked.add(name);
    expect(ajv.validate(`core#/$defs/${name}`, value) ? [] : ajv.errors, `${name} ${JSON.stringify(value)}`).toEqual(
      [],
    );
  };
  const server = startServer(sandbox());
  const raw = await server.raw(greeting.capabilities);
  check('InitializeResult', raw.inbox[0].result);
  const call = async (name, method, params) => {
    const { result } = await raw.call(method, { identity, threadId, ...params });
    check(name, result);
    return result;
  };
  let threadId;
  threadId = (await call('ThreadStartResult', 'thread/start')).thread.id;
  await call('TurnStartResult', 'turn/start', { input: [...text('go'), { type: 'fileRef', path: 'a' }], model: 'm' });
  const turn = await server.agent.prompted();
  turn.sink.text({ type: 'reasoningContent', text: 'hm' });
  turn.sink.plan([{ content: 'a', priority: 'high', status: 'pending' }]);
  turn.sink.tool(
    command('edit', { kind: 'edit', status: 'completed', paths: ['a'], edits: [{ path: 'a', newText: 'b' }] }),
  );
  turn.sink.tool(command('tail', { status: 'running', output: 'so far' }));
  void turn.approve(command('make'));
  await call('TurnEnqueueResult', 'turn/enqueue', { input: text('next') });
  await call('ThreadResumeResult', 'thread/resume', { initialTurnsPage: { itemsView: 'full' } });
  await raw.send({ id: (await raw.next('item/approval/request')).id, result: { decision: 'accept' } });
  await raw.next('item/approval/resolved');
  turn.say('done');
  turn.finish();
  await until(() => server.agent.turns.length === 2);
  server.agent.turn.fail(new Error());
  await raw.next('turn/failed');
  await call('ThreadListResult', 'thread/list');
  await call('ThreadReadResult', 'thread/read', { includeTurns: true });
  await call('ThreadTurnsListResult', 'thread/turns/list', { itemsView: 'summary' });
  await call('ThreadItemsListResult', 'thread/items/list');

  const shapes = [
    [/^thread\/(started|updated)$/, 'ThreadNotification'],
    [/status\/changed$/, 'ThreadStatusChangedNotification'],
    [/^turn\//, 'TurnNotification'],
    [/delta$/i, 'ItemDeltaNotification'],
    [/approval\/request$/, 'ApprovalRequestParams'],
    [/^item\//, 'ItemNotification'],
    [/^plan\//, 'SessionPlan'],
  ];
  for (const { method = '', params } of raw.inbox) {
    const shape = shapes.find(([pattern]) => pattern.test(method))?.[1];
    if (shape) check(shape, params);
    for (const { type, payload } of params?.turn?.items ?? (params?.item ? [params.item] : [])) {
      if (/^(userMessage|tool|approval)/.test(type)) check(`${type[0].toUpperCase()}${type.slice(1)}Payload`, payload);
    }
  }
  expect(checked.size).toBe(21);
  expect(ajv.validate('core#/$defs/SessionThread', { id: 'lacks the rest' })).toBe(false);
});

test("the client reads DotCraft's message fixtures", async () => {
  const cases = Object.fromEntries(load('messages.json').cases.map(({ name, messages }) => [name, messages]));
  const { client, server } = memoryTransports();
  const answers = [];
  let overriding = [];
  server.reader.listen(message => {
    if (!message.method) return answers.push(message);
    const messages = [overriding, ...Object.values(cases)].find(list =>
      list.some(({ method }) => method === message.method),
    );
    const at = messages.findIndex(({ method }) => method === message.method);
    if ('id' in message) void server.writer.write({ ...messages[at + 1], id: message.id });
  });
  const play = async name => {
    for (const message of cases[name].filter(({ method, id }) => method && typeof id !== 'number'))
      await server.writer.write(message);
    await viewer.client.request('thread/read', { threadId });
  };
  const viewer = new Viewer(await AppServerClient.open(client, greeting));
  const { threadId } = await viewer.open();
  expect(viewer.client.server.serverInfo.name).toBe('dotcraft');
  expect(threadId).toBe('thread_fixture');
  expect([
    ...reduceThreadList(new Map(), { type: 'listed', threads: await viewer.conversations.list() }).keys(),
  ]).toEqual(['thread_first', 'thread_second']);

  await viewer.start('Summarize');
  await play('approval-callback');
  await viewer.decide('decline');
  await play('user-input-callback');
  expect((await viewer.asked()).questions[0].id).toBe('choice');
  for (const name of [
    'dynamic-tool-callback',
    'unknown-notification',
    'turn-diff-updated',
    'turn-start-and-complete',
    'turn-failed',
    'turn-cancelled',
  ])
    await play(name);
  expect(viewer.lines).toEqual(['agent: Fixture complete.']);
  expect(viewer.transcript.turns).toMatchObject({
    turn_fixture: { status: 'completed' },
    turn_failed: { error: 'Synthetic failure.' },
    turn_cancelled: { status: 'cancelled' },
  });
  expect(answers.slice(0, 2)).toMatchObject([
    cases['approval-callback'][1],
    { id: 'tool_fixture', error: { code: -32601 } },
  ]);
  expect((await viewer.client.request('turn/enqueue', { threadId, input: text('a') })).queuedInputs).toHaveLength(1);

  overriding = structuredClone(cases['thread-resume']);
  Object.assign(overriding[1].result, { itemsBackwardsCursor: 'end', turnsBackwardsCursor: 'end' });
  overriding.push({ method: 'thread/unsubscribe' }, { jsonrpc: '2.0', result: {} });
  expect((await viewer.open(threadId)).lines).toEqual(['agent: Fixture response.']);
  overriding = cases['structured-error'];
  await expect(viewer.client.request('thread/read', { threadId })).rejects.toMatchObject({
    code: -32001,
    data: { code: 'thread_not_found' },
  });
});

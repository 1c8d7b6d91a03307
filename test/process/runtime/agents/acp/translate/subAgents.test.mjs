import { expect, test } from 'vitest';
import { until } from '../../../../../support/sandbox.mjs';
import { modes, scriptedAgent, subAgentOf } from '../../../../../support/scriptedAgent.mjs';
import { tick } from '../../../../../support/trackedFolder.mjs';

const command = title => ({ kind: 'execute', title });

test('those that work at once keep their words and calls apart, at any depth, and none speaks for the thread', async () => {
  const { viewer, prompt, mode, server } = await scriptedAgent({ offers: modes('default', 'plan') });
  const turn = await prompt();
  const [left, right] = [subAgentOf(turn, 'left'), subAgentOf(turn, 'right')];
  const inner = subAgentOf(left, 'inner');
  for (const piece of ['one ', 'two']) for (const speaker of [turn, left, right]) speaker.say(piece);
  left.tool({ ...command('make'), status: 'completed' });
  inner.tool({ ...command('lint'), status: 'failed' });
  left.update('current_mode_update', { currentModeId: 'plan' });
  left.update('session_info_update', { title: 'Not the name' });
  left.update('usage_update', { used: 1, size: 2 });
  inner.end('error', { error: { code: -32603, message: 'No quota' } });
  left.end();
  right.announce({ state: { state: 'unknown' } });
  turn.end();
  await viewer.ended();
  expect(viewer.lines).toEqual([
    'user: go',
    'sub-agent left: completed',
    'sub-agent right: unknown',
    'left > sub-agent inner: failed',
    'agent: one two',
    'left > sub: one two',
    'right > sub: one two',
    'left > command make: done',
    'inner > command lint: failed',
  ]);
  expect(viewer.transcript.chunks[0][3].items.subAgent.payload.error).toBe('No quota');
  expect([await mode(), viewer.transcript.thread.displayName]).toEqual(['agent', 'go']);
  expect(viewer.transcript.thread.contextUsage).toBeUndefined();
  expect((await (await server.viewer()).open(viewer.threadId)).lines).toEqual(viewer.lines);
});

test("while one waits for the user, another's command writes for the turn, and the user for themselves", async () => {
  const { viewer, prompt, request, write } = await scriptedAgent();
  const turn = await prompt();
  const [asker, worker] = [subAgentOf(turn, 'asker', { cwd: '/elsewhere' }), subAgentOf(turn, 'worker')];
  const answer = asker.ask(command('deploy'));
  expect(await viewer.asked()).toMatchObject({ subAgent: { id: 'asker', name: 'asker' }, target: '/elsewhere' });
  // Claude's commands are pending until they have ended.
  worker.tool({ ...command('generate'), status: 'pending' });
  await viewer.shows('generate');
  write('generated.txt', 'new');
  await tick();
  worker.tool({ status: 'completed' });
  await viewer.shows('generate: done');
  await tick();
  write('mine.txt', 'mine');
  await tick();
  await viewer.decide('decline');
  expect(await answer).toBe('reject_once');
  for (const session of [asker, worker, turn]) session.end();
  await viewer.ended();
  expect((await request('changes/list')).turns).toMatchObject([
    { files: [{ path: 'generated.txt' }], meanwhile: { files: [{ path: 'mine.txt' }] } },
  ]);
});

test("Stop on one withdraws only that one's request, and is refused where the agent does not offer it", async () => {
  const { viewer, prompt, request, heard } = await scriptedAgent({ on: { 'session/cancel': () => {} } });
  const turn = await prompt();
  const [stopped, fixed] = [subAgentOf(turn, 'stopped'), subAgentOf(turn, 'fixed', { capabilities: {} })];
  const answers = [stopped.ask(command('one')), fixed.ask(command('two'))];
  await until(() => viewer.prompts.length === 2);
  const stop = subAgentId => request('turn/subAgent/stop', { turnId: viewer.turnId, subAgentId });
  for (const id of ['fixed', 'session1', 'absent']) await expect(stop(id)).rejects.toThrow('only with its turn');
  await stop('stopped');
  expect(await answers[0]).toBe('cancelled');
  expect(heard('session/cancel')).toEqual([{ sessionId: 'stopped' }]);
  await expect.poll(() => viewer.prompts).toMatchObject([{ operation: 'two' }]);
  await viewer.decide('accept');
  expect(await answers[1]).toBe('allow_once');
});

test('one that is announced just before the prompt ends holds the turn, which fails if the agent then dies', async () => {
  const { viewer, prompt, endProcess } = await scriptedAgent();
  const turn = await prompt();
  const late = subAgentOf(turn, 'late', { state: undefined });
  turn.end();
  const answer = late.ask(command('make'));
  expect((await viewer.asked()).turnId).toBe(viewer.turnId);
  await viewer.decide('accept');
  await answer;
  await endProcess();
  expect((await viewer.ended()).status).toBe('failed');
  expect(viewer.lines).toEqual(expect.arrayContaining(['sub-agent late: cancelled', 'error agentCrashed']));
});

test('an agent whose sub-agent ignores Stop is ended', async () => {
  const { viewer, prompt, agent } = await scriptedAgent({ timing: { cancelMs: 50 } });
  subAgentOf(await prompt(), 'deaf');
  await viewer.shows('deaf: running');
  await viewer.interrupt();
  expect((await viewer.ended()).status).toBe('cancelled');
  await expect.poll(() => agent.links[0].socket.destroyed).toBe(true);
});

test('one that runs again between turns begins a turn, and news of one that has ended begins none', async () => {
  const { viewer, prompt, exchange } = await scriptedAgent();
  const turn = await prompt();
  const helper = subAgentOf(turn, 'helper');
  helper.end();
  turn.end();
  await viewer.ended();
  helper.announce({ capabilities: { cancel: null } });
  helper.announce({ state: { state: 'running' } });
  helper.say('Again');
  await viewer.shows('Again');
  helper.end();
  await viewer.ended(viewer.transcript.lastTurnId);
  helper.announce({ title: 'Renamed' });
  await exchange('next', 'done');
  expect(Object.keys(viewer.transcript.turns)).toHaveLength(3);
  expect(viewer.lines.slice(2)).toEqual([
    'sub-agent helper: completed',
    'helper > sub: Again',
    'user: next',
    'agent: done',
  ]);
});

test('one that a restored session replays as running holds no turn', async () => {
  const replay = (params, session) => void subAgentOf(session, 'old').say('Long ago');
  const { viewer, exchange, endProcess } = await scriptedAgent({
    hello: { agentCapabilities: { loadSession: true } },
    on: { 'session/load': replay },
  });
  await exchange('first', 'one');
  await endProcess();
  await exchange('second', 'two');
  expect(viewer.lines).toEqual(['user: first', 'agent: one', 'user: second', 'agent: two']);
});

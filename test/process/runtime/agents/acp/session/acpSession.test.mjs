import { describe, expect, test } from 'vitest';
import { toolsOf } from '../../../../../support/agentSuite.mjs';
import { until } from '../../../../../support/sandbox.mjs';
import { modes, never, refusal, scriptedAgent } from '../../../../../support/scriptedAgent.mjs';

const command = { kind: 'execute', title: 'make' };

describe('between turns', () => {
  test("text that follows the prompt's reply is stored and shown", async () => {
    const { viewer, exchange, server } = await scriptedAgent();
    const turn = await exchange('go', 'early');
    turn.say('late');
    await viewer.shows('agent: late');
    await viewer.ended(viewer.transcript.lastTurnId);
    const reopened = await (await server.viewer()).open(viewer.threadId);
    expect(reopened.lines).toEqual(['user: go', 'agent: early', 'agent: late']);
  });

  test('a request begins a turn, which waits for its answer', async () => {
    const { viewer, exchange } = await scriptedAgent();
    const answer = (await exchange('go', 'done')).ask(command);
    expect((await viewer.asked()).turnId).not.toBe(viewer.turnId);
    await viewer.decide('accept');
    expect(await answer).toBe('allow_once');
  });

  test('an agent with a command in the background is not ended as idle, and one without is', async () => {
    const { viewer, prompt, agent, server } = await scriptedAgent({ idleMs: 200 });
    const turn = await prompt();
    turn.tool({ ...command, status: 'in_progress' });
    turn.end();
    await viewer.ended();
    const other = await (await server.viewer()).open();
    agent.on['session/prompt'] = () => ({ stopReason: 'end_turn' });
    await other.say('go', { providerId: 'second' });
    await until(() => agent.links[1].socket.destroyed);
    expect(agent.links[0].socket.destroyed).toBe(false);
    expect(server.runtime.busy).toBe(true);
  });
});

describe('modes', () => {
  const offers = modes('default', 'plan', 'yolo');

  test('the thread follows an agent that changes its mode, and the next prompt is in the mode that is shown', async () => {
    const { exchange, mode, heard } = await scriptedAgent({ offers });
    const turn = await exchange('go', 'done', { mode: 'plan' });
    turn.update('current_mode_update', { currentModeId: 'yolo' });
    await expect.poll(mode).toBe('native:yolo');
    await exchange('again', 'done', { mode: 'agent' });
    expect(heard('session/set_mode').at(-1).modeId).toBe('default');
  });

  test('a refused mode sends no prompt, and the thread shows the mode in force', async () => {
    const { viewer, mode, heard } = await scriptedAgent({ offers, on: { 'session/set_mode': refusal(-32602, 'No') } });
    expect((await viewer.say('go', { mode: 'plan' })).error).toContain('refused "plan"');
    expect(heard('session/prompt')).toEqual([]);
    expect(await mode()).toBe('agent');
  });

  test('after Stop during a slow restore, the next prompt is not left in the looser restored mode', async () => {
    const restored = {};
    restored.promise = new Promise(resolve => (restored.resolve = resolve));
    const { viewer, exchange, endProcess, heard, agent } = await scriptedAgent({
      offers,
      hello: { agentCapabilities: { sessionCapabilities: { resume: {} } } },
      on: { 'session/resume': () => restored.promise },
    });
    await exchange('go', 'done');
    await endProcess();
    await viewer.start('slow');
    await until(() => heard('session/resume').length > 0);
    await viewer.interrupt();
    expect((await viewer.ended()).status).toBe('cancelled');
    restored.resolve(modes('yolo', 'default'));
    await exchange('again', 'done');
    expect(agent.heard.slice(-2)).toMatchObject([{ params: { modeId: 'default' } }, { method: 'session/prompt' }]);
  });

  test('a looser mode answers the card that waits', async () => {
    const { viewer, prompt, request } = await scriptedAgent({ offers });
    const answer = (await prompt()).ask(command);
    await viewer.asked();
    await request('thread/mode/set', { mode: 'native:yolo' });
    expect(await answer).toBe('allow_once');
  });

  test('where an agent cannot be made to ask, its entry says so', async () => {
    const { request } = await scriptedAgent();
    expect((await request('provider/list')).providers[0].approvalWarning).toMatch(/ask/);
  });
});

describe('the end of a turn', () => {
  test('one with no output gets a notice', async () => {
    const { viewer, prompt } = await scriptedAgent();
    (await prompt()).end();
    await viewer.ended();
    expect(viewer.lines).toEqual(['user: go', 'notice noOutput']);
  });

  test('a write that comes after Stop is refused', async () => {
    const { viewer, prompt, write, read, heard } = await scriptedAgent({ on: { 'session/cancel': never } });
    const path = write('a.txt', 'old');
    const turn = await prompt();
    await viewer.interrupt();
    await until(() => heard('session/cancel').length > 0);
    expect((await turn.call('fs/write_text_file', { path, content: 'new' })).error.message).toContain('stopped');
    expect(read('a.txt')).toBe('old');
  });
});

describe('output', () => {
  const image = { type: 'image', mimeType: 'image/png', data: 'AAAA' };
  const inContent = content => ({ content: [{ type: 'content', content }] });

  test.each([
    [
      'only in the raw result',
      { rawOutput: { exitCode: 3, stdout: 'out', stderr: 'err' } },
      { output: 'out\nerr', exitCode: 3, outcome: 'failed' },
    ],
    ['as a resource', inContent({ type: 'resource', resource: { uri: 'x:', text: 'held' } }), { output: 'held' }],
    ['as an image', inContent(image), { images: ['data:image/png;base64,AAAA'] }],
    ['with no exit code', inContent({ type: 'text', text: 'out' }), { output: 'out', exitCode: undefined }],
  ])('that comes %s is shown', async (_, fields, shown) => {
    const { viewer, prompt } = await scriptedAgent();
    const turn = await prompt();
    turn.tool({ ...command, status: 'completed', ...fields });
    turn.end();
    await viewer.ended();
    expect(toolsOf(viewer)).toMatchObject([shown]);
  });

  test('that is reset starts afresh', async () => {
    const { viewer, prompt } = await scriptedAgent();
    const turn = await prompt();
    turn.tool({ ...command, status: 'in_progress', _meta: { terminal_output_delta: { data: 'stale' } } });
    turn.tool({ _meta: { terminal_output_delta: { data: 'fresh' }, reset: true } });
    turn.tool({ status: 'completed' });
    turn.end();
    await viewer.ended();
    expect(toolsOf(viewer)).toMatchObject([{ output: 'fresh' }]);
  });

  test('of 10,000 lines stays live to its tail, and each line is sent once', async () => {
    const { viewer, prompt } = await scriptedAgent();
    const turn = await prompt();
    const lines = Array.from({ length: 10_000 }, (_, at) => `${`line ${at}`.padEnd(79)}\n`);
    for (const data of lines)
      turn.tool({ ...command, status: 'in_progress', _meta: { terminal_output_delta: { data } } });
    await until(() => toolsOf(viewer)[0]?.output.includes('line 9999'));
    const deltas = viewer.notifications.filter(({ method }) => method.endsWith('outputDelta'));
    expect(deltas.map(({ params }) => params.delta).join('') === lines.join('')).toBe(true);
  });

  test('a key that is split across two deltas is masked, and text that only looks like a token is not', async () => {
    const { viewer, prompt } = await scriptedAgent();
    const turn = await prompt();
    turn.say('use token=abc and sk-the-us');
    await viewer.shows('token=abc');
    turn.say('ers-own-key too');
    turn.end();
    await viewer.ended();
    expect(viewer.lines.at(-1)).toBe('agent: use token=abc and *** too');
    expect(JSON.stringify(viewer.notifications)).not.toContain('sk-the-us');
  });

  test('a message of 40 MB is cut at the stated limit', async () => {
    const { viewer, prompt } = await scriptedAgent();
    const turn = await prompt();
    for (let piece = 0; piece < 40; piece++) turn.say('x'.repeat(1_000_000));
    turn.end();
    expect((await viewer.ended()).status).toBe('completed');
    expect(viewer.lines.at(-1).slice(2 * 1024 * 1024)).toMatch(/^x+\n\n.*limit of 2 MiB\.$/);
  });
});

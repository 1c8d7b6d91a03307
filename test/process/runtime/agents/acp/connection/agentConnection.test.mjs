import { describe, expect, test } from 'vitest';
import { until } from '../../../../../support/sandbox.mjs';
import { never, refusal, scriptedAgent } from '../../../../../support/scriptedAgent.mjs';

const can = sessionCapabilities => ({ agentCapabilities: { sessionCapabilities } });

describe("an agent's error", () => {
  test.each([
    [
      'a string in its data',
      { code: -32603, message: 'Internal error', data: 'Disk is odd' },
      { error: expect.stringContaining('Disk is odd') },
    ],
    [
      'a message in its data',
      { code: -32603, message: 'Internal error', data: { message: 'Disk is odd' } },
      { error: expect.stringContaining('Disk is odd') },
    ],
    [
      'the code 401',
      { code: 401, message: 'Nope' },
      { providerError: 'unauthorized', error: expect.stringContaining('not logged in') },
    ],
    [
      'the code 429',
      { code: 429, message: 'Slow' },
      { providerError: 'rateLimitExceeded', error: expect.stringContaining('limit') },
    ],
  ])('with %s tells the real cause', async (_, error, told) => {
    const { viewer, prompt } = await scriptedAgent();
    (await prompt()).fail(error);
    expect(await viewer.ended()).toMatchObject({ status: 'failed', ...told });
  });

  test('that lies in the agent itself gets the next message a fresh process, with the session', async () => {
    const { viewer, prompt, exchange, heard } = await scriptedAgent({ hello: can({ resume: {} }) });
    const broken = await prompt();
    broken.fail({ code: -32603, message: 'Internal error' });
    await viewer.ended();
    expect((await exchange('again', 'well')).link).not.toBe(broken.link);
    expect(heard('session/resume')).toMatchObject([{ sessionId: 'session1' }]);
  });
});

test('a line past 32 MiB names the limit', async () => {
  const { viewer, prompt } = await scriptedAgent();
  (await prompt()).say('x'.repeat(33 * 1024 * 1024));
  expect((await viewer.ended()).error).toContain('limit of 32 MiB');
});

test('another version of the protocol is named', async () => {
  const { viewer } = await scriptedAgent({ hello: { protocolVersion: 2 } });
  expect((await viewer.say('go')).error).toContain('speaks version 2');
});

test('a message behind a terminal escape is read', async () => {
  const { viewer, prompt } = await scriptedAgent();
  const turn = await prompt();
  for (const next of [() => turn.say('heard'), turn.end]) {
    turn.link.socket.write('\x1b]0;title {a}\x07\x1b[?25l');
    next();
  }
  await viewer.ended();
  expect(viewer.lines.at(-1)).toBe('agent: heard');
});

describe('a session that never opens', () => {
  const on = { 'session/new': never };

  test('fails by name at its deadline', async () => {
    const { viewer } = await scriptedAgent({ on, timing: { answerMs: 100 } });
    expect((await viewer.say('go')).error).toContain('did not answer session/new');
  });

  test('can be stopped meanwhile', async () => {
    const { viewer, heard } = await scriptedAgent({ on, timing: { answerMs: 600_000 } });
    await viewer.start('go');
    await until(() => heard('session/new').length > 0);
    await viewer.interrupt();
    expect((await viewer.ended()).status).toBe('cancelled');
  });
});

describe('restoring', () => {
  const hello = { agentCapabilities: { loadSession: true } };
  const replay = (_, session) => void session.say('replayed');

  async function linesAfterRestore(load, timing) {
    const { viewer, exchange, endProcess } = await scriptedAgent({ hello, timing, on: { 'session/load': load } });
    await exchange('one', 'first');
    await endProcess();
    const { text } = await exchange('two', 'second');
    return { lines: viewer.lines.slice(2), text };
  }

  test('a load that fails once loses no context', async () => {
    const answers = [refusal(-32603, 'Busy'), replay];
    expect(await linesAfterRestore((...args) => answers.shift()(...args))).toEqual({
      lines: ['user: two', 'agent: second'],
      text: 'two',
    });
  });

  test('a replay that goes on after the reply shows nothing twice', async () => {
    const { lines } = await linesAfterRestore((_, session) => void setImmediate(() => session.say('first')), {
      replayQuietMs: 500,
    });
    expect(lines).toEqual(['user: two', 'agent: second']);
  });

  test('a session that is really gone is replaced, given the conversation, and the user is told', async () => {
    expect(await linesAfterRestore(refusal(-32002, 'Not found'))).toEqual({
      lines: ['user: two', 'notice contextLost', 'agent: second'],
      text: expect.stringMatching(/User: one\n\nAssistant: first[^]*two$/),
    });
  });
});

describe('the agent is told', () => {
  test('of a deleted thread', async () => {
    const { exchange, request, heard } = await scriptedAgent({ hello: can({ delete: {} }) });
    await exchange('go', 'done');
    const [{ sessionId }] = heard('session/prompt');
    await request('thread/delete');
    await expect.poll(() => heard('session/delete')).toEqual([{ sessionId }]);
  });

  test('of an idle thread', async () => {
    const { exchange, heard } = await scriptedAgent({ hello: can({ close: {} }), idleMs: 300 });
    await exchange('go', 'done');
    const [{ sessionId }] = heard('session/prompt');
    await expect.poll(() => heard('session/close')).toEqual([{ sessionId }]);
  });
});

describe('ahead of the first message', () => {
  test('a session is opened and then used, where an unused one could be deleted', async () => {
    const { exchange, heard } = await scriptedAgent({ hello: can({ delete: {} }) });
    await until(() => heard('session/new').length > 0);
    await exchange('go', 'done');
    expect(heard('session/new')).toHaveLength(1);
  });

  test('an agent that ends with an unused session leaves the runtime working', async () => {
    const { agent, exchange, heard, server } = await scriptedAgent({ hello: can({ delete: {} }) });
    await until(() => heard('session/new').length > 0);
    agent.links[0].socket.end();
    await until(() => server.agent.log.some(line => line.includes('ended with code')));
    expect((await exchange('go', 'done')).link).toBe(agent.links[1]);
  });
});

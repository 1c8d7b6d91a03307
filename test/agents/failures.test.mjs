import { expect, test } from 'vitest';
import { describeAgents } from '../support/agentSuite.mjs';
import { environmentOf, readProc, signal, until } from '../support/sandbox.mjs';

describeAgents(agent => {
  async function remembering(word) {
    agent.model.on(`What was ${word[0]}`, ['Here it is.']);
    const viewer = await agent.start(`Remember ${word}`, ['Noted well.']);
    await viewer.ended();
    return viewer;
  }

  async function expectContext(viewer, word) {
    const before = viewer.lines.length;
    await viewer.say(`What was ${word[0]}`);
    const added = viewer.lines.slice(before).filter(line => line !== 'notice agentNotice');
    expect(added).toEqual([`user: What was ${word[0]}`, 'agent: Here it is.']);
    expect(agent.model.lastHistory).toMatch(new RegExp(`${word}[^]*Noted well[^]*What was`));
    expect(agent.model.lastHistory).not.toContain('earlier_conversation');
  }

  // A restart of the AppServer ends the agent's process too, and restores its session in the same way.
  if (agent.is('gemini', 'codex'))
    test("keeps its own context after the agent's process ends", async () => {
      const viewer = await remembering('TEAL-7');
      const { pid: server } = agent.box.workspaceLock(agent.folder);
      // Only agents get this variable.
      const theirs = agent.box.pids().filter(pid => environmentOf(pid).OPENCODE_SERVER_PASSWORD);
      for (const pid of theirs) signal(pid, 'SIGTERM');
      await until(() => !theirs.some(pid => readProc(pid, 'status').includes(`PPid:\t${server}\n`)));
      await expectContext(viewer, 'TEAL-7');
    });

  test('keeps its own context after the AppServer restarts', async () => {
    const before = await remembering('RUST-9');
    await agent.box.cli(['stop', agent.folder]);
    const after = await agent.open(before.threadId);
    expect(after.lines).toEqual(before.lines);
    await expectContext(after, 'RUST-9');
  });

  test("a model's 400 fails the turn with its reason", async () => {
    const viewer = await agent.start('Bad request', { status: 400, message: 'That picture is too wide' });
    expect(await viewer.ended()).toMatchObject({ status: 'failed', error: expect.stringContaining('too wide') });
    expect(viewer.lines.at(-1)).toBe('error modelError');
  });

  test("a model's 429 fails the turn as a limit, or is shown as a retry", async () => {
    const viewer = await agent.start('Too fast', { status: 429, message: 'Rate limit reached' });
    if (agent.is('codex')) return expect(await viewer.ended()).toMatchObject({ providerError: 'rateLimitExceeded' });
    const { params } = await until(() => viewer.notifications.find(({ method }) => method === 'system/event'), 60_000);
    expect(params.fallbackText).toMatch(/retrying after a rate limit/);
    expect(viewer.lines.filter(line => line.startsWith('reasoning'))).toEqual([]);
    await viewer.interrupt();
    expect((await viewer.ended()).status).toBe('cancelled');
  });

  test("a model's 401 leads to sign-in", async () => {
    const viewer = await agent.start('Bad key', { status: 401, message: 'Incorrect API key provided' });
    expect(await viewer.ended()).toMatchObject({ status: 'failed', providerError: 'unauthorized' });
    const { methods } = await viewer.client.request('provider/signIn/list', {});
    expect(methods).not.toEqual([]);
  });
});

import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { acceptAll, describeAgents } from '../support/agentSuite.mjs';
import { until } from '../support/sandbox.mjs';
import { gate } from '../support/scriptedModel.mjs';
import { tick } from '../support/trackedFolder.mjs';

describeAgents(agent => {
  test("its own command is not taken for a sub-agent's", async () => {
    const viewer = await agent.start('Do it yourself', [{ run: 'touch own' }], ['Done.']);
    for (const asked of await acceptAll(viewer)) expect(asked.subAgent).toBeUndefined();
    expect(viewer.lines).toContain('command touch own: done');
  });

  // The others report no sub-agents.
  if (!agent.is('claude', 'codex', 'opencode2')) return;

  /** The model's replies that hand a task over. Codex takes no title, so the task begins with it. */
  function handingOver(prompt, title, { waits }) {
    const task = `${title}\nDo: ${title}`;
    const job = { description: title, prompt: task };
    if (agent.is('opencode2')) return [[{ call: () => ['subagent', { ...job, agent: 'general' }] }]];
    if (agent.is('claude'))
      return [[{ call: () => ['Agent', { ...job, subagent_type: 'general-purpose', run_in_background: !waits }] }]];
    const call = (name, input) => [{ call: names => [names.find(other => other.includes(name)), input()] }];
    const spawned = () =>
      /agent_id\W+([\w-]{36})/.exec(agent.model.requests.findLast(one => one.prompt === prompt).history)[1];
    const wait = call('wait', () => ({ targets: [spawned()], timeout_ms: 100_000 }));
    return [call('spawn_agent', () => ({ message: task })), ...(waits ? [wait] : [])];
  }

  const delegate = (prompt, title, how) => agent.start(prompt, ...handingOver(prompt, title, how), ['Handed over.']);
  const request = (viewer, method, params) => viewer.client.request(method, { threadId: viewer.threadId, ...params });
  const linesBy = (viewer, name) => viewer.lines.filter(line => line.startsWith(`${name} > `));

  test('its command and edit show under it, are approved and undone, and are there after a restart and an import', async () => {
    const file = agent.write('count.txt', 'one\n');
    const edit = { file, from: 'one', to: 'two' };
    agent.model.on('Do: Count on', [{ run: 'touch made' }], [{ read: file }], [{ edit }], ['Counted.']);
    const viewer = await delegate('Have it counted', 'Count on', { waits: true });
    await viewer.asked();
    await tick();
    agent.write('mine.txt', 'mine');
    await tick();
    const subAgent = { name: 'Count on' };
    expect(await acceptAll(viewer)).toMatchObject([
      { subAgent, operation: expect.stringContaining('touch made') },
      { subAgent, changes: [{ path: 'count.txt', diff: expect.stringContaining('-one\n+two') }] },
    ]);
    const steps = ['command touch made: done', 'read count.txt: done', 'edit count.txt: done', 'sub: Counted.'].map(
      line => `Count on > ${line}`,
    );
    expect(linesBy(viewer, 'Count on')).toEqual(steps);
    expect(viewer.lines).toContain('sub-agent Count on: completed');
    expect(viewer.lines.filter(line => line.startsWith('agent: '))).toEqual(['agent: Handed over.']);
    const { lines } = viewer;

    await agent.box.cli(['stop', agent.folder]);
    const restarted = await agent.open(viewer.threadId);
    expect(restarted.lines).toEqual(lines);
    expect(await request(restarted, 'changes/undo')).toMatchObject({ obstacles: [] });
    expect([agent.read('count.txt'), agent.has('made'), agent.has('mine.txt')]).toEqual(['one\n', false, true]);
    agent.model.on('And now', ['Nothing more.']);
    await restarted.say('And now');
    const since = restarted.lines.slice(lines.length).filter(line => line !== 'notice agentNotice');
    expect(since).toEqual(['notice filesUndone', 'user: And now', 'agent: Nothing more.']);
    if (agent.is('opencode2')) return;

    // Without its thread, the conversation is one that was held elsewhere.
    await agent.box.cli(['stop', agent.folder]);
    fs.rmSync(path.join(agent.box.home, '.craft/dotcraft-hub/threads'), { recursive: true });
    const imported = await agent.open();
    const { conversations } = imported;
    await conversations.importable.refresh({ start: true, only: agent.name });
    await imported.open((await conversations.import(agent.name, conversations.importable.all[0].id)).id);
    expect(imported.lines).toContain('sub-agent Count on: completed');
    expect(linesBy(imported, 'Count on')).toEqual(steps);
  });

  if (agent.is('opencode2')) return;

  test("one that is not waited for keeps the turn open, and its work is that turn's and is checked", async () => {
    const pause = gate();
    agent.model.on('Do: Work late', [pause, { run: 'touch late' }], ['Made it.']);
    await agent.box.cli(['check', 'test -e late'], { cwd: agent.folder });
    const viewer = await delegate('Have it done later', 'Work late', { waits: false });
    await viewer.shows('agent: Handed over.');
    pause.open();
    expect(await acceptAll(viewer)).toMatchObject([{ turnId: viewer.turnId, subAgent: { name: 'Work late' } }]);
    expect(await viewer.ended()).toMatchObject({ status: 'completed', check: { status: 'passed', attempts: 1 } });
    expect((await request(viewer, 'changes/list')).turns).toMatchObject([{ files: [{ path: 'late' }] }]);
    await request(viewer, 'check/update', { command: null });
  });

  test('Stop on one ends it with its request, and the turn goes on to its end', async () => {
    agent.model.on('Do: Be stopped', [{ run: 'touch never' }]);
    // Codex would wait for it for 100 s, unless it were told.
    agent.model.on('The user has stopped a sub-agent', ['Handed over.']);
    const viewer = await delegate('Have it begun', 'Be stopped', { waits: true });
    const { subAgent, turnId } = await viewer.asked();
    await request(viewer, 'turn/subAgent/stop', { turnId, subAgentId: subAgent.id });
    expect((await viewer.ended()).status).toBe('completed');
    expect(viewer.lines).toEqual(expect.arrayContaining(['sub-agent Be stopped: cancelled', 'agent: Handed over.']));
    expect([viewer.prompts, agent.has('never')]).toEqual([[], false]);
  });

  test.each([
    ['turn/subAgent/stop', 'completed'],
    ['turn/interrupt', 'cancelled'],
  ])('%s ends one that is not waited for, with the command that it runs', async (method, status) => {
    const sleeping = () => agent.box.pids(/^sleep 654/);
    agent.model.on('Do: Run long', [{ run: 'touch began; sleep 654' }]);
    const viewer = await delegate('Have it run', 'Run long', { waits: false });
    const { subAgent, turnId } = await viewer.asked();
    await viewer.decide('accept');
    await until(() => sleeping().length > 0);
    await viewer.shows('agent: Handed over.');
    await request(viewer, method, { turnId, subAgentId: subAgent.id });
    expect((await viewer.ended()).status).toBe(status);
    expect(viewer.lines).toContain('sub-agent Run long: cancelled');
    await expect.poll(sleeping).toEqual([]);
  });
});

import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { requestKey } from '../../src/protocol/threadFacts';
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
    agent.model.on('The user has stopped the sub-agent', ['Handed over.']);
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
    // Codex itself ends a command that has only just begun.
    agent.model.on('Do: Run long', [{ run: 'touch began; sleep 1; sleep 654' }]);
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

  /** Starts sub-agents side by side, which the parent does not wait for. */
  function delegateAll(prompt, titles, ...later) {
    const calls = titles.flatMap(title => handingOver(prompt, title, { waits: false })[0]);
    return agent.start(prompt, calls, ...later);
  }

  test('a denial with a reason and a message leave the other sub-agents at work, and the parent hears both', async () => {
    agent.model.on('Do: Be denied', [{ run: 'touch denied' }], ['Gave up.']);
    agent.model.on('Do: Go on', [{ run: 'touch spared' }], ['Made it.']);
    agent.model.on('Keep the docs', ['Noted.']);
    agent.model.on('How is it going', ['Well.']);
    const viewer = await delegateAll('Have two at work', ['Be denied', 'Go on'], ['Handed over.']);
    await until(() => viewer.prompts.length === 2);
    await viewer.shows('agent: Handed over.');
    const denied = viewer.prompts.find(({ subAgent }) => subAgent.name === 'Be denied');
    await viewer.thread.answer(requestKey(denied), { decision: 'decline', reason: 'Keep the docs' });
    await viewer.shows('agent: Noted.');
    expect(agent.model.requests.findLast(({ prompt }) => prompt === 'Keep the docs').history).toMatch(
      /I denied [^\n]*touch denied[^\n]*Be denied/,
    );
    await request(viewer, 'turn/steer', {
      expectedTurnId: viewer.turnId,
      input: [{ type: 'text', text: 'How is it going' }],
    });
    await viewer.shows('agent: Well.');
    expect(await acceptAll(viewer)).toMatchObject([{ subAgent: { name: 'Go on' } }]);
    expect([agent.has('denied'), agent.has('spared')]).toEqual([false, true]);
  });

  test('after a plain denial its parent goes on', async () => {
    agent.model.on('Do: Be refused', [{ run: 'touch refused' }], ['Gave up.']);
    agent.model.on('The user has stopped the sub-agent', ['Handed over.']);
    const viewer = await delegate('Have it tried', 'Be refused', { waits: true });
    await viewer.asked();
    await viewer.decide('decline');
    expect((await viewer.ended()).status).toBe('completed');
    expect(viewer.lines).toContain('agent: Handed over.');
  });

  test('one that is given a new task shows with that task and asks, also after a restart', async () => {
    agent.model.on('Do: Be kept', ['First done.']);
    const first = await delegate('Have it kept', 'Be kept', { waits: true });
    await first.ended();
    const { history } = agent.model.requests.findLast(({ prompt }) => prompt === 'Have it kept');
    const [, id] = /agent_?[iI]d\W+([\w-]{16,36})/.exec(history);
    // Claude does not list this tool, but takes it.
    const call = (name, input) => [{ call: names => [names.find(other => other.includes(name)) ?? name, input] }];

    async function reuse(viewer, file) {
      const message = `Do: Make ${file}`;
      const calls = agent.is('claude')
        ? [call('SendMessage', { to: id, summary: 'Again', message })]
        : [call('resume_agent', { id }), call('send_input', { target: id, message }), call('wait', { targets: [id] })];
      agent.model.on(message, [{ run: `touch ${file}` }], ['Made.']);
      agent.model.on(`Ask for ${file}`, ...calls, ['Asked again.']);
      await viewer.start(`Ask for ${file}`);
      await viewer.asked();
      const rows = viewer.transcript.chunks.flat().filter(({ kind }) => kind === 'subAgent');
      expect(rows.at(-1).items.subAgent.payload.task).toContain(message);
      await acceptAll(viewer);
      expect(agent.has(file)).toBe(true);
    }
    await reuse(first, 'second');
    await agent.box.cli(['stop', agent.folder]);
    await reuse(await agent.open(first.threadId), 'third');
  });

  if (!agent.is('claude')) return;

  test('work that a sub-agent wakes its parent for, and that the model refuses, has failed', async () => {
    const pause = gate();
    agent.model.on('Do: Outlive', [pause, 'Outlived.']);
    const refusal = { status: 400, message: 'Parent broke' };
    const viewer = await delegateAll('Have it outlive', ['Outlive'], refusal, refusal, refusal);
    await until(() => agent.model.requests.filter(({ prompt }) => prompt === 'Have it outlive').length > 1);
    pause.open();
    const statuses = () => Object.values(viewer.transcript.turns).map(({ status }) => status);
    await expect.poll(statuses).toEqual(['failed', 'failed']);
  });
});

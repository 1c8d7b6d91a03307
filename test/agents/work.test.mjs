import { describe, expect, test } from 'vitest';
import { acceptAll, describeAgents, toolsOf } from '../support/agentSuite.mjs';
import { devServer } from '../support/devServer.mjs';
import { text } from '../support/fixtures.mjs';
import { until } from '../support/sandbox.mjs';
import { gate } from '../support/scriptedModel.mjs';
import { tick } from '../support/trackedFolder.mjs';
import { readTree } from '../support/trees.mjs';

const PIXEL = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==';

describeAgents(agent => {
  /** Several agents change only what they have read. */
  const change = (prompt, file, step) => agent.start(prompt, [{ read: file }], [step]);

  test('streams text', async () => {
    const pause = gate();
    const viewer = await agent.start('Greet me', ['Hello', pause, ' there 🌍']);
    await viewer.shows('Hello');
    pause.open();
    expect((await viewer.ended()).status).toBe('completed');
    expect(viewer.lines.at(-1)).toBe('agent: Hello there 🌍');
  });

  test.each([
    ['accept', 'one\n2\nthree\n', 'done'],
    ['decline', 'one\ntwo\nthree\n', 'declined'],
  ])('an edit asks with its diff, and "%s" is carried out', async (decision, content, outcome) => {
    const name = `to ${decision}.txt`;
    const file = agent.write(name, 'one\ntwo\nthree\n');
    const viewer = await change(`Edit ${decision}`, file, { edit: { file, from: 'two', to: '2' } });
    expect(await viewer.asked()).toMatchObject({
      approvalType: 'file',
      target: name,
      changes: [{ kind: 'update', diff: expect.stringContaining(' one\n-two\n+2\n three') }],
    });
    await viewer.decide(decision);
    await viewer.ended();
    expect(agent.read(name)).toBe(content);
    expect(viewer.lines).toContain(`edit ${name}: ${outcome}`);
  });

  test('a command asks a client that connects later, runs once, and shows its output', async () => {
    const command = 'echo x >> count.txt && expr 40 + 2';
    const first = await agent.start('Count', [{ run: command }]);
    first.client.close();
    const later = await agent.open(first.threadId);
    expect(await later.asked()).toMatchObject({ approvalType: 'shell', operation: expect.stringContaining(command) });
    await later.decide('accept');
    await later.ended();
    expect(agent.read('count.txt')).toBe('x\n');
    expect(toolsOf(later)).toMatchObject([{ output: expect.stringMatching(/^42\s*$/), outcome: 'done' }]);
  });

  test('a server that a command leaves is listed and can be stopped, and what the agent itself serves is not', async () => {
    const server = devServer(agent.box);
    agent.write('serve.sh', server.line);
    const viewer = await agent.start('Serve', [{ run: 'setsid --wait sh serve.sh' }]);
    await acceptAll(viewer);
    const { client } = viewer;
    expect((await client.request('server/list', {})).servers).toMatchObject([{ ports: [server.port()] }]);
    await client.request('server/stop', { port: server.port() });
    expect(server.isRunning()).toBe(false);
  });

  test('a failed command shows its exit code, or claims no success', async () => {
    const viewer = await agent.start('Fail', [{ run: 'touch tried && echo oops && exit 3' }]);
    await acceptAll(viewer);
    // Gemini CLI sends no sign of an exit code.
    const verdict = agent.is('gemini') ? { exitCode: undefined } : { exitCode: 3, outcome: 'failed' };
    expect(toolsOf(viewer)).toMatchObject([{ output: expect.stringContaining('oops'), ...verdict }]);
  });

  describe("asks first, and lists and undoes the whole change, but not the user's, of", () => {
    async function changesOf(viewer) {
      const files = () => readTree(agent.folder, name => name === '.craft');
      const ask = method => viewer.client.request(`changes/${method}`, { threadId: viewer.threadId });
      await viewer.asked();
      await tick();
      agent.write('mine.txt', viewer.threadId);
      await tick();
      const before = files();
      expect(await acceptAll(viewer)).not.toEqual([]);
      const turn = (await ask('list')).turns.at(-1);
      expect(turn.meanwhile.files).toMatchObject([{ path: 'mine.txt', reason: 'whileWaiting' }]);
      expect(await ask('undo')).toMatchObject({ obstacles: [] });
      expect(files()).toEqual(before);
      await ask('redo');
      return turn.files;
    }

    test('an overwrite', async () => {
      const file = agent.write('over.txt', 'a\nb\nc\n');
      const viewer = await change('Overwrite', file, { write: { file, content: 'new\n' } });
      const whole = { path: 'over.txt', additions: 1, deletions: 3 };
      expect((await viewer.asked()).changes).toMatchObject([{ ...whole, kind: 'update' }]);
      expect(await changesOf(viewer)).toMatchObject([whole]);
      expect(agent.read('over.txt')).toBe('new\n');
    });

    test('a delete', async () => {
      const viewer = await agent.start('Delete', [{ remove: agent.write('gone.txt', 'a\nb\n') }]);
      const { operation, target } = await viewer.asked();
      expect(`${operation} ${target}`).toMatch(/(rm|delete) .*gone\.txt/);
      expect(await changesOf(viewer)).toMatchObject([{ path: 'gone.txt', kind: 'delete', deletions: 2 }]);
    });

    test('a move', async () => {
      const file = agent.write('here.txt', 'moving\n');
      const viewer = await agent.start('Move', [{ move: { file, to: file.replace('here', 'there'), line: 'moving' } }]);
      expect(JSON.stringify(await viewer.asked())).toMatch(/[^t]here\.txt/);
      expect(await changesOf(viewer)).toMatchObject([{ kind: 'rename', path: 'there.txt', oldPath: 'here.txt' }]);
    });
  });

  test('attachments with spaces, brackets and Chinese reach the model, and so does an image', async () => {
    const files = { 'my notes.txt': 'AMBER-1', '设计 [v2].md': 'JADE-2' };
    for (const [name, content] of Object.entries(files)) agent.write(name, content);
    agent.model.on('Look at these', ['Seen.']);
    const input = [
      ...text('Look at these'),
      ...Object.keys(files).map(path => ({ type: 'fileRef', path })),
      ...text('a.txt:2 is selected'),
      { type: 'image', url: `data:image/png;base64,${PIXEL}` },
    ];
    await (await agent.open()).say('', { input });
    for (const part of [...Object.entries(files).flat(), 'image/png']) expect(agent.model.lastHistory).toContain(part);
    expect(agent.model.lastHistory).not.toMatch(/[^\s"n]a\.txt:2/);
  });

  test('two threads run at once, and Stop keeps the text of one and leaves the other', async () => {
    const [left, right] = [gate(), gate()];
    const a = await agent.start('Left', ['left so far', left, ' never']);
    const b = await agent.start('Right', ['right', right, ' done']);
    await Promise.all([a.shows('left so far'), b.shows('agent: right')]);
    await a.interrupt();
    expect((await a.ended()).status).toBe('cancelled');
    expect(a.lines.at(-1)).toBe('agent: left so far');
    right.open();
    expect((await b.ended()).status).toBe('completed');
    expect(b.lines.at(-1)).toBe('agent: right done');
  });

  test('Plan changes nothing, and Agent edits again afterwards', async () => {
    const file = agent.write('planned.txt', 'old\n');
    const replies = [[{ read: file }], [{ edit: { file, from: 'old', to: 'new' } }]];
    for (const prompt of ['Only plan', 'Now do it']) agent.model.on(prompt, ...replies);
    const viewer = await agent.open();
    const refuse = () => viewer.prompts[0] && void viewer.decide('decline');
    viewer.conversations.requests.on('change', refuse);
    await viewer.say('Only plan', { mode: 'plan' });
    viewer.conversations.requests.off('change', refuse);
    expect(agent.model.lastHistory + JSON.stringify(agent.model.requests.at(-1).body)).toMatch(
      /plan mode|mode: plan|plan agent/i,
    );
    expect(agent.read('planned.txt')).toBe('old\n');
    await viewer.start('Now do it', { mode: 'agent' });
    expect(await acceptAll(viewer)).toMatchObject([{ target: 'planned.txt' }]);
    expect(agent.read('planned.txt')).toBe('new\n');
  });

  test('Stop ends a running command', async () => {
    const viewer = await agent.start('Sleep', [{ run: 'touch began && tail -f began' }]);
    const running = () => agent.box.pids(/^tail -f began/);
    await viewer.decide('accept');
    await until(() => running().length > 0);
    await viewer.interrupt();
    await viewer.ended();
    expect(toolsOf(viewer)).toMatchObject([{ outcome: 'cancelled' }]);
    await expect.poll(running).toEqual([]);
  });

  const editsOf = files => files.flatMap(file => [[{ read: file }], [{ edit: { file, from: 'old', to: 'new' } }]]);
  const filesFor = (name, count) => Array.from({ length: count }, (_, at) => agent.write(`${name}${at}.txt`, 'old\n'));

  test('a correction sent while an edit waits reaches the model first, with the earlier work', async () => {
    agent.model.on('No, leave the rest', ['Leaving them.']);
    const viewer = await agent.start('Rename it everywhere', ...editsOf(filesFor('steer', 3)));
    await viewer.decide('accept');
    expect((await viewer.asked()).target).toBe('steer1.txt');
    const { threadId, turnId: expectedTurnId } = viewer;
    await viewer.client.request('turn/steer', { threadId, expectedTurnId, input: text('No, leave the rest') });
    expect((await viewer.ended()).status).toBe('completed');
    expect(viewer.lines.at(-1)).toBe('agent: Leaving them.');
    expect([0, 1, 2].map(at => agent.read(`steer${at}.txt`))).toEqual(['new\n', 'old\n', 'old\n']);
    expect(agent.model.lastHistory).toMatch(/Rename it everywhere[^]*steer0\.txt[^]*No, leave the rest/);
  });

  test('the reason for a denial reaches the model in the same turn', async () => {
    agent.model.on('Use tabs instead', ['Tabs it is.']);
    const viewer = await agent.start('Indent it', ...editsOf(filesFor('deny', 1)));
    await viewer.decide('decline', { reason: 'Use tabs instead' });
    expect((await viewer.ended()).status).toBe('completed');
    expect(viewer.lines.at(-1)).toBe('agent: Tabs it is.');
  });

  describe('five edits and four runs of the tests, as models type them,', () => {
    function script(name) {
      agent.write('package.json', JSON.stringify({ scripts: { test: `sh -c 'echo ran >>${name}.log' --` } }));
      const runs = [
        'npm test',
        'npm test 2>&1 | tail -30',
        `cd ${agent.folder} && npm test`,
        'npm test -- --grep "a b" | grep -v skip | head -5',
      ];
      agent.model.on(name, ...editsOf(filesFor(name, 5)), ...runs.map(run => [{ run }]));
      return () => [...[0, 1, 2, 3, 4].map(at => agent.read(`${name}${at}.txt`)), agent.read(`${name}.log`)];
    }
    const done = [...Array(5).fill('new\n'), 'ran\n'.repeat(4)];

    test('need no answer with --allow-edits --allow', async () => {
      const files = script('Granted');
      const flags = ['--allow-edits', '--allow', 'npm test', '--on-request', 'fail'];
      expect(await agent.box.cli(['run', 'Granted', ...flags], { cwd: agent.folder })).toMatchObject({
        code: 0,
        stderr: '',
      });
      expect(files()).toEqual(done);
    });

    test('need two answers', async () => {
      const files = script('Asked');
      const viewer = await agent.open();
      await viewer.start('Asked');
      await viewer.decide('accept', { remember: 'threadEdits' });
      expect((await viewer.asked()).offers.commandRules).toEqual([{ text: 'npm test', exact: false }]);
      await viewer.decide('accept', { remember: 'commandRules' });
      expect(await acceptAll(viewer)).toEqual([]);
      expect(files()).toEqual(done);
      // All of it is the turn's own, although most of it ran unasked.
      const undone = await viewer.client.request('changes/undo', { threadId: viewer.threadId });
      expect([undone.written, undone.meanwhile]).toEqual([6, undefined]);
    });
  });
});

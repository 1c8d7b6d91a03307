import fs from 'node:fs';
import path from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { view } from '../support/fixtures.mjs';
import { Sandbox, signal, until } from '../support/sandbox.mjs';
import { gate, startModel, useCodex, useGemini } from '../support/scriptedModel.mjs';

// AGENT=codex runs the same against codex-acp, which is a 450 MB download.
const agent = process.env.AGENT ?? 'gemini';

describe(`${agent}, through the Hub, an AppServer and the typed client`, () => {
  const box = new Sandbox();
  const folder = box.workspace();
  const read = name => fs.readFileSync(path.join(folder, name), 'utf8');
  let model;
  beforeAll(async () => ({ gemini: useGemini, codex: useCodex })[agent](box, (model = await startModel(box))));
  afterAll(() => box.dispose());

  test('streams text', async () => {
    const pause = gate();
    model.on('Greet me', ['Hello', pause, ' there 🌍']);
    const viewer = await view(box, folder);
    await viewer.start('Greet me');
    await viewer.shows('agent: Hello');
    pause.open();
    expect([(await viewer.ended()).status, viewer.lines.at(-1)]).toEqual(['completed', 'agent: Hello there 🌍']);
  });

  test.each([
    ['accept', 'one\n2\n', 'done'],
    ['decline', 'one\ntwo\n', 'declined'],
  ])('an edit comes with its diff, and "%s" is carried out', async (decision, content, outcome) => {
    const file = box.write(`project/${decision}.txt`, 'one\ntwo\n');
    model.on(`Edit ${decision}`, [{ edit: { file, from: 'two', to: '2' } }]);
    const viewer = await view(box, folder);
    await viewer.start(`Edit ${decision}`);
    expect(await viewer.asked()).toMatchObject({
      approvalType: 'file',
      target: `${decision}.txt`,
      changes: [{ diff: expect.stringContaining('-two\n+2') }],
    });
    await viewer.decide(decision);
    const { edits } = await viewer.ended();
    expect([read(`${decision}.txt`), edits.length]).toEqual([content, decision === 'accept' ? 1 : 0]);
    expect(viewer.lines).toContain(`edit ${decision}.txt: ${outcome}`);
  });

  test('a command is approved by a client that connects later, and runs once', async () => {
    const command = 'echo x >> count.txt && expr 40 + 2';
    model.on('Count', [{ run: command }]);
    const first = await view(box, folder);
    await first.start('Count');
    first.client.close();
    const later = await view(box, folder, first.threadId);
    expect(await later.asked()).toMatchObject({ approvalType: 'shell', operation: command });
    await later.decide('accept');
    await later.ended();
    expect([
      read('count.txt'),
      later.transcript.chunks
        .flat()
        .find(row => row.kind === 'tool')
        .items.commandExecution.payload.aggregatedOutput.trim(),
    ]).toEqual(['x\n', '42']);
  });

  test('two threads run at once, and interrupting one keeps its text and leaves the other', async () => {
    const [left, right] = [gate(), gate()];
    model.on('Left', ['left so far', left, ' never']);
    model.on('Right', ['right', right, ' done']);
    const [a, b] = [await view(box, folder), await view(box, folder)];
    await Promise.all([a.start('Left'), b.start('Right'), a.shows('left so far'), b.shows('agent: right')]);
    await a.interrupt();
    expect([(await a.ended()).status, a.lines.at(-1)]).toEqual(['cancelled', 'agent: left so far']);
    right.open();
    expect([(await b.ended()).status, b.lines.at(-1)]).toEqual(['completed', 'agent: right done']);
  });

  test('interrupt ends a running command', async () => {
    model.on('Sleep', [{ run: 'touch began && sleep 600' }]);
    const viewer = await view(box, folder);
    await viewer.start('Sleep');
    await viewer.decide('accept');
    await until(() => box.pids(/^sleep 600/).length > 0);
    await viewer.interrupt();
    await viewer.ended();
    expect(viewer.lines).toContain('command touch began && sleep 600: cancelled');
    await until(() => box.pids(/^sleep 600/).length === 0);
  });

  test('a refused key fails the turn with a remedy', async () => {
    model.on('Bad key', { status: 401, message: 'The key is wrong' });
    expect(await (await view(box, folder)).say('Bad key')).toMatchObject({
      status: 'failed',
      error: expect.stringContaining('send again'),
    });
  });

  test('after SIGKILL the history is there, and so is the context', async () => {
    model.on('Remember TEAL-7', ['Noted well.']);
    model.on('What was it', ['Here it is.']);
    const before = await view(box, folder);
    await before.say('Remember TEAL-7');
    signal(box.workspaceLock(folder).pid, 'SIGKILL');
    await until(async () => (await box.hubCall('appservers'))[0].state === 'exited');
    const after = await view(box, folder, before.threadId);
    expect(after.lines).toEqual(before.lines);
    await after.say('What was it');
    expect(
      after.lines.slice(before.lines.length).filter(line => !line.startsWith('agent: Warning: Model metadata')),
    ).toEqual(['user: What was it', 'agent: Here it is.']);
    expect(model.lastHistory).toMatch(/TEAL-7[^]*Noted well[^]*What was it/);
  });
});

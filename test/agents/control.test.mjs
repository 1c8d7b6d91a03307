import { expect, test } from 'vitest';
import { describeAgents } from '../support/agentSuite.mjs';
import { text } from '../support/fixtures.mjs';

describeAgents(agent => {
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

  test('a five-file edit needs one click', async () => {
    const viewer = await agent.start('Change all five', ...editsOf(filesFor('five', 5)));
    await viewer.decide('accept', { remember: 'threadEdits' });
    await viewer.ended();
    expect([0, 1, 2, 3, 4].map(at => agent.read(`five${at}.txt`))).toEqual(Array(5).fill('new\n'));
  });

  test('an allowed prefix covers the next command, and nothing that is chained onto it', async () => {
    agent.write('test.sh', '#!/bin/sh\ntouch "$1"\n', { mode: 0o755 });
    const commands = ['./test.sh a1', './test.sh a2', './test.sh a3 && touch ./a4'];
    const viewer = await agent.start('Touch them', ...commands.map(run => [{ run }]));
    expect((await viewer.asked()).offers).toEqual({ commandPrefix: './test.sh' });
    await viewer.decide('accept', { remember: 'commandPrefix' });
    expect((await viewer.asked()).operation).toContain('a4');
    expect(agent.has('a2')).toBe(true);
  });
});

import { expect, test } from 'vitest';
import { MAX_HANDOVER_LENGTH } from '../../../../src/runtime/history/handover';
import { command } from '../../../support/inProcessServer.mjs';
import { openThread } from '../../../support/puppetThread.mjs';

test('a first message has no history', async () => {
  const { start } = await openThread();
  expect((await start('first')).request.history()).toBe('');
});

test('the history has tool calls and their results, and no reasoning', async () => {
  const { start, viewer } = await openThread();
  const { sink, finish } = await start('build it');
  sink.text({ type: 'reasoningContent', text: 'private musing' });
  sink.tool(command('make', { command: 'make', status: 'failed', output: 'no rule' }));
  finish();
  await viewer.ended();
  const history = (await start('next')).request.history();
  expect(history).toMatch(/Tool call: .*make.*\n\nTool result \(not carried out, or failed\): no rule/);
  expect(history).not.toContain('private musing');
});

test('a long conversation keeps its first message and its latest ones, within the limit', async () => {
  const { start, turn } = await openThread();
  for (let index = 0; index < 12; index++) await turn(`question ${index}.`, 'x'.repeat(20_000));
  const history = (await start('next')).request.history();
  expect(history.length).toBeLessThanOrEqual(MAX_HANDOVER_LENGTH);
  expect(history).toContain('User: question 0.\n\n[Earlier messages are left out.]');
  expect(history).toContain('question 11.');
});

test("a fork's agent hears of an undo, and nothing of what an ignored file holds", async () => {
  const { box, server, viewer, start, turn, request, prompted } = await openThread();
  const [file, rules] = ['.env', '.gitignore'].map(name => `${server.workspace}/${name}`);
  box.write(rules, '.env\n');
  const { sink, finish } = await start('first');
  box.write(file, 'KEY=hidden\n');
  sink.tool(
    command('edit', {
      kind: 'edit',
      status: 'completed',
      paths: [file],
      edits: [{ path: file, newText: 'KEY=hidden\n' }],
    }),
  );
  finish();
  await viewer.ended();
  const { turnId } = viewer;
  await turn('second', 'answered');
  await request('changes/undo', { turnId });
  await viewer.open((await request('thread/fork', { forkPoint: { turnId } })).thread.id);
  const history = (await prompted(() => viewer.start('go on'))).request.history();
  expect(history).toContain('Undid the changes to .env');
  expect(history).not.toMatch(/hidden|answered/);
});

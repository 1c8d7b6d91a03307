import { describe, expect, test } from 'vitest';
import { text } from '../../../support/fixtures.mjs';
import { command } from '../../../support/inProcessServer.mjs';
import { openThread } from '../../../support/puppetThread.mjs';
import { until } from '../../../support/sandbox.mjs';

test('the queue runs in order, pauses after an interrupt, and drops nothing', async () => {
  const { viewer, request, agent } = await openThread();
  await viewer.start('first');
  await expect(viewer.start('again')).rejects.toMatchObject({ code: -32012 });
  const ids = [];
  for (const words of ['second', 'unwanted', 'third'])
    ids.push((await request('turn/enqueue', { input: text(words) })).queuedInput.id);
  await request('turn/queue/remove', { queuedInputId: ids[1] });
  (await agent.prompted()).finish();
  await agent.prompted(2);
  await until(() => Object.keys(viewer.transcript.turns).length === 2);
  await request('turn/interrupt', { turnId: viewer.transcript.lastTurnId });
  await until(() => viewer.transcript.thread.runtime.queuePaused);
  expect(viewer.transcript.thread.queuedInputs).toMatchObject([{ displayText: 'third' }]);
  await request('turn/queue/start');
  await agent.prompted(3);
  expect(agent.turns.map(turn => turn.request.input[0].text)).toEqual(['first', 'second', 'third']);
});

test('messages that Stop paused stay paused when a new one is sent and answered', async () => {
  const { viewer, request, start, turn, prompted } = await openThread();
  await start('first');
  for (const words of ['second', 'third']) await request('turn/enqueue', { input: text(words) });
  await viewer.interrupt();
  await viewer.ended();
  await turn('new', 'answered');
  const { thread } = await request('thread/read');
  expect(thread).toMatchObject({ turnCount: 2, runtime: { queuePaused: true } });
  const second = await prompted(() => request('turn/queue/start'));
  expect((await prompted(second.finish)).request.input).toEqual(text('third'));
});

test('a message that is queued behind paused ones in a later turn still runs', async () => {
  const { viewer, request, start, prompted } = await openThread();
  await start('first');
  await request('turn/enqueue', { input: text('paused') });
  await viewer.interrupt();
  await viewer.ended();
  const running = await start('new');
  await request('turn/enqueue', { input: text('follow-up') });
  expect((await prompted(running.finish)).request.input).toEqual(text('follow-up'));
});

describe('steering', () => {
  async function running() {
    const thread = await openThread();
    const first = await thread.start('first');
    const { request, viewer } = thread;
    const steer = (words, more) =>
      request('turn/steer', { expectedTurnId: viewer.turnId, input: text(words), ...more });
    return { ...thread, first, steer };
  }

  test('reaches the agent at once, within the same turn', async () => {
    const { viewer, first, steer, prompted, request } = await running();
    first.say('begun');
    const second = await prompted(() => steer('no, this'));
    expect(second.request.input).toEqual(text('no, this'));
    second.say('changed course');
    second.finish();
    expect((await viewer.ended()).status).toBe('completed');
    expect(viewer.lines).toEqual(['user: first', 'agent: begun', 'user: no, this', 'agent: changed course']);
    expect((await request('thread/read')).thread.turnCount).toBe(1);
  });

  test('withdraws the approvals that wait', async () => {
    const { viewer, first, steer } = await running();
    const decision = first.approve(command('make'));
    await viewer.asked();
    await steer('not that');
    expect(await decision).toBe('cancel');
    await expect.poll(() => viewer.prompts).toEqual([]);
  });

  test('takes a queued message out of the queue', async () => {
    const { viewer, request, prompted } = await running();
    const { queuedInput } = await request('turn/enqueue', { input: text('now') });
    const sendNow = { expectedTurnId: viewer.turnId, queuedInputId: queuedInput.id, status: 'guidancePending' };
    expect((await prompted(() => request('turn/queue/update', sendNow))).request.input).toEqual(text('now'));
    expect((await request('thread/read')).thread.queuedInputs).toEqual([]);
  });

  test('that is sent again, by its id, arrives once', async () => {
    const { viewer, steer } = await running();
    await steer('once', { clientUserMessageId: 'm1' });
    await steer('once', { clientUserMessageId: 'm1' });
    await viewer.client.request('ping', {});
    expect(viewer.lines).toEqual(['user: first', 'user: once']);
  });

  test('is refused once the turn has ended', async () => {
    const { viewer, first, steer } = await running();
    first.finish();
    await viewer.ended();
    await expect(steer('late')).rejects.toThrow('already ended');
  });

  test("a denial's reason is the agent's next input", async () => {
    const { viewer, first, prompted } = await running();
    const decision = first.approve(command('make'));
    const next = await prompted(() => viewer.decide('decline', { reason: 'Use just.' }));
    expect(await decision).toBe('decline');
    expect(next.request.input).toEqual(text('Use just.'));
  });
});

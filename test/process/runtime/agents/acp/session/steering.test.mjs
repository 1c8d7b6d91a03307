import { expect, test } from 'vitest';
import { deferred } from '../../../../../../src/system/async';
import { text } from '../../../../../support/fixtures.mjs';
import { until } from '../../../../../support/sandbox.mjs';
import { refusal, scriptedAgent } from '../../../../../support/scriptedAgent.mjs';

/** A turn of an agent that takes input during a prompt, and answers it so. */
async function running(answer) {
  const hello = { _meta: { steering: { supported: true } } };
  const thread = await scriptedAgent({ hello, on: { '_session/steering': answer } });
  const steer = () => thread.request('turn/steer', { expectedTurnId: thread.viewer.turnId, input: text('Left!') });
  return { ...thread, turn: await thread.prompt(), steer };
}

test('a correction joins the prompt that runs, and cancels nothing', async () => {
  const { turn, steer, heard, viewer } = await running(() => ({ outcome: 'injected' }));
  turn.say('Going right');
  await viewer.shows('Going right');
  await steer();
  await until(() => heard('_session/steering')[0]);
  turn.say('Going left');
  turn.end();
  await viewer.ended();
  expect(viewer.lines).toEqual(['user: go', 'agent: Going right', 'user: Left!', 'agent: Going left']);
  expect([heard('session/cancel').length, heard('session/prompt').length]).toEqual([0, 1]);
});

test('one that crosses the end of the prompt is sent in the same turn', async () => {
  const reply = deferred();
  const { turn, steer, heard, prompted, viewer } = await running(() => reply.promise);
  await steer();
  await until(() => heard('_session/steering')[0]);
  turn.end();
  const next = await prompted(() => reply.resolve({ outcome: 'promptRequired' }));
  next.end();
  await viewer.ended();
  expect([next.text, Object.keys(viewer.transcript.turns).length]).toEqual(['Left!', 1]);
});

test('one that the agent refuses replaces the prompt', async () => {
  const { steer, prompted } = await running(refusal(-32603, 'Not now'));
  expect((await prompted(steer)).text).toBe('Left!');
});

test('one that is sent while a card waits withdraws it', async () => {
  const { turn, steer, prompted, viewer, heard } = await running(() => ({ outcome: 'injected' }));
  const asking = turn.ask({ kind: 'execute', title: 'rm x' });
  await viewer.asked();
  expect([(await prompted(steer)).text, await asking]).toEqual(['Left!', 'cancelled']);
  expect(heard('_session/steering')).toEqual([]);
});

import { setImmediate as tick } from 'node:timers/promises';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { summarizeTool } from '../../../../src/state/toolSummary';
import { sandbox } from '../../../support/fixtures.mjs';
import { command, startServer } from '../../../support/inProcessServer.mjs';

const step = fc.record({
  does: fc.constantFrom(
    'say',
    'say',
    'say',
    'think',
    'output',
    'output',
    'finishCall',
    'edit',
    'ask',
    'answer',
    'plan',
    'many',
    'endTurn',
    'interrupt',
  ),
  reconnects: fc.boolean(),
  /** Turns of the event loop before the next step, so that steps land at every stage of a resume. */
  ticks: fc.nat(8),
});

const picture = ({ lines, prompts, transcript: { chunks, live, turns, thread } }) => ({
  lines,
  turns,
  outputs: chunks
    .flat()
    .filter(row => row.kind === 'tool')
    .map(row => summarizeTool(row, live).output),
  plan: thread.plan?.todos,
  prompts: prompts.map(prompt => prompt.requestId),
});

test('disconnecting and resuming at any point gives the same transcript', { timeout: 60_000 }, async () => {
  const box = sandbox();
  const property = fc.asyncProperty(fc.array(step, { maxLength: 25, size: 'max' }), async steps => {
    const server = startServer(box);
    const steady = await (await server.viewer()).open();
    const join = () =>
      server.viewer().then(viewer => Object.assign(viewer, { opening: viewer.open(steady.threadId).catch(() => {}) }));
    let flaky = await join();
    let call;
    for (const [index, { does, reconnects, ticks }] of steps.entries()) {
      if (reconnects) flaky = (flaky.client.close(), await join());
      if (!server.runtime.busy) {
        call = undefined;
        const count = server.agent.turns.length;
        await steady.start(`message ${index}`);
        await server.agent.prompted(count + 1);
      }
      const { turn } = server.agent;
      await {
        say: () => turn.say(`${index} `),
        think: () => turn.sink.text({ type: 'reasoningContent', text: `${index} ` }),
        output: () =>
          turn.sink.tool(
            (call = command(call?.id ?? `run${index}`, {
              status: 'running',
              output: `${call?.output ?? ''}${index}\n`,
            })),
          ),
        finishCall: () => (call = call && turn.sink.tool({ ...call, status: 'completed' })),
        edit: () =>
          turn.sink.tool(
            command(`edit${index}`, {
              kind: 'edit',
              status: 'completed',
              paths: ['a'],
              edits: [{ path: 'a', oldText: 'x\n', newText: `${index}\n` }],
            }),
          ),
        ask: () => void turn.approve(command(`ask${index}`)),
        answer: () => steady.prompts.length > 0 && steady.decide(index % 2 ? 'accept' : 'decline'),
        plan: () => turn.sink.plan([{ content: `${index}`, priority: 'low', status: 'pending' }]),
        many: () =>
          Array.from({ length: 60 }, (_, id) =>
            turn.sink.text({ type: 'agentMessage', text: 'x', messageId: `${index}-${id}` }),
          ),
        endTurn: () => (turn.finish(), steady.ended()),
        interrupt: () => steady.interrupt().then(() => steady.ended()),
      }[does]();
      for (let count = 0; count < ticks; count++) await tick();
    }
    await flaky.opening;
    while (flaky.transcript.hasOlder) await flaky.thread.loadOlder();
    for (const viewer of [steady, flaky, steady, flaky]) await viewer.client.request('ping', {});
    expect(picture(flaky)).toEqual(picture(steady));
    await server.runtime.close();
  });
  await fc.assert(property, { seed: 20261225, numRuns: 60 });
});

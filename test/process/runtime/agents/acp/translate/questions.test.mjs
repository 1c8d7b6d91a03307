import { expect, test } from 'vitest';
import { scriptedAgent } from '../../../../../support/scriptedAgent.mjs';

async function asked(properties) {
  const thread = await scriptedAgent();
  const form = { mode: 'form', message: 'Tell me', requestedSchema: { type: 'object', properties } };
  const reply = (await thread.prompt()).call('elicitation/create', form).then(({ result }) => result);
  await thread.viewer.asked();
  return { ...thread, reply };
}

const colour = { colour: { type: 'string', title: 'Which colour?', enum: ['red', 'blue'] } };
const answers = given => ({
  answers: Object.fromEntries(Object.entries(given).map(([id, all]) => [id, { answers: all }])),
});

test('a question survives a reconnect, is counted, and takes the first answer', async () => {
  const { viewer, server, reply } = await asked(colour);
  viewer.client.close();
  const [first, second] = await Promise.all([1, 2].map(async () => (await server.viewer()).open(viewer.threadId)));
  expect((await second.asked()).questions).toMatchObject([{ question: 'Which colour?', isOther: false }]);
  expect(second.transcript.thread.runtime.waitingOnInput).toBe(true);
  await first.answer(answers({ colour: ['blue'] }));
  expect(await reply).toEqual({ action: 'accept', content: { colour: 'blue' } });
  await expect.poll(() => second.prompts).toEqual([]);
});

test('answers go back in the types of their fields', async () => {
  const { viewer, reply } = await asked({
    count: { type: 'integer', title: 'How many?' },
    sure: { type: 'boolean', title: 'Sure?' },
    tags: { type: 'array', title: 'Tags?', items: { type: 'string', enum: ['a', 'b', 'c'] } },
  });
  await viewer.answer(answers({ count: ['3'], sure: ['No'], tags: ['a', 'c'] }));
  expect((await reply).content).toEqual({ count: 3, sure: false, tags: ['a', 'c'] });
});

test('a secret answer reaches the agent and not the thread', async () => {
  const { viewer, reply, request } = await asked({ pin: { type: 'string', _meta: { codex: { isSecret: true } } } });
  await viewer.answer(answers({ pin: ['hunter-22'] }));
  expect((await reply).content).toEqual({ pin: 'hunter-22' });
  expect(JSON.stringify(await request('thread/read', { includeTurns: true }))).not.toContain('hunter-22');
});

test('Stop withdraws a question', async () => {
  const { viewer, reply } = await asked(colour);
  await viewer.interrupt();
  expect(await reply).toEqual({ action: 'cancel' });
});

// Goals, skills and compaction, against literal messages of the shapes that DotCraft documents.
import { expect, test } from 'vitest';
import { deferred } from '../../src/system/async';
import { chatSuite } from '../support/chatSuite.mjs';

const { openDotcraftChat } = chatSuite();
const threadId = 'thread_1';
const goalOf = (status, more) => ({
  threadId,
  objective: 'Make <all> tests pass',
  status,
  tokensUsed: 900,
  timeUsedSeconds: 60,
  createdAt: 1796112900,
  updatedAt: 1796112960,
  ...more,
});

/** `methods` is given the server, and gives its further answers. */
async function openWith(capabilities, methods, { isNew = false } = {}) {
  const opened = await openDotcraftChat('current', server => {
    Object.assign(server.settings, { capabilities, methods: methods(server) });
  });
  const { chat, server } = opened;
  if (!isNew) {
    await chat.recentThreads.getByRole('button').click();
    await chat.seeInChat('An old answer');
  }
  return { ...opened, sent: method => server.calls.filter(call => call.method === method).map(({ params }) => params) };
}

function openWithGoal(goal, options) {
  const methods = ({ broadcast }) => {
    const update = (id, change) => {
      goal = { ...goalOf('active'), ...goal, ...change, threadId: id };
      broadcast('thread/goal/updated', { threadId: id, turnId: null, goal });
      return { goal };
    };
    return {
      'thread/goal/get': () => ({ goal }),
      'thread/goal/set': ({ id }, change) => {
        if (change.objective === '') throw { code: -32602, message: 'The objective is empty.' };
        return update(id, change);
      },
      'thread/goal/clear': ({ id }) => {
        goal = null;
        broadcast('thread/goal/cleared', { threadId: id });
        return { cleared: true };
      },
      'turn/interrupt': ({ id }) => (update(id, { status: 'paused' }), {}),
    };
  };
  return openWith({ threadGoals: true }, methods, options);
}

test('a goal shows, is paused by Stop, and can be resumed, paused and cleared', async () => {
  const { chat, server, sent } = await openWithGoal(goalOf('active'));
  await chat.seeInChat('Goal: Make <all> tests pass', '.banner');
  server.threads.get(threadId).script = () => new Promise(() => {});
  await chat.send('hold');
  await chat.button('Stop').click();
  await chat.seeInChat('Goal paused: Make', '.banner');
  await chat.button('Resume Goal').click();
  await chat.button('Pause Goal').click();
  await chat.seeInChat('Goal paused: Make', '.banner');
  expect(sent('thread/goal/set')).toEqual([
    { threadId, status: 'active' },
    { threadId, status: 'paused' },
  ]);
  await chat.button('Clear Goal').click();
  await expect.poll(() => chat.texts('.banner')).toEqual([]);
});

test.each([
  ['3000', 3000],
  ['', null],
])('a goal that has spent its budget resumes with the budget "%s"', async (typed, tokenBudget) => {
  const { chat, user, sent } = await openWithGoal(goalOf('budgetLimited', { tokenBudget: 800 }));
  await chat.seeInChat(/Goal out of budget: .*900 of 800 tokens/, '.banner');
  await chat.button('Resume Goal').click();
  (await user.sees('input', 'Resume Goal')).answer(typed);
  await chat.button('Pause Goal').waitFor();
  expect(sent('thread/goal/set')).toEqual([{ threadId, status: 'active', tokenBudget }]);
});

test('/goal in a new thread sets the goal, and then sends it', async () => {
  const { chat, server } = await openWithGoal(null, { isNew: true });
  await chat.send('/goal Ship it');
  await chat.seeInChat('Goal: Ship it', '.banner');
  await chat.seeInChat('Hello from DotCraft', '.agent');
  expect(server.calls.filter(({ method }) => /goal\/set|turn\/start/.test(method))).toMatchObject([
    { params: { threadId: 'thread_2', objective: 'Ship it', status: 'active' } },
    { params: { input: [{ type: 'text', text: 'Ship it' }], sentAsGoal: true } },
  ]);
});

test('/goal replaces an unfinished goal only after a question, and clears one that was met', async () => {
  const { chat, user, server, sent } = await openWithGoal(goalOf('blocked'));
  await chat.send('/goal Second');
  (await user.sees('dialog', 'Replace')).answer(undefined);
  await expect.poll(() => chat.draft()).toBe('/goal Second');
  expect(sent('thread/goal/set')).toEqual([]);
  await chat.send('/goal Second');
  await user.chooses('dialog', 'Replace Goal');
  await chat.seeInChat('Goal: Second', '.banner');

  server.broadcast('thread/goal/updated', { threadId, turnId: 'turn_002', goal: goalOf('complete') });
  await chat.seeInChat('Goal met', '.banner');
  await chat.send('/goal ');
  await chat.seeInChat('The objective is empty.', '.banner');
  expect(sent('thread/goal/clear')).toEqual([]);
  await chat.send('/goal Third');
  await chat.seeInChat('Goal: Third', '.banner');
  expect([sent('thread/goal/clear'), sent('turn/start')]).toEqual([[{ threadId }], []]);
});

test('the / menu has the skills that are on, and one is sent as a reference and reads as it was typed', async () => {
  const skill = { description: 'Writes the notes', source: 'workspace', path: '/srv/shop/.craft/skills/a/SKILL.md' };
  const skills = [
    { ...skill, name: 'release-notes', enabled: true },
    { ...skill, name: 'release-old', enabled: false },
  ];
  const { chat, sent } = await openWith({ skillsManagement: true }, () => ({ 'skills/list': () => ({ skills }) }));
  await chat.composer.pressSequentially('/rel');
  await expect.poll(() => chat.texts('.completions li')).toEqual(['/release-notes Writes the notes']);
  await chat.send('/release-notes for 2.4');
  await chat.seeInChat('Hello from DotCraft', '.agent');
  expect(sent('turn/start')[0].input).toEqual([
    { type: 'skillRef', name: 'release-notes' },
    { type: 'text', text: ' for 2.4' },
  ]);
  expect((await chat.texts('.user')).at(-1).trim()).toBe('/release-notes for 2.4');
});

test('Compact shows while it runs, queues a message, can be stopped, and frees the context or says why not', async () => {
  const usageOf = tokens => ({ tokens, contextWindow: 1000, percentLeft: 1 - tokens / 1000 });
  let ending;
  const methods = ({ threads, broadcast }) => {
    threads.get(threadId).contextUsage = usageOf(900);
    return {
      async 'thread/compact/start'() {
        ending = deferred();
        broadcast('system/event', { threadId, kind: 'compacting' });
        broadcast('thread/status/changed', { threadId, runtime: { busy: true, maintenanceKind: 'compacting' } });
        const [kind, result] = await ending.promise;
        broadcast('system/event', { threadId, kind });
        broadcast('thread/status/changed', { threadId, runtime: { busy: false } });
        return result;
      },
      'thread/maintenance/interrupt': () => (ending.resolve(['compactCancelled', { outcome: 'cancelled' }]), {}),
    };
  };
  const { chat, sent } = await openWith({ manualCompaction: true, threadMaintenanceInterrupt: true }, methods);
  const runs = () => chat.seeInChat('Summarising earlier messages', '.working');
  await chat.button('Compact').click();
  await runs();
  await chat.button('Stop').click();
  await chat.turnEnds();

  await chat.send('/compact ');
  await runs();
  ending.resolve(['compactFailed', { outcome: 'failed', message: 'The model refused.' }]);
  await chat.seeInChat('The model refused.', '.banner');

  await chat.button('Compact').click();
  await runs();
  await chat.send('Meanwhile');
  await chat.seeInChat('Meanwhile', '.queue');
  ending.resolve(['compacted', { outcome: 'partial', contextUsage: usageOf(100) }]);
  await chat.seeInChat('10%', '.meter');
  expect([sent('thread/compact/start'), sent('turn/start')]).toEqual([Array(3).fill({ threadId }), []]);
  await expect.poll(() => chat.texts('.banner')).toEqual([]);
});

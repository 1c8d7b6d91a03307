import { expect, test } from 'vitest';
import { chatSuite } from '../support/chatSuite.mjs';
import { gate } from '../support/scriptedModel.mjs';

const { openDotcraftChat } = chatSuite();

/** Desktop's thread, in which a message with "hold" runs `script`. */
async function inDesktopThread(script, configuration) {
  const opened = await openDotcraftChat('current', ({ threads }) => {
    const thread = Object.assign(threads.get('thread_1'), { script });
    Object.assign(thread.configuration, configuration);
  });
  const { chat, user } = opened;
  const open = async () => {
    await chat.recentThreads.getByRole('button').click();
    await chat.chat.locator('.turn').first().waitFor();
  };
  await open();
  const reopen = () => user.command('newThread').then(open);
  return { ...opened, reopen, sent: method => opened.server.calls.findLast(call => call.method === method)?.params };
}

const forever = () => new Promise(() => {});

test('items with fields of unexpected types fall back to plain text, and the rest of the turn shows', async () => {
  const { chat } = await inDesktopThread(({ add }) => {
    add('toolCall', { callId: 'c', toolName: 'Lookup', arguments: {} });
    add('toolResult', { callId: 'c', success: true, result: 'found', structuredContent: { changes: 1 } });
    add('agentMessage', { text: { nested: 'odd words' } });
  });
  await chat.send('hold');
  await chat.seeInChat('Hello from DotCraft', '.agent');
  await chat.seeInChat('odd words', '.unreadable');
  expect(await chat.texts('.tool.done summary')).toEqual(['Lookup', 'NewThing']);
});

test('a thread that is opened in the middle of a turn shows the earlier items of that turn', async () => {
  const { chat, reopen } = await inDesktopThread(({ add }) => (add('agentMessage', { text: 'So far' }), forever()));
  await chat.send('hold');
  await chat.seeInChat('So far', '.agent');
  await reopen();
  expect(await chat.texts('.agent')).toEqual(['An old answer', 'So far']);
});

test('Changed files is whole after many later reads, and offers no undo', async () => {
  const { chat, reopen } = await inDesktopThread(({ add }) => {
    for (let index = 0; index < 70; index++) {
      add('toolCall', { callId: `r${index}`, toolName: 'ReadFile', arguments: { path: `${index}.txt` } });
      add('toolResult', { callId: `r${index}`, success: true });
    }
  });
  await chat.send('edit, and hold');
  await chat.button('Allow').click();
  await chat.seeInChat('Changed 1 file', '.changes');
  await reopen();
  expect(await chat.texts('.changes .file .name')).toEqual(['a.txt']);
  expect(await chat.button('Undo Turn').count()).toBe(0);
});

test("a change of model takes that model's own effort where it lacks the thread's", async () => {
  const reasoning = { enabled: true, effort: 'extraHigh' };
  const { chat, user, server } = await inDesktopThread(undefined, { model: 'acme-deep', reasoning });
  await chat.button('Choose Model: acme-deep').click();
  await user.chooses('pick', 'acme-quick');
  await chat.chat.getByTitle('Reasoning Effort: Low').waitFor();
  expect(server.threads.get('thread_1').configuration).toMatchObject({
    model: 'acme-quick',
    reasoning: { effort: 'low' },
  });
});

test('a thread starts where no default model is saved', async () => {
  const { chat, server } = await openDotcraftChat('current', ({ settings }) => (settings.hasDefaultModel = false));
  await chat.send('hi');
  await chat.seeInChat('Hello from DotCraft', '.agent');
  expect(server.threads.get('thread_2').configuration.model).toBe('acme-1');
});

test("a sub-agent's thread sits under its parent", async () => {
  const source = { kind: 'subagent', subAgent: { parentThreadId: 'thread_1' } };
  const { user } = await openDotcraftChat('current', server =>
    Object.assign(server.addThread('subagent', 'Scout'), { source }),
  );
  await expect.poll(user.threadRows).toMatchObject([{ label: 'From Desktop', children: [{ label: 'Scout' }] }]);
});

test('messages that were queued when a turn failed can be removed or sent', async () => {
  const pause = gate();
  const { chat } = await inDesktopThread(() => pause.opened);
  for (const text of ['hold, then fail', 'unwanted', 'wanted']) await chat.send(text);
  await chat.seeInChat('2 queued', '.queue');
  pause.open();
  await chat.seeInChat('Rate limit reached', '.banner');
  await chat.button('Remove from the queue').first().click();
  await chat.seeInChat('1 queued', '.queue');
  await chat.button('Send Queued Messages').click();
  await expect.poll(() => chat.texts('.user p')).toEqual(['An old question', 'hold, then fail', 'wanted']);
});

test.each([
  ['streamError', 'Retrying'],
  ['compacting', 'Summarising earlier messages'],
])('the event %s says what holds the turn up', async (kind, words) => {
  const { chat } = await inDesktopThread(({ feed, threadId }) => (feed('system/event', { threadId, kind }), forever()));
  await chat.send('hold');
  await expect.poll(() => chat.texts('.working .name')).toEqual([words]);
});

test('a notice, a quoted passage, a denied call and a failure each read as what they are', async () => {
  const { chat } = await inDesktopThread(({ add, turn }) => {
    const context = { kind: 'responseAnnotation', selectedText: 'A quoted passage' };
    add('userMessage', { text: '', nativeInputParts: [{ type: 'contextRef', context }] });
    add('systemNotice', { kind: 'contextHandoff', fallbackText: 'Moved to acme-2.' });
    add('toolCall', { callId: 'c', toolName: 'Exec', arguments: { command: 'rm x' } });
    add('approvalRequest', { requestId: 'r' });
    add('approvalResponse', { requestId: 'r', decision: 'decline' });
    add('toolResult', { callId: 'c', success: false });
    turn.providerError = 'contextWindowExceeded';
  });
  await chat.send('hold, then fail');
  await chat.seeInChat('too long for the model', '.banner');
  expect(await chat.texts('.banner button')).toEqual(['Retry', 'New Thread']);
  expect(await chat.texts('.quoted')).toEqual(['A quoted passage']);
  expect(await chat.texts('.notice')).toEqual(['Moved to acme-2.']);
  expect(await chat.texts('.command .aside')).toEqual(['Denied']);
});

test('a plan that awaits confirmation is a card, and going ahead leaves plan mode', async () => {
  const { chat, server, user, sent } = await inDesktopThread(undefined, { mode: 'plan' });
  await chat.send('make a plan');
  await chat.seeInChat('Hello from DotCraft', '.agent');
  await chat.turnEnds();
  server.broadcast('thread/status/changed', { threadId: 'thread_1', runtime: { waitingOnPlanConfirmation: true } });
  await expect.poll(user.threadRows).toMatchObject([{ spoken: expect.stringMatching(/^Plan ready · From Desktop/) }]);
  await chat.button('Go Ahead').click();
  await chat.seeInChat('Go ahead with the plan.', '.user');
  expect(sent('thread/mode/set').mode).toBe('agent');
});

test('a mode that is picked during a turn says when it applies', async () => {
  const pause = gate();
  const { chat, user } = await inDesktopThread(() => pause.opened);
  await chat.send('hold');
  await chat.button('Stop').waitFor();
  await chat.button('Choose Mode: Ask First').click();
  await user.chooses('pick', 'Plan');
  await chat.button('Choose Mode: Plan (from the next turn)').waitFor();
  pause.open();
  await expect.poll(() => chat.texts('.pickers button')).toContain('Plan');
});

test('the reason for a Deny follows as guidance, since the refusal cannot carry it', async () => {
  const { chat, sent } = await inDesktopThread(forever);
  await chat.send('edit, and hold');
  await chat.button('Deny with a Reason…').click();
  await chat.page.keyboard.type('Not that file\n');
  await expect
    .poll(() => sent('turn/steer'))
    .toMatchObject({ expectedTurnId: 'turn_002', input: [{ text: 'Not that file' }] });
});

test("DotCraft's unread thread is ready to review until it is opened, also if its state has moved on meanwhile", async () => {
  const unread = revision => ({ thread_1: { revision, firstUnread: { type: 'turn', turnId: 'turn_001' } } });
  const { chat, user, server } = await openDotcraftChat(
    'current',
    ({ settings }) => (settings.readStates = unread('a')),
  );
  await expect.poll(user.threadRows).toMatchObject([{ spoken: expect.stringMatching(/^Ready · From Desktop/) }]);
  server.settings.readStates = unread('b');
  await chat.recentThreads.getByRole('button').click();
  await expect.poll(user.threadRows).toMatchObject([{ spoken: expect.stringMatching(/^From Desktop/) }]);
  expect(server.settings.readStates).toEqual({ thread_1: { revision: 'b+', firstUnread: null } });
});

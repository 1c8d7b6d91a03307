import path from 'node:path';
import { expect, test } from 'vitest';
import { chatSuite, request } from '../support/chatSuite.mjs';

const { openChat } = chatSuite();

const option = (name, kind) => ({ optionId: name, name, kind });
const plainOptions = [option('Yes', 'allow_once'), option('No', 'reject_once')];
const ask = (toolCall, options = plainOptions) =>
  request('session/request_permission', { toolCall: { toolCallId: 'call', ...toolCall }, options });
const command = (line, cwd) => ({ kind: 'execute', title: line, rawInput: { command: line, cwd } });
const titles = toast => toast.items.map(({ title }) => title);

test('a second click on Allow does not answer the card that has come up under the pointer', async () => {
  const { chat, read, outside } = await openChat();
  await chat.send('run first ; run second');
  await chat.seeCard('first');
  const { x, y } = await chat.button('Allow').boundingBox();
  // The page's timers stand still, so that the second click is early however slow the machine is.
  await chat.page.clock.install();
  await chat.page.clock.pauseAt(Date.now() + 1000);
  await chat.page.mouse.click(x + 5, y + 5);
  await chat.seeInChat('second', '.prompt');
  await chat.page.clock.runFor(250);
  await chat.page.mouse.click(x + 5, y + 5);
  await chat.page.clock.resume();
  await chat.seeCard('second');
  expect((await (await outside()).asked()).operation).toBe('second');
  expect(read('ran.log')).toBe('first\n');
});

test("an edit's card shows its lines, and one click allows the thread's other edits", async () => {
  const names = ['a', 'b', 'c', 'd', 'e'].map(name => `src/${name}.ts`);
  const { chat, read } = await openChat({ files: Object.fromEntries(names.map(name => [name, 'old\n'])) });
  await chat.send(names.map(name => `propose ${name} new`).join(' ; '));
  await chat.seeCard('Edit a.ts?');
  expect(await chat.texts('.prompt .diff span')).toEqual(['− old', '+ new']);
  await chat.button('Allow All Edits in This Thread').click();
  await chat.seeInChat('Changed 5 files', '.changes');
  expect(names.map(read)).toEqual(Array(5).fill('new\n'));
  await chat.button('Standing Permissions: All edits allowed').waitFor();
});

test('a prefix is allowed for good, covers nothing chained onto it, and is taken back', async () => {
  const { chat, read, user } = await openChat();
  await chat.send('run npm test a ; run npm test b ; run npm test && rm x');
  await chat.button('Always Allow npm test …').click();
  await chat.seeCard('rm x');
  await chat.chat.locator('.tool').getByTitle('Allowed by your rule npm test …').waitFor();
  await chat.button('Deny').click();
  await chat.turnEnds();
  expect(read('ran.log')).toBe('npm test a\nnpm test b\n');
  await chat.button('Standing Permissions: 1 allowed').click();
  await user.chooses('pick', 'npm test');
  await user.chooses('pick', 'npm test');
  await chat.button('Standing Permissions: 1 allowed').waitFor({ state: 'detached' });
  await chat.send('run npm test c');
  await chat.seeCard('npm test c');
});

test('a rule that is typed beforehand spares the question', async () => {
  const { chat, read, user } = await openChat();
  void user.command('managePermissions');
  await user.chooses('pick', 'Add a Command Rule');
  (await user.sees('input')).answer('npx mocha');
  await chat.button('Standing Permissions: 1 allowed').waitFor();
  await chat.send('run npx mocha 2>&1 | tail -30 ; say over');
  await chat.seeInChat('over', '.agent');
  expect(read('ran.log')).toBe('npx mocha 2>&1 | tail -30\n');
});

test('the padlock follows a rule that the command adds and removes', async () => {
  const { chat, box, folder } = await openChat();
  const padlock = chat.button('Standing Permissions: 1 allowed');
  await box.cli(['permissions', 'add', 'npm test'], { cwd: folder });
  await padlock.waitFor();
  await box.cli(['permissions', 'remove', 'npm test'], { cwd: folder });
  await expect.poll(() => padlock.count()).toBe(0);
});

test('after a limit, continuing is scheduled for its end or for a typed time, and can be cancelled', async () => {
  const { chat, user } = await openChat();
  await chat.send('limit Try again in 2 hours.');
  await chat.chat.getByRole('button', { name: /^Continue at .*\d:\d\d/ }).click();
  await chat.seeInChat(/Continue where you stopped.*at .*\d:\d\d/, '.queue');
  await chat.button('Remove from the queue').click();
  await chat.chat.locator('.queue').waitFor({ state: 'detached' });
  expect(await chat.texts('.user')).toHaveLength(1);
  await chat.button('Continue Later…').click();
  (await user.sees('input')).answer('1s');
  await chat.seeInChat('Continue where you stopped', '.user');
});

test("each of an agent's own options can be picked by its name", async () => {
  const { chat } = await openChat();
  const options = [
    ...['In the sandbox', 'With network', 'Outside'].map(name => option(name, 'allow_once')),
    option('Later', 'defer'),
    option('Stop the turn', 'reject_once'),
    option('Skip it', 'reject_once'),
  ];
  const picks = async (choose, optionId) => {
    await chat.send(ask(command('build'), options));
    await chat.seeCard('build');
    await choose();
    await chat.seeInChat(`"optionId":"${optionId}"`, '.agent');
    await chat.turnEnds();
  };
  await picks(async () => {
    expect(await chat.button('Allow').count()).toBe(0);
    await chat.button('With network').click();
  }, 'With network');
  await picks(
    () =>
      chat
        .button('More Choices')
        .click()
        .then(() => chat.button('Later').click()),
    'Later',
  );
  await picks(() => chat.button('Deny').click(), 'Skip it');
});

test('a long command keeps the buttons in view, and its folder is named only below the root', async () => {
  const { chat, folder } = await openChat();
  await chat.send(ask(command(`echo ${'word '.repeat(600)}`, folder)));
  await chat.seeCard('echo');
  const { y, height } = await chat.button('Deny').boundingBox();
  expect(y + height).toBeLessThan((await chat.composer.boundingBox()).y);
  expect(await chat.texts('.prompt .aside')).toEqual([]);
  await chat.button('Deny').click();
  await chat.send(ask(command('ls', path.join(folder, 'sub'))));
  await chat.seeCard('in sub');
});

test('a plan to approve reads as Markdown', async () => {
  const { chat } = await openChat();
  await chat.send(ask({ kind: 'switch_mode', title: 'Ready?', rawInput: { plan: '## Steps\n\n1. **Read** it' } }));
  await chat.seeCard('Go ahead with this plan?');
  expect(await chat.texts('.prompt .markdown strong')).toEqual(['Read']);
});

test("a question is a card with the agent's options and free text, which is toasted and outlasts a reconnect", async () => {
  const { chat, folders, sidebar, user } = await openChat();
  sidebar.setVisible(false);
  const properties = {
    colour: { type: 'string', title: 'Which colour?', enum: ['Teal', 'Plum'] },
    name: { type: 'string', title: 'What name?' },
  };
  const requestedSchema = { type: 'object', properties };
  await chat.send(request('elicitation/create', { mode: 'form', message: '', requestedSchema }));
  await user.sees('toast', 'has a question for you');
  await chat.seeCard('Which colour?');
  const lost = folders.active.connection.client;
  lost.close();
  await expect.poll(() => folders.active.connection.client).toSatisfy(client => client && client !== lost);
  await expect.poll(() => folders.waitingCount).toBe(1);
  await chat.seeCard('Which colour?');
  await chat.chat.getByLabel('Plum').check();
  await chat.chat.getByLabel('Your own answer').fill('Ada');
  await chat.button('Answer').click();
  await chat.seeInChat('{"colour":"Plum","name":"Ada"}', '.agent');
  expect(await chat.texts('.question dd')).toEqual(['Plum', 'Ada']);
});

test('with the chat hidden, a toast offers Allow only with all the facts', async () => {
  const { chat, sidebar, user, folder } = await openChat({ files: { 'a.txt': 'old\n' } });
  sidebar.setVisible(false);
  await chat.send(`propose a.txt new ; ${ask(command('rm -f x', path.join(folder, 'sub')))}`);
  const overwrite = await user.sees('toast', 'edit a.txt');
  expect(titles(overwrite)).toEqual(['Open Thread', 'Deny']);
  await user.chooses('toast', 'Deny');
  expect(titles(await user.sees('toast', 'asks to run in sub: rm -f x'))).toContain('Allow');
  await user.chooses('toast', 'Allow');
  await chat.seeInChat('"optionId":"Yes"', '.agent');
});

const form = (properties, required) =>
  request('elicitation/create', {
    mode: 'form',
    message: '',
    requestedSchema: { type: 'object', properties, required },
  });

test('a question takes several options, and waits for a required number', async () => {
  const { chat } = await openChat();
  const tags = { type: 'array', title: 'Which tags?', items: { type: 'string', enum: ['red', 'green', 'blue'] } };
  await chat.send(form({ tags, count: { type: 'integer', title: 'How many?' } }, ['count']));
  await chat.seeCard('Which tags?');
  for (const name of ['red', 'blue']) await chat.chat.getByRole('checkbox', { name }).check();
  expect(await chat.button('Answer').isDisabled()).toBe(true);
  await chat.chat.getByLabel('Your own answer').fill('many');
  expect(await chat.button('Answer').isDisabled()).toBe(true);
  await chat.chat.getByLabel('Your own answer').fill('3');
  await chat.button('Answer').click();
  await chat.seeInChat('{"tags":["red","blue"],"count":3}', '.agent');
});

test('a typed answer outlasts a reload, unless it is a secret', async () => {
  const { chat } = await openChat();
  const pin = { type: 'string', title: 'Which pin?', _meta: { codex: { isSecret: true } } };
  await chat.send(form({ name: { type: 'string', title: 'What name?' }, pin }));
  await chat.seeCard('What name?');
  const boxes = () => chat.chat.getByLabel('Your own answer').all();
  for (const box of await boxes()) await box.fill('Ada');
  await chat.page.reload();
  await chat.seeCard('What name?');
  expect(await Promise.all((await boxes()).map(box => box.inputValue()))).toEqual(['Ada', '']);
});

test("a denial's reason outlasts paging to another request, and a reload", async () => {
  const { chat } = await openChat();
  await chat.send('runAll one two');
  await chat.seeInChat('Request 1 of 2', '.pager');
  await chat.button('Deny with a Reason…').click();
  const reason = chat.chat.getByLabel('What should it do instead?');
  await reason.fill('Use three');
  await chat.button('Next request').click();
  await chat.seeCard('two');
  await chat.button('Previous request').click();
  expect(await reason.inputValue()).toBe('Use three');
  await chat.page.reload();
  expect(await reason.inputValue()).toBe('Use three');
});

test('a typed reason goes with the key that denies, unless it was cancelled', async () => {
  const { chat, user } = await openChat();
  await chat.send('run one ; run two');
  await chat.button('Deny with a Reason…').click();
  await chat.page.keyboard.type('Never mind');
  await chat.button('Cancel').click();
  await chat.button('Deny').click();
  await chat.seeCard('two');
  await chat.button('Deny with a Reason…').click();
  await chat.page.keyboard.type('say Three it is.');
  await user.command('deny');
  await chat.seeInChat('Three it is.', '.agent');
  expect(await chat.chat.locator('.transcript').innerText()).not.toContain('Never mind');
});

test('Esc closes More Choices, and does not stop the turn', async () => {
  const { chat, read } = await openChat();
  await chat.send('run make');
  await chat.seeCard('make');
  await chat.button('More Choices').click();
  await chat.chat.locator('.more').waitFor();
  await chat.page.keyboard.press('Escape');
  await chat.chat.locator('.more').waitFor({ state: 'detached' });
  await chat.button('Allow').click();
  await chat.turnEnds();
  expect(read('ran.log')).toBe('make\n');
});

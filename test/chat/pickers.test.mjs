import { expect, test } from 'vitest';
import { chatSuite } from '../support/chatSuite.mjs';
import { fake } from '../support/sandbox.mjs';

const { openChat } = chatSuite();

const offering =
  offers =>
  ({ box }) =>
    box.useFakeAgent({ FAKE_OFFERS: JSON.stringify(offers) });
const modes = { currentModeId: 'default', availableModes: ['default', 'autoEdit'].map(id => ({ id, name: id })) };

test('the model, the mode and each of the settings that the agent offers reach it, and stay with the thread', async () => {
  const options = ['low', 'medium', 'high'].map(value => ({ value, name: value }));
  const configOptions = [{ id: 'effort', name: 'Effort', type: 'select', currentValue: 'medium', options }];
  const { chat, user } = await openChat({ prepare: offering({ configOptions }) });
  for (const [picker, choice] of [
    ['Choose Model: small', 'large'],
    ['Choose Mode: Ask First', 'Plan'],
    ['Agent Settings', 'high'],
  ]) {
    await chat.button(picker).click();
    await user.chooses('pick', choice);
  }
  await chat.chat.getByTitle('Effort: high').waitFor();
  await chat.send('report');
  await chat.seeInChat('"mode":"plan","model":"large","options":{"effort":"high"}', '.agent');
  await user.command('newThread');
  await expect.poll(() => chat.texts('.pickers button')).toEqual(['fake', 'large', 'Ask First', '']);
  await chat.chat.getByTitle('Effort: medium').waitFor();
  await chat.recentThreads.getByRole('button').click();
  await expect.poll(() => chat.texts('.pickers button')).toEqual(['fake', 'large', 'Plan', '']);
  await chat.chat.getByTitle('Effort: high').waitFor();
});

test('Auto Edit, picked in the middle of a turn, is named so and answers the card that waits', async () => {
  const { chat, user, read } = await openChat({ files: { 'a.txt': 'old\n' }, prepare: offering({ modes }) });
  await chat.send('propose a.txt new');
  await chat.seeCard('Edit a.txt?');
  await chat.button('Choose Mode: Ask First').click();
  await user.chooses('pick', 'Auto Edit');
  await chat.button('Choose Mode: Auto Edit').waitFor();
  await chat.turnEnds();
  expect(read('a.txt')).toBe('new\n');
});

test("a folder's threads start in the mode that the user has set for it", async () => {
  const { chat, user } = await openChat({ prepare: offering({ modes }) });
  await chat.button('Choose Mode: Ask First').click();
  await user.chooses('pick', 'Set the Mode for New Threads…');
  await user.chooses('pick', 'Auto Edit');
  await chat.button('Choose Mode: Auto Edit').waitFor();
  await chat.send('report');
  await expect.poll(() => chat.texts('.agent')).toEqual([expect.stringContaining('"mode":"autoEdit"')]);
});

test('the model that is picked in the chat becomes the default for other clients too', async () => {
  const { chat, user, outside } = await openChat();
  await chat.send('say hi');
  await chat.seeInChat('hi', '.agent');
  await chat.button('Choose Model: small').click();
  await user.chooses('pick', 'large');
  const { client } = await outside();
  await expect
    .poll(() => client.request('workspace/defaults/read', {}))
    .toEqual({ providerId: 'fake', model: 'large' });
});

test('the picker warns of an agent that cannot be made to ask', async () => {
  const { chat } = await openChat({ prepare: ({ box }) => box.useFakeAgent({ FAKE_NAME: 'OpenCode' }) });
  await chat.send('say hi');
  await chat.seeInChat('hi', '.agent');
  await expect
    .poll(() => chat.button('Choose Mode: Ask First').getAttribute('title'))
    .toContain('could not be made to ask');
});

test('Install says so when Node.js is too old', async () => {
  const prepare = ({ box }) => {
    box.useAgents({});
    box.write('home/.profile', `export PATH=${box.bin}\n`);
    for (const name of ['node', 'npm']) box.write(`bin/${name}`, '#!/bin/sh\necho v16.0.0\n', { mode: 0o755 });
  };
  const { chat } = await openChat({ prepare });
  await chat.chat.getByTitle('Install Gemini CLI').click();
  await expect.poll(() => chat.texts('.banner')).toEqual([expect.stringMatching(/needs Node.js \d+ or newer.*is v16/)]);
});

test('someone who will not trust the folder is asked again only in an empty chat', async () => {
  const prepare = ({ box }) => box.useAgents({ gemini: { command: box.program('gemini', fake('agent.mjs')) } });
  const { chat, user, read } = await openChat({ prepare });
  await chat.seeInChat('Gemini CLI does not trust this folder', '.banner');
  await chat.send('say hello');
  await chat.chat.locator('.banner').getByRole('button', { name: 'No', exact: true }).click();
  await chat.chat.locator('.banner').waitFor({ state: 'detached' });
  expect(() => read('../home/.gemini/trustedFolders.json')).toThrow('ENOENT');
  await user.command('newThread');
  await chat.button('Trust This Folder').waitFor();
});

test('an agent that does not trust the folder says so, and has its looser modes once it does', async () => {
  const prepare = ({ box }) => {
    const env = { FAKE_OFFERS: JSON.stringify({ modes }) };
    box.useAgents({ gemini: { command: box.program('gemini', fake('agent.mjs')), env } });
    box.write('home/.gemini/trustedFolders.json', '{\n  // mine\n  "/elsewhere": "DO_NOT_TRUST"\n}');
  };
  const { chat, user, read, folder } = await openChat({ prepare });
  await chat.seeInChat('Gemini CLI does not trust this folder', '.banner');
  await chat.button('Trust This Folder').click();
  await chat.chat.locator('.banner').waitFor({ state: 'detached' });
  expect(read('../home/.gemini/trustedFolders.json')).toBe(
    `{\n  // mine\n  "/elsewhere": "DO_NOT_TRUST",\n  "${folder}": "TRUST_FOLDER"\n}`,
  );
  await chat.button('Choose Mode: Ask First').click();
  await user.chooses('pick', 'Auto Edit');
  await chat.send('report');
  await chat.seeInChat('"mode":"autoEdit"', '.agent');
});

test("an agent's question during a sign-in is put to the user", async () => {
  const FAKE_AUTH_METHODS = JSON.stringify([{ id: 'team', name: 'With a team' }]);
  const { chat, user, read } = await openChat({
    prepare: ({ box }) => box.useFakeAgent({ FAKE_AUTH_METHODS, FAKE_LOGGED_OUT: '1' }),
  });
  await chat.button('With a team').click();
  expect((await user.chooses('pick', 'Blue')).text).toBe('Which team?');
  await expect.poll(() => read('signed-in')).toBe('Blue');
});

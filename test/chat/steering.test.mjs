import fs from 'node:fs';
import { expect, test } from 'vitest';
import { chatSuite } from '../support/chatSuite.mjs';
import { fake } from '../support/sandbox.mjs';

const { openChat } = chatSuite();

async function whileWaiting(options) {
  const opened = await openChat(options);
  await opened.chat.send('say started ; wait go');
  await opened.chat.seeInChat('started', '.agent');
  return opened;
}

test('Ctrl+Enter corrects the running turn, and withdraws the card that waits', async () => {
  const { chat, folder } = await openChat();
  await chat.send('run wrong');
  await chat.seeCard('wrong');
  await chat.composer.fill('say corrected');
  await chat.composer.press('Control+Enter');
  await chat.seeInChat('corrected', '.agent');
  expect(await chat.texts('.guidance p')).toEqual(['say corrected']);
  expect(await chat.chat.locator('.turn').count()).toBe(1);
  expect(await chat.texts('.prompt')).toEqual([]);
  expect(fs.existsSync(`${folder}/ran.log`)).toBe(false);
});

test('a queued message is edited, and then sent now', async () => {
  const { chat } = await whileWaiting();
  await chat.send('say tpyo');
  await chat.button('Edit').click();
  await expect.poll(() => chat.draft()).toBe('say tpyo');
  await chat.chat.locator('.queue').waitFor({ state: 'detached' });
  await chat.send('say typo');
  await chat.button('Send Now').click();
  await chat.seeInChat('typo', '.agent');
  expect(await chat.chat.locator('.turn').count()).toBe(1);
});

test('the reason for a Deny reaches the agent within the turn', async () => {
  const { chat } = await openChat();
  await chat.send('run wrong ; wait');
  await chat.button('Deny with a Reason…').click();
  await chat.page.keyboard.type('say use the other one\n');
  await chat.seeInChat('use the other one', '.agent');
  expect(await chat.texts('.tool .aside')).toEqual(['Denied']);
});

test('Esc closes the suggestions first, and then stops the turn', async () => {
  const { chat } = await whileWaiting({ files: { 'a.txt': '' } });
  await chat.composer.pressSequentially('@a');
  await chat.chat.getByRole('listbox').waitFor();
  await chat.composer.press('Escape');
  await chat.chat.getByRole('listbox').waitFor({ state: 'detached' });
  await chat.send('say still running');
  await chat.button('Send Now').waitFor();
  await chat.composer.press('Escape');
  await chat.seeInChat('Interrupted', '.ending');
  expect(await chat.texts('.queue li .name')).toEqual(['say still running']);
});

test('Stop stands in for Send while the box is empty, and gives the focus back to the box', async () => {
  const { chat } = await whileWaiting();
  expect(await chat.chat.locator('.send').count()).toBe(0);
  await chat.button('Stop').click();
  await chat.seeInChat('Interrupted', '.ending');
  await chat.composerHasFocus();
});

test('a long queue leaves the transcript most of a small window', async () => {
  const { chat } = await whileWaiting();
  for (let index = 0; index < 20; index++) await chat.send(`say ${index}`);
  await chat.seeInChat('20 queued', '.queue');
  const { height } = await chat.chat.locator('.transcript').boundingBox();
  expect(height).toBeGreaterThan(chat.page.viewportSize().height * 0.6);
});

test("after 'not logged in', Retry sees what the user has since changed in their profile", async () => {
  const profile = 'home/.profile';
  const { chat, box } = await openChat({ prepare: ({ box }) => box.write(profile, 'export FAKE_LOGGED_OUT=1\n') });
  await chat.send('say welcome');
  await chat.seeInChat('not signed in', '.banner');
  box.write(profile, '');
  await chat.button('Retry').click();
  await chat.seeInChat('welcome', '.agent');
  expect(await chat.button('Retry').count()).toBe(0);
});

test('a rate limit offers to continue with another agent, which is given the conversation', async () => {
  const agent = name => ({ command: process.execPath, args: [fake('agent.mjs')], env: { FAKE_NAME: name } });
  const { chat } = await openChat({
    prepare: ({ box }) => box.useAgents({ main: agent('main'), spare: agent('spare') }),
  });
  await chat.send('say earlier-words');
  await chat.seeInChat('earlier-words', '.agent');
  await chat.send('limit ; report');
  await chat.seeInChat('has reached a limit', '.banner');
  await chat.button('Continue with spare').click();
  await chat.seeInChat(/"prompt".*earlier-words/, '.agent');
  await chat.button('Choose Agent: spare').waitFor();
  expect(await chat.texts('.notice')).toEqual([expect.stringMatching(/taken over.*up to [\d,]+ characters/)]);
});

test('a double click on Fork makes one fork, with a name of its own', async () => {
  const { chat, folders } = await openChat();
  await chat.send('say first');
  await chat.seeInChat('first', '.agent');
  await chat.button('Fork from Here').dblclick();
  await chat.seeInChat('forked here');
  const names = (await folders.active.conversations.list()).map(({ displayName }) => displayName);
  expect(names.sort()).toEqual(['Fork 1: say first', 'say first']);
});

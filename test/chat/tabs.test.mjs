import { expect, test } from 'vitest';
import { workbench } from '../fakes/vscode.mjs';
import { chatSuite } from '../support/chatSuite.mjs';

const { openChat, openDotcraftChat } = chatSuite();

test('Open in Editor moves a thread into a tab, with its draft', async () => {
  const { chat, tabs } = await openChat();
  await chat.send('say moved');
  await chat.seeInChat('moved', '.agent');
  await chat.composer.fill('half a thought');
  await chat.chat.locator('.send:enabled').waitFor();
  expect(await chat.texts('h1')).toEqual(['say moved']);
  await chat.button('Open in Editor').click();
  await expect.poll(() => tabs).toHaveLength(1);
  const tab = await tabs[0].chatPage;
  await tab.seeInChat('moved', '.agent');
  await expect.poll(() => tab.draft()).toBe('half a thought');
  await chat.recentThreads.waitFor();
  expect(await chat.draft()).toBe('');
});

test("the draft of a closed tab's new thread joins that of the side bar", async () => {
  const { chat, user, tabs, panels } = await openChat();
  await user.command('newThreadInEditor');
  await (await tabs[0].chatPage).composer.fill('not lost');
  await expect.poll(() => panels.active.chat.draft.text).toBe('not lost');
  tabs[0].dispose();
  await expect.poll(() => chat.draft()).toBe('not lost');
});

test("closing a tab ends the runtime's subscription to its thread", async () => {
  const { user, tabs, server, folder } = await openDotcraftChat();
  const { watchers } = server.threads.get('thread_1');
  await user.command('openInEditor', { path: folder, threadId: 'thread_1' });
  await (await tabs[0].chatPage).seeInChat('An old answer');
  expect(watchers.size).toBe(1);
  tabs[0].dispose();
  await expect.poll(() => watchers.size).toBe(0);
});

test("the Allow key, pressed twice, does not answer the card of another thread's chat", async () => {
  const { chat, user, tabs, panels } = await openChat();
  await chat.send('run in-the-side-bar');
  await chat.seeCard('in-the-side-bar');
  await user.command('newThreadInEditor');
  const tab = await tabs[0].chatPage;
  await tab.send('run in-the-tab');
  await tab.seeCard('in-the-tab');
  await user.command('allow');
  await tab.turnEnds();
  await user.command('allow');
  await user.sees('toast', 'No approval is on show.');
  expect(panels.sidebar.chat.thread.requests).toHaveLength(1);
});

test('Open in Editor takes a new thread along, with its text and its mode', async () => {
  const { chat, user, tabs, panels } = await openChat();
  await chat.button('Choose Mode: Ask First').click();
  await user.chooses('pick', 'Plan');
  await chat.button('Choose Mode: Plan').waitFor();
  await chat.composer.fill('half a plan');
  await expect.poll(() => panels.sidebar.chat.draft.text).toBe('half a plan');
  await user.command('openInEditor');
  const tab = await tabs[0].chatPage;
  await tab.button('Choose Mode: Plan').waitFor();
  await chat.button('Choose Mode: Ask First').waitFor();
  await expect.poll(() => Promise.all([tab.draft(), chat.draft()])).toEqual(['half a plan', '']);
});

test('a tab that is hidden while its thread works stops saying so when it ends', async () => {
  const { user, tabs, box } = await openChat();
  await user.command('newThreadInEditor');
  await (await tabs[0].chatPage).send('wait go');
  await expect.poll(() => tabs[0].title).toBe('Working · wait go');
  tabs[0].setVisible(false);
  box.write('project/go', '');
  await expect.poll(() => tabs[0].title).toBe('Ready · wait go');
});

test('a tab comes back after a reload that came before its page had stored its place', async () => {
  const { chat, user, tabs } = await openChat();
  await chat.send('say kept');
  await chat.seeInChat('kept', '.agent');
  await user.command('openInEditor');
  tabs[0].dispose();
  await workbench.serializers.get('dotcraft.thread').deserializeWebviewPanel(workbench.createPanel(''), undefined);
  const tab = await tabs[1].chatPage;
  await expect.poll(() => tab.texts('.agent')).toEqual(['kept']);
});

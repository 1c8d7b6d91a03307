import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { editorSuite } from '../support/editorSuite.mjs';
import { view } from '../support/fixtures.mjs';

const suite = editorSuite(({ box }) => void box.useFakeAgent());
const { box } = suite;
const folder = box.workspace('project', { 'a.txt': '' });

async function namedThread(displayName, place = folder) {
  const viewer = await view(box, place);
  await viewer.say(`say ${displayName}`);
  await viewer.client.request('thread/rename', { threadId: viewer.threadId, displayName });
  return viewer;
}

/** A new thread's row moves from group to group, and has come to rest once it is ready under its final name. */
async function seeRowAtRest(window, name) {
  await window.showSidebar();
  await window.threadIn('Ready', name).waitFor();
}

test('three threads stream at once in the side bar and two tabs, each with its own card and draft, also after a reload', async () => {
  const window = await suite.windowOn(folder);
  const names = ['Amber', 'Birch', 'Cedar'];
  const threads = [];
  for (const name of names) threads.push(await namedThread(name));
  await seeRowAtRest(window, 'Cedar');
  await window.openThread('Amber');
  await window.rowAction('Threads', 'Birch', 'Open in Editor');
  await window.chatInTab('Birch');
  await window.rowAction('Threads', 'Cedar', 'Open in Editor');
  await window.chatInTab('Cedar');
  await window.command('View: Move Editor into Next Group');
  const findChats = async () => [window, await window.chatInTab('Birch'), await window.chatInTab('Cedar')];

  for (const [index, name] of names.entries())
    await threads[index].start(`stream 60 30 ; wait go ; run job${name} ; say ended${name}`);
  for (const [index, chat] of (await findChats()).entries()) {
    await chat.seeInChat('w3 ', '.agent');
    await chat.composer.fill(`draft for ${names[index]}`);
  }
  await window.tab('Working · Birch').waitFor();
  box.write('project/go', '');
  await window.tab('Waiting · Cedar').waitFor();
  await window.reload();
  await window.seeStatus('3 waiting');

  const streamed = Array.from({ length: 60 }, (_, index) => `w${index}`);
  for (const [index, chat] of (await findChats()).entries()) {
    const name = names[index];
    await chat.seeCard(`job${name}`);
    expect(await chat.draft()).toBe(`draft for ${name}`);
    expect((await chat.texts('.agent')).at(-1).match(/w\d+/g)).toEqual(streamed);
    await chat.button(name === 'Birch' ? 'Deny' : 'Allow').click();
    await chat.seeInChat(`ended${name}`, '.agent');
  }
  expect(fs.readFileSync(path.join(folder, 'ran.log'), 'utf8')).toBe('jobAmber\njobCedar\n');
});

test('a tab whose turn ended while it was hidden is unread until it is shown', async () => {
  const window = await suite.windowOn(folder);
  const thread = await namedThread('Dune');
  await seeRowAtRest(window, 'Dune');
  await window.rowAction('Threads', 'Dune', 'Open in Editor');
  await (await window.chatInTab('Dune')).composerHasFocus();
  await window.openFile('a.txt');
  await thread.say('say meanwhile');
  await window.tab('Ready · Dune').click();
  await window.tab(/^Dune$/).waitFor();
});

test("a click on a row's button arrives, although another row changes while the button is held", async () => {
  const window = await suite.windowOn(folder);
  await namedThread('Gorse');
  const { client, threadId } = await namedThread('Hazel');
  await seeRowAtRest(window, 'Hazel');
  await window.row('Threads', 'Gorse').hover();
  await window.row('Threads', 'Gorse').getByRole('button', { name: 'Open in Editor' }).hover();
  await window.page.mouse.down();
  await client.request('thread/rename', { threadId, displayName: 'Holly' });
  await window.row('Threads', 'Holly').waitFor();
  await window.page.mouse.up();
  await window.chatInTab('Gorse');
});

test('rows that are opened stay where they are until the view is left', async () => {
  const window = await suite.windowOn(folder);
  for (const name of ['Ivy', 'Juniper']) await namedThread(name);
  await seeRowAtRest(window, 'Juniper');
  const labels = () => window.pane('Threads').locator('.label-name').allInnerTexts();
  const before = await labels();
  expect(before.slice(0, 3)).toEqual(['Ready to Review', 'Juniper', 'Ivy']);

  await window.row('Threads', 'Juniper').click();
  await window.threadIn('Ready', 'Juniper').waitFor({ state: 'detached' });
  await window.rowAction('Threads', 'Ivy', 'Open in Editor');
  await window.chatInTab('Ivy');
  await window.threadIn('Ready', 'Ivy').waitFor({ state: 'detached' });
  expect(await labels()).toEqual(before);

  await window.command('View: Show Explorer');
  await window.showSidebar();
  await expect.poll(async () => (await labels()).join()).toContain('Done,Juniper,Ivy');
});

test('two windows keep their own thread and draft across a reload just after typing', async () => {
  // In the other tests' folder, a reload may bring back a tab that they have closed.
  const own = box.workspace('two-windows');
  const first = await suite.windowOn(own);
  for (const name of ['Elm', 'Fir']) await namedThread(name, own);
  const second = await suite.editor.open(own);
  await second.seeStatus('Connected');
  for (const [window, name] of [
    [first, 'Elm'],
    [second, 'Fir'],
  ]) {
    await window.openThread(name);
    await window.seeInChat(name, '.agent');
    await window.composer.pressSequentially(`for ${name}`);
  }
  await first.composer.pressSequentially(', at the last moment');
  await first.page.reload();
  // In a browser, VS Code saves its layout only every few seconds, so any view that has just been opened may be closed.
  await first.seeStatus('Connected');
  await first.chatCommand('DotCraft: Focus Chat');
  await first.seeInChat('Elm', '.agent');
  await expect.poll(() => first.draft()).toBe('for Elm, at the last moment');
  expect(await second.draft()).toBe('for Fir');
});

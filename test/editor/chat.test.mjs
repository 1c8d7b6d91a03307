import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { editorSuite } from '../support/editorSuite.mjs';
import { view } from '../support/fixtures.mjs';
import { signal } from '../support/sandbox.mjs';

const suite = editorSuite(({ box }) => void box.useFakeAgent());
const { box } = suite;
const folder = box.workspace('project', {
  'notes.txt': 'alpha\nbeta\n',
  'dropped.txt': '',
  'broken.json': '{"a": }',
  'shot.png': 'png',
});

async function inNewThread() {
  const window = await suite.windowOn(folder);
  await window.newThread();
  return window;
}

/** The fake agent's `report`, which is the last message of the thread whose name begins so. */
async function reportIn(name) {
  const viewer = await view(box, folder);
  await viewer.open((await viewer.conversations.list()).find(thread => thread.displayName?.startsWith(name)).id);
  return JSON.parse(viewer.lines.at(-1).slice('agent: '.length));
}

test('context is attached only on request, visibly and removably', async () => {
  const window = await inNewThread();
  await window.openFile('notes.txt');
  await window.typeInEditor('Control+Home', '');
  await window.page.keyboard.press('Shift+End');
  expect(await window.texts('.chips li')).toEqual([]);
  await window.page.keyboard.press("Control+Shift+'");
  await window.composerHasFocus();
  await window.button('Add notes.txt').click();
  await window.openFile('broken.json');
  await window.page.locator('.squiggly-error').first().waitFor();
  await window.chatCommand('DotCraft: Add Problem');
  await window.chatCommand('DotCraft: Add File');
  await window.button('Remove broken.json').click();
  await window.command('View: Show Explorer');
  await window.contextMenu(
    window.page.locator('.explorer-folders-view').getByText('shot.png'),
    'Add File to DotCraft Chat',
  );
  await window.button('Remove shot.png').waitFor();
  expect(await window.texts('.chips .name')).toEqual([
    'notes.txt:1',
    'notes.txt',
    'broken.json:1 Value expected',
    'shot.png',
  ]);
  await window.send('report');
  await window.chat.locator('.agent').waitFor();
  await window.turnEnds();
  expect((await reportIn('report')).prompt).toMatchObject([
    { text: 'report' },
    { text: '\n\nnotes.txt:1\n```plaintext\nalpha\n```' },
    { name: 'notes.txt' },
    { text: expect.stringContaining('Error at broken.json:1') },
    { type: 'image' },
  ]);
});

test('a file is dropped from the Explorer, or found with the paper clip', async () => {
  const window = await inNewThread();
  const { mouse, keyboard } = window.page;
  await window.command('View: Show Explorer');
  await window.page.locator('.explorer-folders-view').getByText('dropped.txt').hover();
  const { x, y } = await window.composer.boundingBox();
  // Without Shift, VS Code keeps a drag from every webview.
  await mouse.down();
  await mouse.move(500, 300, { steps: 3 });
  await keyboard.down('Shift');
  await mouse.move(x + 40, y + 10, { steps: 8 });
  await mouse.move(x + 60, y + 12, { steps: 3 });
  await mouse.up();
  await keyboard.up('Shift');
  await window.button('Remove dropped.txt').click();
  await window.button('Add a File').click();
  await window.choice('broken.json').waitFor();
  await window.quickInput.fill('nts');
  await window.choice('notes.txt').click();
  await window.button('Remove notes.txt').click();
});

test("the keys clash with none of VS Code's, and one comes to the chat from anywhere", async () => {
  const window = await inNewThread();
  await window.command('View: Toggle Secondary Side Bar Visibility');
  await window.openFile('notes.txt');
  await window.page.keyboard.press("Control+'");
  await window.composerHasFocus();
  await window.command('Preferences: Open Keyboard Shortcuts');
  const shortcuts = window.page.locator('.keybindings-editor');
  for (const [key, command] of [
    ["ctrl+'", /^DotCraft: .*Chat$/],
    ["ctrl+shift+'", /^DotCraft: Add Selection/],
    ['shift+alt+y', /^DotCraft: Allow/],
    ['shift+alt+n', /^DotCraft: Deny/],
  ]) {
    await shortcuts.locator('.search-container input').fill(`"${key}"`);
    await expect
      .poll(() => shortcuts.locator('.command-label').allInnerTexts())
      .toEqual([expect.stringMatching(command)]);
  }
});

test("an agent's HTML, images and command links stay inert, and a token that it prints is not shown", async () => {
  const window = await inNewThread();
  await window.send(
    `say <img src=x onerror=alert(1)> ![i](${suite.editor.origin}/i.png) [go](command:workbench.action.terminal.new) ; read .craft/appserver.lock`,
  );
  await window.seeInChat('token=***');
  expect(await window.chat.locator('.transcript').locator('img, a[href^="command"]').count()).toBe(0);
  expect(await window.chat.locator('meta[http-equiv]').getAttribute('content')).toMatch(
    /^default-src 'none'; script-src 'nonce-[\w-]+';/,
  );
});

test('Insert in Terminal types a command and does not run it', async () => {
  const window = await inNewThread();
  await window.send('say ```sh\ntouch inserted\n```');
  await window.button('Insert in Terminal').click();
  const terminal = window.page.locator('.terminal-wrapper.active .xterm-rows');
  await terminal.filter({ hasText: /touch.inserted/ }).waitFor();
  await window.page.keyboard.type('-by-hand\n');
  await expect.poll(() => fs.readdirSync(folder)).toContain('inserted-by-hand');
  expect(fs.existsSync(path.join(folder, 'inserted'))).toBe(false);
  await window.command('Terminal: Kill All Terminals');
});

test('Enter during composition sends nothing, and two quick ones send once', async () => {
  const window = await inNewThread();
  await window.composer.fill('say ');
  const input = await suite.editor.context.newCDPSession(window.page);
  await input.send('Input.imeSetComposition', { text: 'ni', selectionStart: 2, selectionEnd: 2 });
  await input.send('Input.dispatchKeyEvent', {
    type: 'rawKeyDown',
    key: 'Enter',
    code: 'Enter',
    windowsVirtualKeyCode: 13,
  });
  await input.send('Input.insertText', { text: '你好' });
  await window.page.keyboard.type('\n\n');
  await window.seeInChat('你好', '.agent');
  await window.turnEnds();
  expect(await window.texts('.user p')).toEqual(['say 你好']);
});

test('in 2,000 items with 200 deltas a second, position and focus stay, Enter approves nothing, and Stop works', async () => {
  const window = await suite.windowOn(folder);
  const outside = await view(box, folder);
  await outside.say('items 2000');
  await outside.start('output 5000000 ; stream 100000 200');
  await window.openThread('items 2000');
  await window.seeInChat('w50 ');
  await window.composer.click();
  await window.page.keyboard.type('typed under load');
  await window.button('Stop').click();
  await window.seeInChat('Interrupted', '.ending');
  expect(await window.draft()).toBe('typed under load');
  expect(await window.chat.locator('.row').count()).toBeLessThan(300);

  const transcript = window.chat.locator('.transcript');
  const scrollToTop = () =>
    transcript.evaluate(element => ((element.scrollTop = 0), element.textContent.slice(0, 200)));
  await expect.poll(scrollToTop).toContain('Message 0 of many');
  expect(await window.chat.locator('.agent').count()).toBe(2001);
  const anchor = window.chat.locator('.agent').nth(1000);
  await anchor.scrollIntoViewIfNeeded();
  const { y } = await anchor.boundingBox();
  await window.composer.fill('say ');
  await outside.start('stream 100 200 ; run rm -r');
  await window.page.keyboard.type('next');
  await window.seeCard('rm -r');
  await window.page.keyboard.press('Enter');
  await window.seeInChat('say next', '.queue');
  expect((await anchor.boundingBox()).y).toBe(y);
  expect(outside.prompts).toHaveLength(1);
  await window.button('Deny').click();
  await window.button('Go to the end').click();
  await window.seeInChat(/^next\s*$/, '.agent');
  await window.turnEnds();
  expect(fs.existsSync(path.join(folder, 'ran.log'))).toBe(false);
  expect(await transcript.evaluate(() => document.getAnimations().length)).toBe(0);
});

test('killing the AppServer as Send is pressed keeps the draft, and Restart brings back the interrupted turn', async () => {
  const window = await inNewThread();
  await window.send('say before ; think so ; wait');
  await window.seeInChat('so', '.reasoning');
  const { pid } = box.workspaceLock(folder);
  signal(pid, 'SIGSTOP');
  await window.send('say precious');
  await window.seeInChat('say precious', '.outgoing');
  signal(pid, 'SIGKILL');
  await window.seeInChat('exited with code 137', '.banner');
  await window.button('Restart').click();
  await window.seeInChat('Interrupted', '.ending');
  expect(await window.draft()).toBe('say precious');
  expect(await window.texts('.agent')).toEqual(['before']);
  await window.button('Send').click();
  await window.seeInChat('precious', '.agent');
  expect(await window.chat.locator('.user').count()).toBe(2);
});

test('a toast for a failed turn opens that thread, and a thread is renamed, archived and deleted', async () => {
  const window = await inNewThread();
  await window.hideChat();
  await (await view(box, folder)).say('fail');
  await window.toast('"fail" failed').getByRole('button', { name: 'Open Thread' }).click();
  await window.seeInChat('Quota used up');
  expect(await window.notifications()).toEqual([]);
  await window.contextMenu(window.threadIn('Failed', 'fail'), 'Rename Thread…');
  await window.enter('$(zap) Mine', 'Rename Thread');
  await window.rowAction('Threads', '$(zap) Mine', 'Archive Thread');
  await window.row('Threads', '$(zap) Mine').waitFor({ state: 'detached' });
  await window.button('Unarchive').click();
  await window.contextMenu(window.threadIn('Failed').filter({ hasText: '$(zap) Mine' }), 'Delete Thread');
  await window.dialogButton('Delete').click();
  await window.chat.locator('.empty').waitFor();
});

test('a menu that outlives its row does nothing, and says so', async () => {
  const window = await inNewThread();
  const outside = await view(box, folder);
  await outside.say('say fleeting');
  await window.contextMenu(window.row('Threads', 'say fleeting'), 'Rename Thread…', async () => {
    await outside.client.request('thread/delete', { threadId: outside.threadId });
    await window.row('Threads', 'say fleeting').waitFor({ state: 'detached' });
  });
  await window.toast('The list has changed, so nothing was done.').waitFor();
});

test('a page whose script did not arrive is loaded again', async () => {
  const window = await suite.windowOn(folder);
  const extensions = path.join(box.root, 'editor/extensions');
  const installed = fs.readdirSync(extensions).find(name => name.startsWith('dotcraft-hub'));
  const script = path.join(extensions, installed, 'dist/chat.js');
  fs.renameSync(script, `${script}.away`);
  await Promise.all([
    window.page.waitForResponse(response => response.url().endsWith('/chat.js') && !response.ok()),
    window.command('DotCraft: New Thread in Editor'),
  ]);
  fs.renameSync(`${script}.away`, script);
  await window.page
    .frameLocator('iframe.webview:not([src*="purpose=webviewView"])')
    .frameLocator('#active-frame')
    .locator('.composer.ready')
    .waitFor();
});

test("the tree's highlight follows the chat, and leaves with New Thread", async () => {
  const window = await inNewThread();
  const highlighted = () => window.pane('Threads').locator('[aria-selected="true"] .label-name').allInnerTexts();
  await window.send('say followed');
  await expect.poll(highlighted).toEqual(['say followed']);
  await window.newThread();
  await expect.poll(highlighted).toEqual([]);
  await window.recentThreads.getByText('say followed').click();
  await expect.poll(highlighted).toEqual(['say followed']);
});

test('Search Threads gives one row for an archived thread, and opens it at a match far back', async () => {
  const window = await inNewThread();
  const outside = await view(box, folder);
  for (const words of ['say haystack', 'say a Needle here', 'items 250']) await outside.say(words);
  await outside.client.request('thread/archive', { threadId: outside.threadId });
  await window.command('DotCraft: Search Threads');
  await window.page.getByPlaceholder('Text in a title or a message').fill('needle');
  await window.choice(/haystack.*Archived/).waitFor();
  expect(await window.page.locator('.quick-input-list .monaco-list-row').count()).toBe(1);
  await window.choice('haystack').click();
  await window.seeInChat('a Needle here', '.found');
  const { y } = await window.chat.locator('.found').boundingBox();
  expect(y).toSatisfy(top => top > 0 && top < window.page.viewportSize().height);
});

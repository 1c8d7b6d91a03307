import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { editorSuite } from '../support/editorSuite.mjs';
import { view } from '../support/fixtures.mjs';
import { signal, until } from '../support/sandbox.mjs';

const suite = editorSuite();
const { box } = suite;
const folder = box.workspace('project', { 'notes.txt': 'alpha\nbeta\n', 'broken.json': '{"a": }', 'shot.png': 'png' });
let window;

const lastReport = async () =>
  JSON.parse(
    (
      await view(
        box,
        folder,
        (await (await view(box, folder)).conversations.list()).find(thread => thread.turnCount).id,
      )
    ).lines
      .at(-1)
      .slice('agent: '.length),
  );

test('with no agent the chat says so, and leads to the agents file with completion', async () => {
  window = await suite.editor.open(folder);
  await window.seeStatus('Connected');
  await window.newThread();
  await window.chat.locator('.banner').getByRole('button', { name: 'Choose Agent…' }).click();
  await window.choice('npm install -g @google/gemini-cli').waitFor();
  expect(await window.quickInput.getAttribute('placeholder')).toContain('not a sandbox');
  await window.enter('Open Agents File');
  await window.tab('acp-agents.json').waitFor();
  await window.typeInEditor('Control+Home', '');
  await window.page.keyboard.press('End');
  await until(async () => {
    await window.page.keyboard.press('Escape');
    await window.page.keyboard.press('Control+Space');
    await window.page
      .locator('.suggest-widget .monaco-list-row')
      .filter({ hasText: 'default' })
      .waitFor({ timeout: 3000 });
    return true;
  });
  await window.page.keyboard.press('Escape');
  box.write('home/.craft/acp-agents.json', '{\n"agents": oops}');
  await window.seeInChat('line 2', '.banner');
  box.useFakeAgent();
  await window.button('Choose Agent: fake').waitFor();
  expect(await window.chat.locator('.banner').count()).toBe(0);
});

test('context is attached only on request, visibly and removably, and the pickers apply', async () => {
  await window.openFile('notes.txt');
  await window.typeInEditor('Control+Home', '');
  await window.page.keyboard.press('Shift+End');
  expect(await window.chat.locator('.chips li').count()).toBe(0);
  await window.chatCommand('DotCraft: Add Selection');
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
  await window.composerHasFocus();
  await window.composer.pressSequentially('report @');
  await window.choice('notes.txt').click();
  await window.button('Remove notes.txt').waitFor();
  await window.button('Choose Model: Default model').click();
  await window.choice('large').click();
  await window.button('Choose Mode: Agent').click();
  await window.choice('Plan').click();
  await window.button('Choose Mode: Plan').waitFor();
  expect(await window.chat.locator('.chips .name').allInnerTexts()).toEqual([
    'notes.txt:1',
    'broken.json:1 Value expected',
    'shot.png',
    'notes.txt',
  ]);
  await window.button('Send').click();
  await window.chat.locator('.agent').waitFor();
  await window.turnEnds();
  expect(await lastReport()).toMatchObject({
    model: 'large',
    mode: 'plan',
    prompt: [
      { text: 'report' },
      { text: 'notes.txt:1\n```plaintext\nalpha\n```' },
      { text: expect.stringContaining('Error at broken.json:1') },
      { type: 'image' },
      { name: 'notes.txt' },
    ],
  });
});

test("an agent's HTML, images and command links stay inert, and a token that it prints is not shown (fault 24)", async () => {
  await window.newThread();
  await window.send(
    `say <img src=x onerror=alert(1)> ![i](${suite.editor.origin}/i.png) [go](command:workbench.action.terminal.new) ; read .craft/appserver.lock`,
  );
  await window.seeInChat('token=***');
  expect(await window.chat.locator('.transcript').locator('img, a[href^="command"]').count()).toBe(0);
  expect(await window.chat.locator('meta[http-equiv]').getAttribute('content')).toMatch(
    /^default-src 'none'; script-src 'nonce-[\w-]+';/,
  );
});

test('Enter during composition sends nothing, and two quick ones send once (fault 29)', async () => {
  await window.newThread();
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
  expect(await window.chat.locator('.user').allInnerTexts()).toEqual(['say 你好']);
});

test('in 2,000 items with 200 deltas a second, position and focus stay, Enter approves nothing, and Stop works (faults 27, 28)', async () => {
  const outside = await view(box, folder);
  await outside.say('items 2000');
  await outside.start('output 5000000 ; stream 100000 200');
  await window.row('Threads', 'items 2000').click();
  await window.seeInChat('w50 ');
  await window.composer.click();
  await window.page.keyboard.type('typed under load');
  await window.button('Stop').click();
  await window.seeInChat('Interrupted', '.ending');
  expect([await window.composer.inputValue(), await window.chat.locator('.row').count()]).toEqual([
    'typed under load',
    expect.toSatisfy(count => count < 300),
  ]);

  const transcript = window.chat.locator('.transcript');
  await until(
    async () => (
      await transcript.evaluate(element => (element.scrollTop = 0)),
      window.chat.getByText('Message 0 of many').count()
    ),
  );
  expect(await window.chat.locator('.agent').count()).toBe(2001);
  const anchor = window.chat.locator('.agent').nth(1000);
  await anchor.scrollIntoViewIfNeeded();
  const { y } = await anchor.boundingBox();
  await window.composer.fill('say ');
  await outside.start('stream 100 200 ; run rm -r');
  await window.page.keyboard.type('next');
  await window.button('Allow').waitFor();
  await window.page.keyboard.press('Enter');
  await window.seeInChat('say next', '.queue');
  expect([(await anchor.boundingBox()).y, outside.prompts.length, fs.existsSync(path.join(folder, 'ran.log'))]).toEqual(
    [y, 1, false],
  );
  await window.button('Deny').click();
  await window.button('Go to the end').click();
  await window.seeInChat(/^next\s*$/, '.agent');
  await window.turnEnds();
  expect(await transcript.evaluate(() => document.getAnimations().length)).toBe(0);
});

test('killing the AppServer as Send is pressed keeps the draft, and Restart brings back the interrupted turn (fault 26)', async () => {
  await window.newThread();
  await window.send('say before ; think so ; wait');
  await window.seeInChat('Reasoning');
  const { pid } = box.workspaceLock(folder);
  signal(pid, 'SIGSTOP');
  await window.send('say precious');
  await window.chat.locator('.toolbar button:disabled').waitFor();
  signal(pid, 'SIGKILL');
  await window.seeInChat('exited with code 137', '.banner');
  await window.button('Restart').click();
  await window.seeInChat('Interrupted', '.ending');
  expect([await window.composer.inputValue(), await window.chat.locator('.agent').allInnerTexts()]).toEqual([
    'say precious',
    ['before'],
  ]);
  await window.clearNotifications();
  await window.button('Send').click();
  await window.seeInChat('precious', '.agent');
  expect(await window.chat.locator('.user').count()).toBe(2);
});

test('a toast for a failed turn opens that thread, and a thread is renamed, archived and deleted', async () => {
  await (await view(box, folder)).say('fail');
  await window.toast('"fail" failed').getByRole('button', { name: 'Open Thread' }).click();
  await window.seeInChat('Quota used up');
  expect(await window.notifications()).toEqual([]);
  await window.contextMenu(window.row('Threads', /^fail.*Failed/), 'Rename Thread…');
  await window.enter('$(zap) Mine', 'Rename Thread');
  await window.rowAction('Threads', '$(zap) Mine', 'Archive Thread');
  await window.row('Threads', '$(zap) Mine').waitFor({ state: 'detached' });
  await window.button('Unarchive').click();
  await window.contextMenu(window.row('Threads', '$(zap) Mine'), 'Delete Thread');
  await window.dialogButton('Delete').click();
  await window.chat.locator('.empty p').waitFor();
});

test('a menu that outlives its row does nothing, and says so', async () => {
  const outside = await view(box, folder);
  await outside.say('say fleeting');
  await window.contextMenu(window.row('Threads', 'say fleeting'), 'Rename Thread…', async () => {
    await outside.client.request('thread/delete', { threadId: outside.threadId });
    await window.row('Threads', 'say fleeting').waitFor({ state: 'detached' });
  });
  await window.toast('The list has changed, so nothing was done.').waitFor();
});

import fs from 'node:fs';
import path from 'node:path';
import { afterEach, expect, test } from 'vitest';
import { editorSuite } from '../support/editorSuite.mjs';
import { startRelay, view } from '../support/fixtures.mjs';

const suite = editorSuite(({ box }) => void box.useFakeAgent());
const { box } = suite;
const folder = box.workspace('project', {
  'ran.log': '',
  'a.txt': 'a',
  'b.txt': 'old\n',
  'long.txt': Array.from({ length: 3000 }, (_, index) => `line ${index} of a file that is indented anew\n`).join(''),
});
const read = name => fs.readFileSync(path.join(folder, name), 'utf8');
const ran = () => read('ran.log').split('\n').filter(Boolean);
const diffLine = (window, text) => window.page.locator('.monaco-diff-editor .view-line').filter({ hasText: text });
afterEach(() => void box.write('project/ran.log', ''));

test('three at once, one off screen, are all reachable, counted, and answered apart', async () => {
  const window = await suite.windowOn(folder);
  const offScreen = await view(box, folder);
  await window.newThread();
  await window.send('runAll left right');
  await window.seeInChat('Request 1 of 2', '.pager');
  await offScreen.start('run hidden');
  await window.seeStatus('3 waiting');
  expect(await window.page.locator('.activitybar .badge[aria-label^="DotCraft"] .badge-content').innerText()).toBe('3');
  await window.button('Waiting: run hidden').waitFor();
  expect(await window.notifications()).toEqual([]);
  await window.button('Next request').click();
  await window.seeCard('right');
  await window.button('Allow').click();
  await window.seeCard('left');
  await window.button('Deny').click();
  await window.button('Waiting: run hidden').click();
  await window.seeCard('hidden');
  await window.chat.locator('.standing button').click();
  await offScreen.ended();
  await offScreen.say('run hidden');
  expect(ran()).toEqual(['right', 'hidden', 'hidden']);
});

test('after Allow in one window, a leftover Deny in another changes nothing', async () => {
  const window = await suite.windowOn(folder);
  const other = await suite.editor.open(folder);
  await other.seeStatus('Connected');
  await other.hideChat();
  await window.newThread();
  await window.send('run shared ; wait go');
  await other.toast('shared').waitFor();
  await other.openThread('run shared');
  await other.button('Allow').waitFor();
  await window.button('Allow').click();
  await other.chat.locator('.prompt').waitFor({ state: 'detached' });
  await other.page.locator('[id="status.notifications"]').click();
  await other.page.locator('.notifications-center').getByRole('button', { name: 'Deny' }).click();
  await other.page.getByText('no longer waiting').first().waitFor();
  box.write('project/go', '');
  await window.turnEnds();
  expect(ran()).toEqual(['shared']);
  expect(await window.chat.locator('.tool.done').count()).toBe(1);
});

test('in Chinese, the status bar, the views and the card are translated', async () => {
  await (await view(box, folder)).start('run 翻译');
  const chinese = await suite.editor.open(folder, { language: 'zh-cn' });
  await chinese.seeStatus('已连接');
  await chinese.showSidebar();
  await chinese.row('会话', '需要你处理').waitFor();
  await chinese.row('会话', '翻译').click();
  await chinese.button('拒绝').click();
  await chinese.seeInChat('已拒绝');
});

test("a proposal's tab has Allow, closes once answered, and never stands in for the next one", async () => {
  const window = await suite.windowOn(folder);
  await window.newThread();
  await window.send('propose b.txt first');
  await window.chat.locator('.prompt .file').click();
  await diffLine(window, 'first').waitFor();
  await window.page
    .locator('.editor-actions')
    .getByRole('button', { name: /^Allow/ })
    .click();
  await window.tab('b.txt (proposed)').waitFor({ state: 'detached' });
  await window.turnEnds();
  await window.newThread();
  await window.send('propose b.txt second');
  await window.seeCard('second');
  await window.chat.locator('.prompt .file').click();
  await diffLine(window, 'second').waitFor();
  await window.page.keyboard.press('Shift+Alt+n');
  await window.seeInChat('Denied');
  await window.tab('b.txt (proposed)').waitFor({ state: 'detached' });
  expect(read('b.txt')).toBe('first\n');
});

test('a change to each of 3,000 lines opens in the diff editor, and a key allows it from the chat', async () => {
  const window = await suite.windowOn(folder);
  await window.newThread();
  await window.send('propose long.txt');
  await window.seeCard('Edit long.txt?');
  await window.chat.locator('.prompt .file').click();
  await diffLine(window, /^\s{4}line.1.of/).waitFor();
  await window.tidy();
  await window.composer.click();
  await window.page.keyboard.press('Shift+Alt+y');
  await window.turnEnds();
  expect(read('long.txt')).toMatch(/^ {4}line 2999 /m);
});

test('an agent that reads the disk gets the offer to save first', async () => {
  const window = await suite.windowOn(folder);
  await window.openFile('a.txt');
  await window.typeInEditor('Control+End', 'b');
  await window.newThread();
  await window.send('say unsaved');
  await window.dialogButton('Cancel').click();
  await expect.poll(() => window.draft()).toBe('say unsaved');
  await window.composer.press('Enter');
  await window.dialogButton('Save and Send').click();
  await window.seeInChat('unsaved', '.agent');
  expect(read('a.txt')).toBe('ab');
});

test.each(['before it arrives', 'after it arrives'])(
  'a link cut during Allow, %s, leaves one answerable card at most, and one run',
  async when => {
    const window = await suite.windowOn(folder);
    const relay = await startRelay(box, box.workspaceLock(folder).endpoints.appServerWebSocket);
    await window.command('DotCraft: Connect to Remote AppServer');
    await window.enter(relay.url, 'Remote AppServer for');
    await window.seeInTooltip(new URL(relay.url).host);
    await window.newThread();
    await window.send('run once ; say over');
    await window.seeCard('once');
    relay.onUpstream = (data, link) => {
      // Shorter frames are pings and pongs.
      if (data.length < 30) return true;
      relay.onUpstream = () => true;
      link.near.destroy();
      return when.startsWith('after');
    };
    await window.button('Allow').click();
    await expect.poll(() => relay.accepted).toBe(2);
    if (when.startsWith('before')) await window.button('Allow').click();
    await window.seeInChat('over', '.agent');
    expect(ran()).toEqual(['once']);
    expect(await window.chat.locator('.prompt').count()).toBe(0);
  },
);

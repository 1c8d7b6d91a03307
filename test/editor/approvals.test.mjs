import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { editorSuite } from '../support/editorSuite.mjs';
import { EditorWindow } from '../support/editorWindow.mjs';
import { startRelay, view } from '../support/fixtures.mjs';
import { until } from '../support/sandbox.mjs';

const suite = editorSuite();
const { box } = suite;
const folder = box.workspace('project', { 'ran.log': '', 'a.txt': 'a' });
const takeRan = () =>
  [fs.readFileSync(path.join(folder, 'ran.log'), 'utf8'), box.write('project/ran.log', '')][0]
    .split('\n')
    .filter(Boolean);
let window;

test('three at once, one off screen, are all reachable, counted, and answered apart (fault 32)', async () => {
  box.useFakeAgent();
  window = await suite.editor.open(folder);
  await window.seeStatus('Connected');
  const offScreen = await view(box, folder);
  await window.newThread();
  await window.send('runAll left right');
  await window.seeInChat('right', '.prompt');
  await offScreen.start('run hidden');
  await window.seeStatus('3 waiting');
  expect(await window.page.locator('.activitybar .badge[aria-label^="DotCraft"] .badge-content').innerText()).toBe('3');
  await window.toast('asks for approval: hidden').waitFor();
  // Closing a toast decides nothing.
  await window.clearNotifications();
  const card = command => window.chat.locator('.prompt').filter({ hasText: command });
  await card('right').getByRole('button', { name: 'Allow', exact: true }).click();
  await card('left').getByRole('button', { name: 'Deny' }).click();
  await window.button('Show').click();
  await card('hidden').getByRole('button', { name: 'Allow for This Thread' }).click();
  await offScreen.ended();
  await offScreen.say('run hidden');
  expect(takeRan()).toEqual(['right', 'hidden', 'hidden']);
});

test('after Allow in one window, a leftover Deny in another changes nothing (fault 31)', async () => {
  const other = await suite.editor.open(folder);
  await other.seeStatus('Connected');
  await other.newThread();
  await window.newThread();
  await window.send('run shared ; wait go');
  await other.toast('asks for approval: shared').waitFor();
  await other.row('Threads', 'run shared').click();
  await other.button('Allow').waitFor();
  await window.button('Allow').click();
  await other.chat.locator('.prompt').waitFor({ state: 'detached' });
  await other.page.locator('[id="status.notifications"]').click();
  await other.page.locator('.notifications-center').getByRole('button', { name: 'Deny' }).click();
  await other.page.getByText('no longer waiting').first().waitFor();
  box.write('project/go', '');
  await window.turnEnds();
  expect([takeRan(), await window.chat.locator('.tool.done').count()]).toEqual([['shared'], 1]);
  await other.close();
});

test('in Chinese, the status bar, the views and the card are translated', async () => {
  const page = await suite.editor.context.newPage();
  // The language pack is in the Marketplace. Extensions follow this variable, which is what the pack would set.
  await page.addInitScript(() =>
    Object.defineProperty(globalThis, '_VSCODE_NLS_LANGUAGE', { get: () => 'zh-cn', set() {} }),
  );
  await page.goto(window.page.url());
  const chinese = new EditorWindow(page);
  await chinese.seeStatus('已连接');
  await chinese.showSidebar();
  await window.send('run 翻译');
  await chinese.row('会话', '等待你处理').click();
  await chinese.button('拒绝').click();
  await chinese.seeInChat('已拒绝');
  await chinese.close();
});

test('an agent that reads the disk gets the offer to save first', async () => {
  await window.openFile('a.txt');
  await window.typeInEditor('Control+End', 'b');
  await window.send('say unsaved');
  await window.dialogButton('Cancel').click();
  expect(await window.composer.inputValue()).toBe('say unsaved');
  await window.send('say unsaved');
  await window.dialogButton('Save and Send').click();
  await window.seeInChat('unsaved', '.agent');
  expect(fs.readFileSync(path.join(folder, 'a.txt'), 'utf8')).toBe('ab');
});

test.each(['before it arrives', 'after it arrives'])(
  'a link cut during Allow, %s, leaves one answerable card at most, and one run (fault 30)',
  async when => {
    const relay = await startRelay(box, box.workspaceLock(folder).endpoints.appServerWebSocket);
    await window.command('DotCraft: Connect to Remote AppServer');
    await window.enter(relay.url, 'Remote AppServer for');
    await until(async () => (await window.status.getAttribute('aria-label')).includes(new URL(relay.url).host));
    await window.newThread();
    await window.send('run once ; say over');
    await window.button('Allow').waitFor();
    relay.onUpstream = (data, link) => {
      // Shorter frames are pings and pongs.
      if (data.length < 30) return true;
      relay.onUpstream = () => true;
      link.near.destroy();
      return when.startsWith('after');
    };
    await window.button('Allow').click();
    await until(() => relay.accepted === 2);
    if (when.startsWith('before')) await window.button('Allow').click();
    await window.seeInChat('over', '.agent');
    expect([takeRan(), await window.chat.locator('.prompt').count()]).toEqual([['once'], 0]);
  },
);

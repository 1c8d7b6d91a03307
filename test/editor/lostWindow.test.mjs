import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { editorSuite } from '../support/editorSuite.mjs';
import { view } from '../support/fixtures.mjs';
import { until } from '../support/sandbox.mjs';

const suite = editorSuite(() => ({ settings: { 'dotcraft.notifications': 'all' } }));
const { box } = suite;
const [alpha, beta] = [box.workspace('alpha', { 'a.txt': 'old\n' }), box.workspace('beta')];
let window;
let reader;

/** The editor keeps the extension host of a window that went without a goodbye, in case it comes back. */
async function lose(lost) {
  await lost.page.evaluate(() => (WebSocket.prototype.send = () => {}));
  await lost.close();
}

test('the extension host of a lost window takes no notification from a live one', async () => {
  box.useFakeAgent();
  window = await suite.editor.open(alpha);
  await window.seeStatus('Connected');
  const lost = await suite.editor.open(beta);
  await lost.seeStatus('Connected');
  await lose(lost);
  await box.hubCall('notifications/request', { workspacePath: beta, title: 'Built' });
  await window.toast('Built (beta)').waitFor();
  expect(suite.editor.extensionHosts()).toContain(lost.hostPid);
});

test('a thread that a lost window had in view is not counted as seen', async () => {
  const outside = await view(box, alpha);
  const lost = await suite.editor.open(alpha);
  await lost.seeStatus('Connected');
  await outside.say('say hello');
  await lost.showSidebar();
  await lost.row('Threads', 'say hello').click();
  await lost.seeInChat('hello', '.agent');
  await lose(lost);
  await outside.say('fail');
  await window.toast('"say hello" failed').waitFor();
  expect(suite.editor.extensionHosts()).toContain(lost.hostPid);
});

/** A window shares its files once it has opened a thread. */
async function typeUnsaved(typing, text) {
  await typing.openFile('a.txt');
  await typing.typeInEditor('Control+End', text);
  await typing.newThread();
  await typing.send('say hi');
  await agentReads(text);
}

const agentReads = text =>
  until(
    async () => {
      await reader.say('read a.txt');
      return reader.lines.at(-1).includes(text);
    },
    60_000,
    200,
  );

test('a lost window gives up its files, so the agent works from the disk', async () => {
  const lost = await suite.editor.open(alpha);
  await lost.seeStatus('Connected');
  reader = await view(box, alpha);
  await typeUnsaved(lost, 'unsaved');
  await lose(lost);
  await agentReads('"old\\n"');
  await reader.say('read a.txt ; replace a.txt old new');
  expect(fs.readFileSync(path.join(alpha, 'a.txt'), 'utf8')).toBe('new\n');
  expect(suite.editor.extensionHosts()).toContain(lost.hostPid);
});

test('a window that thaws shares its unsaved text again', async () => {
  await typeUnsaved(window, 'thawed');
  const browser = await suite.editor.context.newCDPSession(window.page);
  await browser.send('Debugger.enable');
  await browser.send('Debugger.pause');
  await agentReads('"new\\n"');
  await browser.send('Debugger.resume');
  await agentReads('thawed');
});

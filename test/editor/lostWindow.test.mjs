import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { editorSuite } from '../support/editorSuite.mjs';
import { view } from '../support/fixtures.mjs';

const suite = editorSuite(({ box }) => {
  box.useFakeAgent();
  return { settings: { 'dotcraft.notifications': 'all' } };
});
const { box } = suite;
const [alpha, beta] = [box.workspace('alpha', { 'a.txt': 'old\n', 'b.txt': 'on disk\n' }), box.workspace('beta')];

/** The editor keeps the extension host of a window that went without a goodbye, in case it comes back. */
async function lose(lost) {
  await lost.page.evaluate(() => (WebSocket.prototype.send = () => {}));
  await lost.close();
}

test('the extension host of a lost window takes no notification from a live one', async () => {
  const window = await suite.windowOn(alpha);
  const lost = await suite.editor.open(beta);
  await lost.seeStatus('Connected');
  await lose(lost);
  await box.hubCall('notifications/request', { workspacePath: beta, title: 'Built' });
  await window.toast('Built (beta)').waitFor();
  expect(suite.editor.extensionHosts()).toContain(lost.hostPid);
});

test('a thread that a lost window had in view is not counted as seen', async () => {
  const window = await suite.windowOn(alpha);
  const outside = await view(box, alpha);
  const lost = await suite.editor.open(alpha);
  await lost.seeStatus('Connected');
  await outside.say('say hello');
  await lost.openThread('say hello');
  await lost.seeInChat('hello', '.agent');
  await lose(lost);
  await outside.say('fail');
  await window.toast('"say hello" failed').waitFor();
  expect(suite.editor.extensionHosts()).toContain(lost.hostPid);
});

/** A window shares its files once it has opened a thread. */
async function typeUnsaved(typing, name, text) {
  await typing.openFile(name);
  await typing.typeInEditor('Control+End', text);
  await typing.newThread();
  await typing.send('say hi');
  const reader = await view(box, alpha);
  await agentReads(reader, name, text);
  return reader;
}

const agentReads = (reader, name, text) =>
  expect.poll(() => reader.say(`read ${name}`).then(() => reader.lines.at(-1)), { interval: 200 }).toContain(text);

test('a lost window gives up its files, so the agent works from the disk', async () => {
  const lost = await suite.editor.open(alpha);
  await lost.seeStatus('Connected');
  const reader = await typeUnsaved(lost, 'a.txt', 'unsaved');
  await lose(lost);
  await agentReads(reader, 'a.txt', '"old\\n"');
  await reader.say('read a.txt ; replace a.txt old new');
  expect(fs.readFileSync(path.join(alpha, 'a.txt'), 'utf8')).toBe('new\n');
  expect(suite.editor.extensionHosts()).toContain(lost.hostPid);
});

test('a window that thaws shares its unsaved text again', async () => {
  const window = await suite.windowOn(alpha);
  const reader = await typeUnsaved(window, 'b.txt', 'thawed');
  const browser = await suite.editor.context.newCDPSession(window.page);
  await browser.send('Debugger.enable');
  await browser.send('Debugger.pause');
  await agentReads(reader, 'b.txt', '"on disk\\n"');
  await browser.send('Debugger.resume');
  await agentReads(reader, 'b.txt', 'thawed');
});

import { expect, test } from 'vitest';
import { editorSuite } from '../support/editorSuite.mjs';
import { view } from '../support/fixtures.mjs';

const suite = editorSuite(() => ({ settings: { 'dotcraft.notifications': 'all' } }));
const { box } = suite;
const [alpha, beta] = [box.workspace('alpha'), box.workspace('beta')];
let window;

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

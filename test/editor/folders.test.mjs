import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { editorSuite } from '../support/editorSuite.mjs';
import { until } from '../support/sandbox.mjs';

const suite = editorSuite(() => ({ flags: [], settings: { 'security.workspace.trust.startupPrompt': 'always' } }));
const { box } = suite;
const [first, second, third] = [
  box.workspace('roots/first', { 'one.txt': '1' }),
  box.folder('roots/second', { 'two.txt': '2' }),
  box.folder('roots/second/../third'),
];
const setRoots = (...roots) =>
  box.write('roots/all.code-workspace', JSON.stringify({ folders: roots.map(root => ({ path: root })) }));
let window;

test('an untrusted workspace starts nothing until it is trusted', async () => {
  window = await suite.editor.open(setRoots(first, second));
  await window.page.getByRole('button', { name: /^No, I don't trust/ }).click();
  await window.seeStatus('Stopped');
  await window.command('DotCraft: Start Workspace Runtime');
  await window.toast('until you trust').waitFor();
  expect([box.hubs(), fs.existsSync(box.hubLockPath)]).toEqual([[], false]);
  await window.toast('until you trust').getByRole('button', { name: 'Manage Workspace Trust' }).click();
  await window.page
    .locator('.workspace-trust-editor')
    .getByRole('button', { name: /^Trust\b/ })
    .first()
    .click();
  await window.seeStatus('Connected (first)');
  await window.page.keyboard.press('Escape');
});

test('a folder without .craft is left alone until one click sets it up', async () => {
  await window.openFile('two.txt');
  await window.seeStatus('Set Up (second)');
  expect(fs.readdirSync(second)).toEqual(['two.txt']);
  await window.status.click();
  await window.seeStatus('Connected (second)');
  expect(fs.readFileSync(path.join(second, '.craft/.gitignore'), 'utf8')).toBe('appserver.lock*\n');
  await window.toast('second is set up').getByRole('button', { name: 'Always Set Up Folders' }).click();
});

test("status and Restart concern the active file's root, and say so (fault 15)", async () => {
  const pids = () => [first, second].map(folder => box.workspaceLock(folder).pid);
  const before = pids();
  await window.status.click();
  await window.page.locator('.quick-input-title').filter({ hasText: 'second: Connected' }).waitFor();
  await window.choice('Restart Workspace Runtime').click();
  await until(() => pids()[1] !== before[1]);
  expect(pids()[0]).toBe(before[0]);
  await window.seeStatus('Connected (second)');
  await window.newThread();
  await window.button('Folder: second').waitFor();
});

test("New Thread on a folder's row is for that folder, whichever is active", async () => {
  for (const name of ['first', 'second']) {
    await window.rowAction('Threads', name, 'New Thread');
    await window.button(`Folder: ${name}`).waitFor();
  }
});

test('folders come and go, and with "always" a new one sets itself up', async () => {
  setRoots(first, third);
  await window.dialogButton('Yes').click();
  await window.row('AppServers', /third.*Running · this window/).waitFor();
  await window.row('AppServers', /second\s*Running$/).waitFor();
  await window.button('Folder: first').waitFor();
  expect(box.appServers()).toHaveLength(3);
});

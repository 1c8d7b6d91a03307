import fs from 'node:fs';
import path from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { editorSuite } from '../support/editorSuite.mjs';

const suite = editorSuite();
const { box } = suite;
let count = 0;

/** A window on two new folders. The first is set up, and the active file is in the second. */
async function openRoots() {
  const base = `roots${++count}`;
  const first = box.workspace(`${base}/first`, { 'one.txt': '1' });
  const second = box.folder(`${base}/second`, { 'two.txt': '2' });
  const setRoots = (...roots) =>
    box.write(`${base}/all.code-workspace`, JSON.stringify({ folders: roots.map(root => ({ path: root })) }));
  const window = await suite.editor.open(setRoots(first, second));
  onTestFinished(() => window.close());
  await window.seeStatus('Connected (first)');
  await window.openFile('two.txt');
  await window.seeStatus('Set Up (second)');
  return { window, first, second, setRoots };
}

test('a folder without .craft is left alone until one click sets it up, and after "always" a new one needs none', async () => {
  const { window, first, second, setRoots } = await openRoots();
  onTestFinished(() => suite.editor?.configure());
  expect(fs.readdirSync(second)).toEqual(['two.txt']);
  await window.status.click();
  await window.seeStatus('Connected (second)');
  expect(fs.readFileSync(path.join(second, '.craft/.gitignore'), 'utf8')).toContain('appserver.lock*');
  await window.command('DotCraft: Always Set Up Folders');
  await window.newThread();
  await window.button('Folder: second').waitFor();
  const third = box.folder(path.relative(box.root, path.join(first, '../third')));
  setRoots(first, third);
  await window.row('AppServers', /third.*Running · idle · this window/).waitFor();
  await window.row('AppServers', /second\s*Running · idle$/).waitFor();
  await window.button('Folder: first').waitFor();
  expect(box.appServers(third)).toHaveLength(1);
});

test("Restart concerns the active file's root, and New Thread on a row concerns that row's", async () => {
  const { window, first, second } = await openRoots();
  await box.connect(box.workspace(path.relative(box.root, second)));
  await window.seeStatus('Connected (second)');
  const [firstPid, secondPid] = [first, second].map(folder => box.workspaceLock(folder).pid);
  await window.status.click();
  await window.page.locator('.quick-input-title').filter({ hasText: 'second: Connected' }).waitFor();
  await window.choice('Restart Workspace Runtime').click();
  await expect.poll(() => box.workspaceLock(second).pid).not.toBe(secondPid);
  expect(box.workspaceLock(first).pid).toBe(firstPid);
  await window.seeStatus('Connected (second)');
  await window.showSidebar();
  for (const name of ['first', 'second']) {
    await window.rowAction('Threads', name, 'New Thread');
    await window.button(`Folder: ${name}`).waitFor();
  }
});

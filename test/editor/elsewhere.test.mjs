// Runtimes other than the window's own: other folders', a frozen Hub's, and remote ones.
import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { Project } from '../support/cliProject.mjs';
import { editorSuite } from '../support/editorSuite.mjs';
import { EditorWindow } from '../support/editorWindow.mjs';
import { dial } from '../support/fixtures.mjs';
import { signal, until } from '../support/sandbox.mjs';

const suite = editorSuite(({ box }) => void box.useFakeAgent());
const { box } = suite;
const [here, busy, asking] = ['here', 'busy', 'asking'].map(name => new Project(box, {}, name));
const seeDialog = (window, text) => window.page.locator('.monaco-dialog-box').filter({ hasText: text }).waitFor();

test('the tree shows what works and waits in folders with no window, asks before a stop, and leads to the thread', async () => {
  await Promise.all([busy.json('run', 'wait', '--detach'), asking.json('run', 'run deploy', '--detach')]);
  const window = await suite.windowOn(here.root);
  await window.showSidebar();
  for (const row of [/here.*idle/, /busy.*1 working/, /asking.*1 waiting/])
    await window.row('AppServers', row).waitFor();
  await window.page.locator('.activitybar .badge[aria-label^="DotCraft"]').filter({ hasText: '1' }).first().waitFor();

  await window.rowAction('AppServers', /busy.*1 working/, 'Stop Workspace Runtime');
  await seeDialog(window, 'Turns and jobs that are running in busy: 1');
  await window.dialogButton('Cancel').click();
  expect(await busy.json('threads')).toMatchObject([{ state: 'running' }]);

  const [page] = await Promise.all([
    suite.editor.context.waitForEvent('page'),
    window.row('AppServers', /run deploy.*Waiting for you/).click(),
  ]);
  await new EditorWindow(page).seeCard('deploy');
  await page.close();
  const [again] = await Promise.all([
    suite.editor.context.waitForEvent('page'),
    window.command('DotCraft: Show Waiting Approval'),
  ]);
  const other = new EditorWindow(again);
  await other.seeCard('deploy');
  await other.button('Allow').click();
  await window.row('AppServers', /asking.*idle/).waitFor();
});

test('toasts whose cause has passed do no harm', async () => {
  const window = await suite.windowOn(here.root);
  signal(box.workspaceLock(here.root).pid, 'SIGKILL');
  await window.toast('exited').waitFor();
  const { pid } = (await box.connect(here.root)).appServer;
  await window.seeStatus('Connected');
  await window.toast('exited').getByRole('button', { name: 'Restart' }).click();
  await window.toast('has recovered').waitFor();
  expect(box.workspaceLock(here.root).pid).toBe(pid);

  await here.json('run', 'run first ; run second', '--detach');
  await window.toast('approval: first').waitFor();
  await here.cli('deny', (await here.waiting()).id);
  await window.toast('approval: second').waitFor();
  await window.toast('approval: first').getByRole('button', { name: 'Deny' }).click();
  // VS Code shows no toast for the fourth notification within 0.8 s.
  await until(async () => (await window.notifications()).some(text => text.includes('no longer waiting')));
  expect(await here.json('inbox')).toMatchObject([{ summary: 'run: second' }]);
  await here.cli('deny', (await here.waiting()).id);
});

test('a frozen Hub is replaced after a question, and the turn keeps its link', async () => {
  const window = await suite.windowOn(here.root);
  await here.json('run', 'say Begun ; wait ../go ; say , and ended.', '--detach');
  await window.openThread('say Begun');
  await window.seeInChat('Begun', '.agent');
  const { pid } = box.hubLock();
  signal(pid, 'SIGSTOP');
  await window.command('DotCraft: Restart Hub');
  await seeDialog(window, `The Hub (pid ${pid}) does not answer`);
  expect(await window.status.innerText()).toContain('Connected');
  await window.dialogButton('Replace Hub').click();
  await expect.poll(async () => box.hubLock().pid).not.toBe(pid);
  box.write('go', '');
  await window.seeInChat('Begun, and ended.', '.agent');
});

test('a remote is called so, a wrong token can be entered again, and one window leaving keeps the other in', async () => {
  const far = box.workspace('far');
  box.spawn(['app-server', '--listen', 'ws://127.0.0.1:0', '--token', 'a+b/c+d'], { cwd: far });
  const url = await until(() => box.workspaceLock(far).endpoints.appServerWebSocket);
  await until(() => dial(box, url));
  const [address] = url.split('?');
  const isRemote = window => window.seeInTooltip(new RegExp(`AppServer: .*${address}`));

  const window = await suite.windowOn(here.root);
  await window.showSidebar();
  await window.command('DotCraft: Connect to Remote AppServer');
  await window.enter(`${address}?token=wrong`, 'Remote AppServer for');
  await window.toast('refused the token').getByRole('button', { name: 'Enter Again' }).click();
  await window.enter(`${address}?token=a+b/c+d`, 'Remote AppServer for');
  await isRemote(window);
  await window.seeStatus('remote');
  await window.row('AppServers', 'remote · Connected · this window').waitFor();
  expect(await window.pane('AppServers').getByRole('treeitem').filter({ hasText: 'this window' }).count()).toBe(1);

  const other = await suite.editor.open(busy.root);
  await other.seeStatus('Connected');
  await other.command('DotCraft: Connect to Remote AppServer');
  await other.enter(url, 'Remote AppServer for');
  await isRemote(other);
  await window.command('DotCraft: Disconnect from Remote AppServer');
  await window.seeInTooltip('Hub: bundled');
  await other.reload();
  await isRemote(other);
});

test('with no file open Set Up asks which root, by names that tell them apart', async () => {
  const roots = ['shop/api', 'blog/api'].map(name => box.folder(name));
  const workspace = box.write('both.code-workspace', JSON.stringify({ folders: roots.map(root => ({ path: root })) }));
  const window = await suite.editor.open(workspace);
  await window.seeStatus('Set Up');
  await window.status.click();
  await window.choice(/^blog.api/).click();
  await window.showSidebar();
  await window.row('AppServers', /api.*Running/).waitFor();
  expect(roots.filter(root => fs.existsSync(path.join(root, '.craft')))).toEqual([roots[1]]);
  await window.command('DotCraft: Set Up Folder');
  for (const name of [/^shop.api/, /^blog.api/])
    for (const view of ['AppServers', 'Threads']) await window.row(view, name).waitFor();
});

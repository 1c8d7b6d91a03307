import fs from 'node:fs';
import { describe, expect, test } from 'vitest';
import { startDotcraftAppServer } from '../fakes/dotcraftAppServer.mjs';
import { editorSuite } from '../support/editorSuite.mjs';
import { view } from '../support/fixtures.mjs';
import { fake, until } from '../support/sandbox.mjs';
import { serverPath } from '../tools/project.mjs';

const suite = editorSuite();
const { box } = suite;
const folder = box.workspace('project', { 'a.txt': 'old line\n' });
let window;

test('a running Hub of another build is used, with one notice, and its turn ends normally (faults 7, 8)', async () => {
  box.useFakeAgent();
  box.program('../home/.craft/bin/dotcraft', fake('dotcraftHub.mjs'), 0);
  const otherBuild = box.write(
    'other/server.js',
    fs.readFileSync(serverPath, 'utf8').replace(/(?<=id:\\")[0-9a-f]{12}/g, 'another'),
  );
  void box.cli(['hub'], { server: otherBuild });
  const { pid } = await until(() => box.hubCall('status'));
  const viewer = await view(box, folder);
  await viewer.start('wait go');
  window = await suite.editor.open(folder);
  await window.seeStatus('1 working');
  await window.toast('another build').getByRole('button', { name: 'Restart Hub' }).click();
  await window.page.locator('.monaco-dialog-box').filter({ hasText: 'running turns: 1' }).waitFor();
  await window.dialogButton('Cancel').click();
  await window.reload();
  await window.seeStatus('1 working');
  box.write('project/go', '');
  await window.toast('has finished').waitFor();
  expect([await window.notifications(), (await viewer.ended()).status, box.hubLock().pid]).toEqual([
    ['"wait go" has finished.'],
    'completed',
    pid,
  ]);
});

test('the next Hub is the installed dotcraft, and the change of runtime is said, with the way back', async () => {
  await window.command('DotCraft: Restart Hub');
  await window.toast("now uses DotCraft's runtime").filter({ hasText: '"bundled"' }).waitFor();
  expect(await window.status.getAttribute('aria-label')).toContain('Hub: DotCraft 0.9.1');
  await window.showSidebar();
  await window.row('AppServers', 'project').hover();
  await window.row('AppServers', 'project').getByRole('button', { name: 'Open Dashboard' }).waitFor();
  expect(await window.row('AppServers', 'Services').count()).toBe(0);
});

test('a plain link beyond loopback is warned about before anything is sent', async () => {
  await window.command('DotCraft: Connect to Remote AppServer');
  await window.enter('ws://appserver.invalid:9100?token=abc', 'Remote AppServer for');
  await window.page.locator('.monaco-dialog-box').filter({ hasText: 'can read the token' }).waitFor();
  await window.dialogButton('Cancel').click();
  expect(await window.status.getAttribute('aria-label')).not.toContain('invalid');
});

describe.each(['may', 'current'])("the views against DotCraft's %s shapes", generation => {
  let server;

  test("remote mode connects, and lists and opens Desktop's thread", async () => {
    server = await startDotcraftAppServer(generation, folder);
    box.defer(server.close);
    await window.clearNotifications();
    await window.command('DotCraft: Connect to Remote AppServer');
    await window.enter(server.address, 'Remote AppServer for');
    await window.enter(server.token, 'Its token');
    await until(async () =>
      (await window.status.getAttribute('aria-label')).includes(`dotcraft ${generation}, ${server.address}`),
    );
    await window.row('Threads', /From Desktop.*Desktop/).click();
    await window.seeInChat('An old answer');
    const pickers = await window.chat.locator('.pickers button').allInnerTexts();
    expect(pickers).toEqual(generation === 'may' ? ['Agent'] : ['Default model', 'Agent']);
  });

  test('an edit is shown as a diff, allowed, and answered', async () => {
    await window.send('edit it');
    await window.row('Threads', 'Waiting for you').waitFor();
    await window.chat.locator('.prompt .file').click();
    await window.page
      .locator('.monaco-diff-editor .view-line')
      .filter({ hasText: /new.line/ })
      .waitFor();
    await window.button('Allow').click();
    await window.seeInChat('You chose accept');
    await window.seeInChat('Answer kindly', '.plan');
    expect(await window.chat.locator('.tool summary').allInnerTexts()).toEqual(['Edit a.txt', 'NewThing']);
  });

  test('unsaved files are offered for saving, and a failure shows in a new thread', async () => {
    await window.command('View: Close All Editors');
    await window.openFile('a.txt');
    await window.typeInEditor('Control+End', generation);
    await window.newThread();
    await window.send('please fail');
    await window.dialogButton('Save and Send').click();
    await window.seeInChat('Rate limit reached');
    await window.row('Threads', /Fresh thread.*Failed/).waitFor();
    expect(fs.readFileSync(`${folder}/a.txt`, 'utf8')).toContain(generation);
  });

  if (generation === 'current') {
    test('a question is answered, and 5 MB of output opens whole in an editor (fault 27)', async () => {
      await window.send('a question, then a flood');
      await window.chat.getByLabel('Plum').check();
      await window.button('Answer').click();
      await window.seeInChat('You said Plum');
      await window.chat.locator('.tool.command summary').click();
      expect(await window.chat.locator('.output').innerText()).toSatisfy(
        shown => shown.length <= 20_000 && shown.endsWith('the very end'),
      );
      await window.button('Open Whole Output').click();
      await window.tab('output.log').waitFor();
    });
  }
});

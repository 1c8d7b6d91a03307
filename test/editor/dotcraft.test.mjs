import fs from 'node:fs';
import { describe, expect, test, vi } from 'vitest';
import { startDotcraftAppServer } from '../fakes/dotcraftAppServer.mjs';
import { asAnotherBuild } from '../support/anotherBuild.mjs';
import { editorSuite } from '../support/editorSuite.mjs';
import { view } from '../support/fixtures.mjs';
import { fake } from '../support/sandbox.mjs';
import { serverPath } from '../../scripts/project.mjs';

// A Hub of another build is running, and DotCraft is installed.
const suite = editorSuite(async ({ box }) => {
  box.useFakeAgent();
  box.program('../home/.craft/bin/dotcraft', fake('dotcraftHub.mjs'), 0);
  const otherBuild = box.write('other/server.js', asAnotherBuild(fs.readFileSync(serverPath, 'utf8')));
  void box.cli(['hub'], { server: otherBuild });
  await vi.waitFor(() => box.hubCall('status'), 30_000);
});
const { box } = suite;
const folder = box.workspace('project', { 'a.txt': 'old line\n', 'b.txt': '' });

test('a running Hub of another build is used, with one notice, and its turn ends normally', async () => {
  const { pid } = box.hubLock();
  const viewer = await view(box, folder);
  await viewer.start('wait go');
  const window = await suite.editor.open(folder);
  await window.seeStatus('1 working');
  await window.toast('another build').getByRole('button', { name: 'Update Hub' }).waitFor();
  await window.command('DotCraft: Restart Hub');
  await window.page.locator('.monaco-dialog-box').filter({ hasText: 'running turns and jobs: 1' }).waitFor();
  await window.dialogButton('Cancel').click();
  await window.reload();
  await window.seeStatus('1 working');
  box.write('project/go', '');
  await window.toast('has finished').waitFor();
  expect(await window.notifications()).toEqual(['"wait go" has finished.']);
  expect((await viewer.ended()).status).toBe('completed');
  expect(box.hubLock().pid).toBe(pid);
});

test('the next Hub is the installed dotcraft, and the change of runtime is said, with the way back', async () => {
  await (await view(box, folder)).say('say kept by the bundled runtime');
  const window = await suite.windowOn(folder);
  await window.command('DotCraft: Restart Hub');
  await window.toast("now uses DotCraft's runtime").filter({ hasText: '"bundled"' }).waitFor();
  expect(await window.status.getAttribute('aria-label')).toContain('Hub: DotCraft 0.9.1');
  await expect.poll(() => box.hubCall('projects')).toMatchObject({ projects: [{ path: folder }] });
  await window.showSidebar();
  await window.row('AppServers', 'project').hover();
  await window.row('AppServers', 'project').getByRole('button', { name: 'Open Dashboard' }).waitFor();
  expect(await window.row('AppServers', 'Services').count()).toBe(0);
});

test('a plain link beyond loopback is warned about before anything is sent', async () => {
  const window = await suite.windowOn(folder);
  await window.command('DotCraft: Connect to Remote AppServer');
  await window.enter('ws://appserver.invalid:9100?token=abc', 'Remote AppServer for');
  await window.page.locator('.monaco-dialog-box').filter({ hasText: 'can read the token' }).waitFor();
  await window.dialogButton('Cancel').click();
  expect(await window.status.getAttribute('aria-label')).not.toContain('invalid');
});

/** A window in remote mode, with Desktop's thread open. */
async function connectTo(generation) {
  const window = await suite.windowOn(folder);
  const server = await startDotcraftAppServer(generation, folder);
  box.defer(server.close);
  await window.command('DotCraft: Connect to Remote AppServer');
  await window.enter(server.address, 'Remote AppServer for');
  await window.enter(server.token, 'Its token');
  await window.seeInTooltip(`dotcraft ${generation}, ${server.address}`);
  await window.openThread('From Desktop');
  await window
    .pane('Threads')
    .getByRole('treeitem', { name: /From Desktop.* · Desktop/ })
    .waitFor();
  await window.seeInChat('An old answer');
  return window;
}

describe.each(['may', 'current'])("the views against DotCraft's %s shapes", generation => {
  test("in Desktop's thread an edit is shown as a diff, allowed, and answered", async () => {
    const window = await connectTo(generation);
    await expect
      .poll(() => window.texts('.pickers button'))
      .toEqual(generation === 'may' ? ['Ask First'] : ['acme-1', 'Ask First']);
    await window.send('edit it');
    await window.threadIn('Waiting').waitFor();
    await window.chat.locator('.prompt .file').click();
    await window.page
      .locator('.monaco-diff-editor .view-line')
      .filter({ hasText: /new.line/ })
      .waitFor();
    await window.button('Allow').click();
    await window.seeInChat('You chose accept');
    await window.seeInChat('Answer kindly', '.plan');
    expect(await window.texts('.tool summary .name')).toEqual(['a.txt', 'NewThing']);
  });

  test('unsaved files are offered for saving, and a failure shows in a new thread', async () => {
    const window = await connectTo(generation);
    await window.openFile('b.txt');
    await window.typeInEditor('Control+End', generation);
    await window.newThread();
    await window.send('please fail');
    await window.dialogButton('Save and Send').click();
    await window.seeInChat('Rate limit reached');
    await window.threadIn('Failed', 'Fresh thread').waitFor();
    expect(fs.readFileSync(`${folder}/b.txt`, 'utf8')).toContain(generation);
  });
});

test('a question is answered, and 5 MB of output opens whole in an editor', async () => {
  const window = await connectTo('current');
  await window.send('a question, then a flood');
  await window.chat.getByLabel('Plum').check();
  await window.button('Answer').click();
  await window.seeInChat('You said Plum');
  await window.chat.locator('.tool.command summary').click();
  const [shown] = await window.texts('.output');
  expect(shown.length).toBeLessThanOrEqual(20_000);
  expect(shown).toMatch(/the very end$/);
  await window.button('Open Whole Output').click();
  await window.tab('output.log').waitFor();
});

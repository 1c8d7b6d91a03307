import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { editorSuite } from '../support/editorSuite.mjs';
import { fake, signal } from '../support/sandbox.mjs';

let oratorio;
const suite = editorSuite(({ box }) => {
  oratorio = box.program('oratorio', fake('service.mjs'));
  const settings = { 'dotcraft.services.oratorio.executable': oratorio, 'dotcraft.trace': true };
  box.write('editor/data/Machine/settings.json', JSON.stringify(settings));
});
const { box } = suite;
const [alpha, beta] = [box.workspace('alpha'), box.workspace('beta')];
const pidOf = folder => box.workspaceLock(folder).pid;
const notify = body => box.hubCall('notifications/request', body);

test('opening a folder connects it, and the tooltip says to what', async () => {
  const window = await suite.windowOn(alpha);
  expect(await window.status.getAttribute('aria-label')).toMatch(
    new RegExp(`Folder: ${alpha}.*pid ${pidOf(alpha)}.*Hub: bundled 0\\.\\d+\\.\\d+, pid ${box.hubLock().pid}`, 's'),
  );
});

test("the tree lists this window's folder first, then one ensured from outside, with details", async () => {
  const window = await suite.windowOn(alpha);
  await window.showSidebar();
  await window.row('AppServers', 'alpha').filter({ hasText: 'this window' }).waitFor();
  await box.connect(box.workspace('aaa'));
  await window.row('AppServers', /aaa.*Running/).waitFor();
  expect((await window.pane('AppServers').locator('.label-name').allInnerTexts()).slice(0, 2)).toEqual([
    'alpha',
    'aaa',
  ]);
  await window.rowAction('AppServers', 'aaa', 'Stop Workspace Runtime');
  await window.row('AppServers', /aaa.*Stopped/).waitFor();
  await window.row('AppServers', 'alpha').click();
  await window.row('AppServers', `pid${pidOf(alpha)}`).waitFor();
  await window.row('AppServers', 'alpha').click();
});

test('Restart changes the pid and reconnects, and raises no failure', async () => {
  const window = await suite.windowOn(alpha);
  const before = pidOf(alpha);
  await window.command('DotCraft: Restart Workspace Runtime');
  await expect.poll(() => pidOf(alpha)).not.toBe(before);
  await window.seeInTooltip(`pid ${pidOf(alpha)}`);
  await window.toast('Restarting the runtime').waitFor({ state: 'detached' });
  await notify({ title: 'marker' });
  await window.toast('marker').waitFor();
  expect(await window.notifications()).toEqual(['marker']);
});

test('a notification is a toast of its severity, in which link syntax stays text and only a click opens a URL', async () => {
  const window = await suite.windowOn(alpha);
  const actionUrl = `${suite.editor.origin}/healthz?path=R%26D`;
  await notify({
    workspacePath: alpha,
    title: 'Built',
    body: '[run](command:workbench.action.terminal.new)',
    severity: 'error',
    actionUrl: 'command:workbench.action.terminal.new',
  });
  await notify({ title: 'Report ready', actionUrl });
  const toast = window.toast('Built');
  await toast.locator('.codicon-error').waitFor();
  expect((await toast.innerText()).replaceAll('\u200b', '')).toContain('[run](command:workbench.action.terminal.new)');
  expect(await toast.locator('.notification-list-item-message a').count()).toBe(0);
  expect(await toast.getByRole('button', { name: 'Open' }).count()).toBe(0);
  expect(suite.editor.context.pages()).toHaveLength(1);
  const [opened] = await Promise.all([
    suite.editor.context.waitForEvent('page'),
    window.toast('Report ready').getByRole('button', { name: 'Open' }).click(),
  ]);
  await opened.waitForURL(/path=R%26D/);
  await opened.close();
});

test('SIGKILL gives Exited and one toast, whose button recovers', async () => {
  const window = await suite.windowOn(alpha);
  await window.showSidebar();
  signal(pidOf(alpha), 'SIGKILL');
  await window.seeStatus('Exited');
  await window.toast('exited with code 137').getByRole('button', { name: 'Show Log' }).waitFor();
  await window.row('AppServers', /alpha.*Exited/).waitFor();
  expect(await window.toast('exited').count()).toBe(1);
  expect(await window.status.getAttribute('class')).toContain('error-kind');
  await window.toast('exited').getByRole('button', { name: 'Restart' }).click();
  await window.seeStatus('Connected');
});

test('a frozen AppServer is Unhealthy, and Connected again when it thaws', async () => {
  const window = await suite.windowOn(alpha);
  const pid = pidOf(alpha);
  signal(pid, 'SIGSTOP');
  await window.seeStatus('Unhealthy');
  await window.toast('is not answering').waitFor();
  signal(pid, 'SIGCONT');
  await window.seeStatus('Connected');
  expect(pidOf(alpha)).toBe(pid);
});

test('a service whose executable is set is started and stopped from the tree', async () => {
  const window = await suite.windowOn(alpha);
  await window.showSidebar();
  await window.row('AppServers', 'Services').click();
  await window.rowAction('AppServers', 'oratorio', 'Start Service');
  await window.row('AppServers', /oratorio.*Running/).waitFor();
  await window.rowAction('AppServers', 'oratorio', 'Stop Service');
  await window.row('AppServers', /oratorio.*Stopped/).waitFor();
});

test('diagnostics and the traced log hold no token', async () => {
  const window = await suite.windowOn(alpha);
  const service = await box.hubCall('services/ensure', { serviceId: 'oratorio', executable: oratorio });
  // The window learns a service's token when it reads the list.
  await window.command('DotCraft: Refresh');
  const tokens = [
    box.hubLock().token,
    box.workspaceLock(alpha).endpoints.appServerWebSocket.split('=')[1],
    service.accessToken,
  ];
  await notify({ title: `leak ${tokens.join(' ')}` });
  expect(await window.toast('leak').innerText()).toContain('leak *** *** ***');
  await window.command('DotCraft: Copy Diagnostics');
  await window.toast('Diagnostics copied').waitFor();
  const diagnostics = await window.page.evaluate(() => navigator.clipboard.readText());
  expect(JSON.parse(diagnostics)).toMatchObject({
    hub: { state: 'connected' },
    dotcraft: { sought: expect.arrayContaining([`${box.home}/.craft/bin`]) },
    folders: [{ root: alpha }],
  });
  const logs = path.join(box.root, 'editor/data/logs');
  const readLog = () =>
    fs
      .readdirSync(logs, { recursive: true })
      .filter(file => file.endsWith('DotCraft.log'))
      .map(file => fs.readFileSync(path.join(logs, file), 'utf8'))
      .join();
  await expect.poll(readLog).toContain("Sending request 'thread/list");
  for (const token of tokens) expect(diagnostics + readLog()).not.toContain(token);
  await window.command('DotCraft: Show Log');
  await window.choice('Hub Log').click();
  await window.tab('hub.log').waitFor();
});

test('reloads and killed extension hosts keep both pids', async () => {
  const window = await suite.windowOn(alpha);
  const [hubPid, appServerPid] = [box.hubLock().pid, pidOf(alpha)];
  await window.showSidebar();
  for (let round = 0; round < 4; round++) {
    if (round % 2 === 0) for (const pid of suite.editor.extensionHosts()) signal(pid, 'SIGKILL');
    await window.page.reload();
    await window.seeStatus('Connected');
  }
  await window.row('AppServers', /alpha.*Running/).waitFor();
  expect(box.hubs()).toEqual([hubPid]);
  expect(box.appServers(alpha)).toEqual([appServerPid]);
});

test('with windows on A, A and B, each notification shows once, where it belongs', async () => {
  const window = await suite.windowOn(alpha);
  const windows = [window, await suite.editor.open(alpha), await suite.editor.open(beta)];
  for (const each of windows) await each.seeStatus('Connected');
  await notify({ workspacePath: `${alpha}/`, title: 'for alpha' });
  await notify({ workspacePath: box.workspace('aaa'), title: 'for a closed folder' });
  await notify({ title: 'for anyone' });
  await expect.poll(() => Promise.all(windows.map(each => each.toast('for anyone').count()))).toContain(1);
  await notify({ workspacePath: beta, title: 'marker' });
  await windows[2].toast('marker').waitFor();
  const shown = [];
  for (const each of windows) shown.push(await each.notifications());
  expect(shown.flat().sort()).toEqual(['for alpha', 'for anyone', 'marker']);
  expect(shown[2]).not.toContain('for alpha');
  await windows[1].close();
  await window.reload();
  await window.seeStatus('Connected');
  await notify({ workspacePath: alpha, title: 'marker' });
  await window.toast('marker').waitFor();
  expect(await window.notifications()).toEqual(['marker']);
});

test('Stop Hub says what it interrupts, stops every window without a failure, and Start brings them back', async () => {
  const window = await suite.windowOn(alpha);
  const other = await suite.editor.open(beta);
  await other.seeStatus('Connected');
  await window.showSidebar();
  await window.command('DotCraft: Stop Hub');
  await window.page
    .locator('.monaco-dialog-box')
    .filter({ hasText: /alpha,.* beta/ })
    .waitFor();
  await window.dialogButton('Stop Hub').click();
  for (const each of [window, other]) await each.seeStatus('Stopped');
  await window.pane('AppServers').getByText('No AppServer is running.').waitFor();
  await window.toast('Stopping the Hub').waitFor({ state: 'detached' });
  expect(await window.notifications()).toEqual([]);
  await expect.poll(() => box.hubs()).toEqual([]);
  await window.status.click();
  await window.choice(/^Start$/).click();
  for (const each of [window, other]) await each.seeStatus('Connected');
  await window.row('AppServers', /alpha.*Running/).waitFor();
});

test('a hidden tree shows every change that it missed', async () => {
  const window = await suite.windowOn(alpha);
  await window.command('View: Show Explorer');
  for (const name of ['gamma', 'delta']) await box.connect(box.workspace(name));
  await window.showSidebar();
  for (const name of ['gamma', 'delta']) await window.row('AppServers', new RegExp(`${name}.*Running`)).waitFor();
});

import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { editorSuite } from '../support/editorSuite.mjs';
import { fake, signal, until } from '../support/sandbox.mjs';

const suite = editorSuite();
const { box } = suite;
const [alpha, beta] = [box.workspace('alpha'), box.workspace('beta')];
const pidOf = folder => box.workspaceLock(folder).pid;
const notify = body => box.hubCall('notifications/request', body);
let window;

test('opening a folder connects it, and the tooltip says to what', async () => {
  window = await suite.editor.open(alpha);
  await window.seeStatus('Connected');
  expect(await window.status.getAttribute('aria-label')).toMatch(
    new RegExp(`Folder: ${alpha}.*pid ${pidOf(alpha)}.*Hub: bundled 0\\.\\d+\\.\\d+, pid ${box.hubLock().pid}`, 's'),
  );
});

test("the tree lists this window's folder first, then one ensured from outside, with details", async () => {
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
  const before = pidOf(alpha);
  await window.command('DotCraft: Restart Workspace Runtime');
  await until(
    async () =>
      pidOf(alpha) !== before && (await window.status.getAttribute('aria-label')).includes(`pid ${pidOf(alpha)}`),
  );
  await window.toast('Restarting the runtime').waitFor({ state: 'detached' });
  await notify({ title: 'marker' });
  await window.toast('marker').waitFor();
  expect(await window.notifications()).toEqual(['marker']);
});

test('a notification is a toast of its severity, in which link syntax stays text and only a click opens a URL', async () => {
  await window.clearNotifications();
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
  expect([
    await toast.locator('.notification-list-item-message a').count(),
    await toast.getByRole('button', { name: 'Open' }).count(),
    suite.editor.context.pages().length,
  ]).toEqual([0, 0, 1]);
  const [opened] = await Promise.all([
    suite.editor.context.waitForEvent('page'),
    window.toast('Report ready').getByRole('button', { name: 'Open' }).click(),
  ]);
  await opened.waitForURL(/path=R%26D/);
  await opened.close();
});

test('SIGKILL gives Exited and one toast, whose button recovers (fault 21)', async () => {
  await window.clearNotifications();
  signal(pidOf(alpha), 'SIGKILL');
  await window.seeStatus('Exited');
  await window.toast('exited with code 137').getByRole('button', { name: 'Show Log' }).waitFor();
  await window.row('AppServers', /alpha.*Exited/).waitFor();
  expect([await window.toast('exited').count(), await window.status.getAttribute('class')]).toEqual([
    1,
    expect.stringContaining('error-kind'),
  ]);
  await window.toast('exited').getByRole('button', { name: 'Restart' }).click();
  await window.seeStatus('Connected');
});

test('a frozen AppServer is Unhealthy, and Connected again when it thaws', async () => {
  const pid = pidOf(alpha);
  signal(pid, 'SIGSTOP');
  await window.seeStatus('Unhealthy');
  await window.toast('is not answering').waitFor();
  signal(pid, 'SIGCONT');
  await window.seeStatus('Connected');
  expect(pidOf(alpha)).toBe(pid);
});

test('a service appears with its actions once its executable is set', async () => {
  box.write(
    'editor/data/Machine/settings.json',
    JSON.stringify({
      'dotcraft.services.oratorio.executable': box.program('oratorio', fake('service.mjs')),
      'dotcraft.trace': true,
    }),
  );
  await window.reload();
  await window.seeStatus('Connected');
  await window.row('AppServers', 'Services').click();
  await window.rowAction('AppServers', 'oratorio', 'Start Service');
  await window.row('AppServers', /oratorio.*Running/).waitFor();
});

test('diagnostics and the traced log hold no token (fault 24)', async () => {
  const tokens = [
    box.hubLock().token,
    box.workspaceLock(alpha).endpoints.appServerWebSocket.split('=')[1],
    (await box.hubCall('services/by-id?id=oratorio')).accessToken,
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
  await until(() => readLog().includes("Sending request 'thread/list"));
  for (const token of tokens) expect(diagnostics + readLog()).not.toContain(token);
  await window.rowAction('AppServers', 'oratorio', 'Stop Service');
  await window.command('DotCraft: Show Log');
  await window.choice('Hub Log').click();
  await window.tab('hub.log').waitFor();
});

test('ten reloads and two killed extension hosts keep both pids (fault 1)', { timeout: 400_000 }, async () => {
  const pids = [box.hubLock().pid, pidOf(alpha)];
  for (let round = 0; round < 10; round++) {
    if (round % 5 === 0) for (const pid of suite.editor.extensionHosts()) signal(pid, 'SIGKILL');
    await window.page.reload();
    await window.seeStatus('Connected');
  }
  await window.row('AppServers', /alpha.*Running/).waitFor();
  expect([...box.hubs(), ...box.appServers()]).toEqual(pids);
});

test('with windows on A, A and B, each notification shows once, where it belongs (fault 20)', async () => {
  const windows = [window, await suite.editor.open(alpha), await suite.editor.open(beta)];
  for (const each of windows) await each.seeStatus('Connected');
  await notify({ workspacePath: `${alpha}/`, title: 'for alpha' });
  await notify({ workspacePath: box.workspace('aaa'), title: 'for a closed folder' });
  await notify({ title: 'for anyone' });
  await until(async () => (await Promise.all(windows.map(each => each.toast('for anyone').count()))).includes(1));
  await notify({ workspacePath: beta, title: 'marker' });
  await windows[2].toast('marker').waitFor();
  const shown = [];
  for (const each of windows) shown.push(await each.notifications());
  expect([
    shown
      .flat()
      .filter(text => text.startsWith('for '))
      .sort(),
    shown[2].includes('for alpha'),
  ]).toEqual([['for alpha', 'for anyone'], false]);
  await windows[1].close();
  await window.reload();
  await window.seeStatus('Connected');
  await notify({ workspacePath: alpha, title: 'marker' });
  await window.toast('marker').waitFor();
  expect(await window.notifications()).toEqual(['marker']);
  suite.other = windows[2];
});

test('Stop Hub says what it interrupts, stops every window without a failure, and Start brings them back (fault 23)', async () => {
  await window.clearNotifications();
  await window.showSidebar();
  await window.command('DotCraft: Stop Hub');
  await window.page.locator('.monaco-dialog-box').filter({ hasText: 'alpha, beta' }).waitFor();
  await window.dialogButton('Stop Hub').click();
  for (const each of [window, suite.other]) await each.seeStatus('Stopped');
  await window.pane('AppServers').getByText('No AppServer is running.').waitFor();
  await window.toast('Stopping the Hub').waitFor({ state: 'detached' });
  expect(await window.notifications()).toEqual([]);
  await until(() => box.hubs().length === 0);
  await window.status.click();
  await window.choice(/^Start$/).click();
  for (const each of [window, suite.other]) await each.seeStatus('Connected');
  await window.row('AppServers', /alpha.*Running/).waitFor();
});

test('a hidden tree shows every change that it missed', async () => {
  await window.command('View: Show Explorer');
  for (const name of ['gamma', 'delta']) await box.connect(box.workspace(name));
  await window.showSidebar();
  for (const name of ['gamma', 'delta']) await window.row('AppServers', new RegExp(`${name}.*Running`)).waitFor();
});

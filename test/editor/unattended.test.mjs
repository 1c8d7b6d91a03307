// A real agent's turn that begins in no window, or that outlasts the extension that began it.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { NEXT_BUILD_ID, packageAnotherBuild } from '../support/anotherBuild.mjs';
import { Project } from '../support/cliProject.mjs';
import { startDesktop } from '../support/desktop.mjs';
import { editorSuite } from '../support/editorSuite.mjs';
import { readProc } from '../support/sandbox.mjs';
import { gate, startModel, useGemini } from '../support/scriptedModel.mjs';
import { Terminal } from '../support/terminal.mjs';

let model, alerts;
const suite = editorSuite(async ({ box }) => {
  useGemini(box, (model = await startModel(box)));
  alerts = await startDesktop(box);
});
const { box } = suite;
const project = new Project(box, { 'a.txt': 'one\ntwo\n' });
const file = path.join(project.root, 'a.txt');

test('with no window ever opened a turn is run, announced and allowed, and then a window shows it whole', async () => {
  model.on('Translate', ['I will edit it.', { edit: { file, from: 'two', to: 'deux' } }], ['It is French now.']);
  const { threadId } = await project.json('run', 'Translate', '--detach');
  await expect.poll(alerts).toMatchObject([{ title: 'Approval needed (project)' }]);
  expect((await project.cli('inbox')).stdout).toContain('a.txt');
  await project.cli('allow', (await project.waiting()).id);
  await expect.poll(() => alerts()[1]?.title).toBe('Turn completed (project)');
  expect((await project.cli('diff', threadId)).stdout).toContain('-two\n+deux\n');

  const window = await suite.windowOn(project.root);
  await window.openThread('Translate');
  await window.seeInChat('a.txt', '.changes');
  expect(await window.texts('.agent')).toEqual(['I will edit it.', 'It is French now.']);
});

test('a terminal and the chat follow one turn together, and either can answer', async () => {
  const content = 'one\nzwei\n';
  model.on(
    'Build',
    ['First the text.', { write: { file, content } }],
    [{ run: 'echo built | tee log' }],
    ['All built.'],
  );
  const window = await suite.windowOn(project.root);
  await window.newThread();
  await window.send('Build');
  await window.seeCard('a.txt');
  const { threadId } = await project.waiting();
  const terminal = new Terminal(box, project.root, 'attach', threadId);
  await terminal.shows('Allow? ');
  terminal.enter('y');
  await terminal.shows('Allow? ', 2);
  await window.seeCard('echo built');
  await window.button('Allow').click();
  await terminal.shows('[exit 0]');
  await window.seeInChat('All built.');
  expect(terminal.screen()).toMatch(/First the text\..*\+zwei.*settled elsewhere.*All built\./s);
  expect(project.read('log')).toBe('built\n');
});

test('a window that has lost the focus shows the alert', async () => {
  const window = await suite.windowOn(project.root);
  // The browser gives every page the focus.
  await window.page.evaluate(() => {
    document.hasFocus = () => false;
    document.dispatchEvent(new Event('visibilitychange'));
  });
  const notification = {
    workspacePath: project.root,
    source: 'appserver',
    kind: 'turnFailed',
    title: 'Failed',
    body: 'Build',
  };
  // The extension hears of the focus a moment later.
  await expect
    .poll(() => box.hubCall('notifications/request', notification).then(() => alerts().at(-1)?.title), {
      interval: 1000,
      timeout: 30_000,
    })
    .toBe('Turn failed (project)');
  await window.page.evaluate(() => {
    delete document.hasFocus;
    document.dispatchEvent(new Event('visibilitychange'));
  });
});

test('a new VSIX is installed over a running turn, which ends normally, and then everything runs the new build', async () => {
  const pause = gate();
  model.on('Carry on', ['Before', pause, ' and after.']);
  const window = await suite.windowOn(project.root);
  await window.newThread();
  await window.send('Carry on');
  await window.seeInChat('Before');
  await window.command("DotCraft: Install 'dotcraft-hub' Command");
  await window.toast('Installed').waitFor();
  const { pid } = box.workspaceLock(project.root);
  suite.editor.install(packageAnotherBuild(box));
  await window.reload();
  await window.toast('another build').waitFor();
  await window.toast('another build').getByRole('button', { name: 'Update Hub' }).click();
  await expect.poll(() => box.hubCall('status')).toMatchObject({ implementation: { build: NEXT_BUILD_ID } });
  await expect.poll(() => box.hubCall('appservers')).toMatchObject([{ pid, state: 'running' }]);

  pause.open();
  await expect.poll(() => box.workspaceLock(project.root).handover.build).toBe(NEXT_BUILD_ID);
  await window.seeStatus('Connected');
  await window.seeInChat('Before and after.');

  expect(await window.texts('.ending')).toEqual([]);
  const builds = () => box.pids(/dotcraft-hub\/server\//).map(one => /(\w+)\.cjs/.exec(readProc(one, 'cmdline'))?.[1]);
  await expect.poll(() => new Set(builds())).toEqual(new Set([NEXT_BUILD_ID]));
  const command = path.join(box.home, '.local/bin/dotcraft-hub');
  expect(fs.readFileSync(command, 'utf8')).toContain(NEXT_BUILD_ID);
  const [latest] = JSON.parse(execFileSync(command, ['threads', '--json'], { cwd: project.root, env: box.env }));
  expect(latest).toMatchObject({ name: 'Carry on', state: 'idle', turnCount: 1 });
});

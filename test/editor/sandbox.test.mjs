import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { inRoot } from '../../scripts/project.mjs';
import { Project } from '../support/cliProject.mjs';
import { editorSuite } from '../support/editorSuite.mjs';
import { startServer } from '../support/servers.mjs';

const suite = editorSuite(({ box }) => void box.useFakeAgent());
const { box } = suite;
const project = new Project(box, { a: 'base\n' }).commitAll();
const notes = box.folder('home/notes');
const look = (window, name) => window.page.screenshot({ path: inRoot('out', `sandbox-${name}.png`) });

test('the first card leads into the sandbox, whose refusals are each allowed with a click', async () => {
  const { url, port } = await startServer(box);
  const window = await suite.windowOn(project.root);
  await window.command('DotCraft: New Thread in Worktree');
  await window.button('Use the Sandbox').waitFor();
  await look(window, 'worktree');

  await window.chat.locator('.worktree-picker').click();
  await window.choice('Work in the Folder Instead').click();
  await window.send('try true');
  await window.seeCard('Run this command?');
  await look(window, 'card');
  await window.button('Use the Sandbox').click();
  await window.button('Choose Mode: Sandboxed').waitFor();
  await window.seeInChat('Going on.', '.agent');
  await window.turnEnds();

  await window.send(`try touch ${notes}/one ; try curl -s --noproxy '' ${url} ; say Tried.`);
  await window.seeCard('Allow this connection?');
  await window.seeInChat(`localhost:${port}`, '.card pre');
  await look(window, 'refusals');
  await window.button('Allow').click();
  await window.seeInChat('Tried.', '.agent');
  await window.button('Always Allow').click();
  await window.button('Standing Permissions: 2 allowed').waitFor();
  await window.send(`try touch ${notes}/two ; say Again.`);
  await window.seeInChat('Again.', '.agent');
  expect(fs.readdirSync(notes)).toEqual(['two']);

  await window.button('Choose Mode: Sandboxed').click();
  await window.choice('Ask First').waitFor();
  await look(window, 'modes');
  await window.choice('Ask First').click();
  await window.button('Choose Mode: Ask First').waitFor();
});

test('a new worktree thread is sandboxed once the folder is, and its bar names what runs later', async () => {
  await project.cli('sandbox', 'on');
  const window = await suite.windowOn(project.root);
  await window.command('DotCraft: New Thread in Worktree');
  await window.button('Choose Mode: Sandboxed').waitFor();
  await window.send(`try touch ${path.join(project.root, 'strayed')} lefthook.yml`);
  await window.seeInChat('Makes code run later: lefthook.yml.', '.dock');
  await look(window, 'landing');
  expect(project.files()).not.toHaveProperty('strayed');
});

test('a task is repeated from its thread, and its row runs, pauses and edits it', async () => {
  await project.json('run', 'sh touch chore.txt ; say Swept.');
  const window = await suite.windowOn(project.root);
  await window.openThread(/touch chore/);
  await window.command('DotCraft: Repeat This Task');
  await window.enter('sh touch nightly.txt ; say Swept again.', 'Repeat This Task');
  await window.page.locator('.quick-input-message').filter({ hasText: 'For example' }).waitFor();
  await window.enter('daily 02:00', 'Repeat This Task');
  await window.row('Threads', /next .*2:00/).waitFor();
  await window.rowAction('Threads', /next .*2:00/, 'Run Now');
  await window.row('Threads', 'last run succeeded').click();
  await window.seeInChat('Swept again.', '.agent');
  await look(window, 'automation');
  await window.rowAction('Threads', 'last run succeeded', 'Pause');
  await window.rowAction('Threads', 'paused', 'Edit…');
  await window.choice('Schedule').click();
  await window.page.locator('.quick-input-message').filter({ hasText: 'For example' }).waitFor();
  await window.enter('every 2h');
  await expect.poll(async () => (await project.cli('automations')).stdout).toContain('every 2h  paused');
});

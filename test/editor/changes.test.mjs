import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { Project } from '../support/cliProject.mjs';
import { editorSuite } from '../support/editorSuite.mjs';
import { startModel, useGemini } from '../support/scriptedModel.mjs';
import { numbered } from '../support/trees.mjs';

let model;
const suite = editorSuite(async ({ box }) => void useGemini(box, (model = await startModel(box))));
const files = { 'list.txt': numbered(20), 'old.txt': 'No longer needed\n', 'notes.txt': 'one\n' };
const project = new Project(suite.box, files).commitAll();
const at = file => path.join(project.root, file);

async function storedState() {
  const done = request => new Promise(resolve => (request.onsuccess = () => resolve(request.result)));
  const names = (await indexedDB.databases()).map(({ name }) => name).filter(name => name.includes('state'));
  const all = names.map(async name => {
    const database = await done(indexedDB.open(name));
    const values = await done(database.transaction('ItemTable').objectStore('ItemTable').getAll());
    database.close();
    return values;
  });
  return (await Promise.all(all)).join();
}

async function allow(window, text) {
  await window.seeCard(text);
  await window.button('Allow').click();
}

test("a save in a window that has opened no thread is the user's, even while a command runs", async () => {
  project.write('saved.txt', 'old\n');
  model.on('Run long', [{ run: 'touch begun; until grep -q mine saved.txt; do sleep 0.1; done' }], ['Ran.']);
  const window = await suite.windowOn(project.root);
  await window.openFile('saved.txt');
  const { threadId } = await project.json('run', '--detach', 'Run long');
  await project.cli('allow', (await project.waiting()).id);
  await expect.poll(() => fs.existsSync(at('begun'))).toBe(true);
  await window.typeInEditor('Control+Home', 'mine ');
  await window.page.keyboard.press('Control+S');
  await project.reaches(threadId, 'idle');
  await expect.poll(async () => (await project.cli('diff', threadId)).stderr).toContain('saved.txt: you saved it');
  await project.cli('undo', threadId);
  expect([project.read('saved.txt'), fs.existsSync(at('begun'))]).toEqual(['mine old\n', false]);
});

test("Review shows a tool's edit and a command's deletion, one hunk is reverted, and the rest is undone and redone", async () => {
  const content = numbered(20, { 2: 'second', 18: 'eighteenth' });
  model.on('Tidy up', [{ write: { file: at('list.txt'), content } }], [{ remove: 'old.txt' }], ['Tidied.']);
  const before = project.files();
  const window = await suite.windowOn(project.root);
  await window.newThread();
  await window.send('Tidy up');
  await allow(window, 'list.txt');
  await allow(window, 'old.txt');
  await window.seeInChat(/Changed 2 files\s*\+2\s*.3/, '.changes');

  await window.button('Review').click();
  const line = text => window.page.locator('.multiDiffEditor .view-line').filter({ hasText: text }).first();
  await line(/No.longer.needed/).waitFor();
  const reverts = window.page.locator('.multiDiffEditor .codelens-decoration').getByText('Revert This Change');
  await expect.poll(() => reverts.count()).toBe(2);
  await reverts.last().click();
  await window.seeInChat(/Changed 2 files\s*\+1\s*.2/, '.changes');
  expect(project.read('list.txt')).toBe(numbered(20, { 2: 'second' }));
  await line('eighteenth').waitFor({ state: 'detached' });
  await line('second').waitFor();
  const reverted = project.files();
  await window.button('Redo').first().click();
  await line('eighteenth').waitFor();
  await expect.poll(() => reverts.count()).toBe(2);
  await reverts.last().click();
  await line('eighteenth').waitFor({ state: 'detached' });

  await window.openFile('list.txt');
  await window.button('Undo Turn').click();
  await window.seeInChat('Undone: 2 files', '.changes');
  expect(project.files()).toEqual(before);
  await expect.poll(() => window.editorText()).toBe(numbered(20));
  await window.button('Redo').first().click();
  await window.seeInChat('Changed 2 files', '.changes');
  expect(project.files()).toEqual(reverted);
});

test("while a card waits, the user edits, adds and pulls, and Undo takes back the agent's lines alone", async () => {
  project.write('shared.txt', numbered(20));
  project.write('docs/guide.md', 'old\n');
  project.commitAll().git('switch', '-qc', 'theirs');
  project.write('docs/guide.md', "a colleague's\n");
  project.git('commit', '-qam', 'Theirs');
  project.git('switch', '-q', 'main');
  model.on('Change line two', [{ run: 'sed -i 2s/.*/agent/ shared.txt' }], ['Changed.']);
  const window = await suite.windowOn(project.root);
  await window.newThread();
  await window.send('Change line two');
  await window.seeCard('shared.txt');
  project.write('shared.txt', numbered(20, { 18: 'mine' }));
  project.write('ideas.md', 'mine\n');
  project.git('pull', '-q', '--ff-only', '.', 'theirs');
  project.git('branch', '-qd', 'theirs');
  const mine = project.files();
  await window.button('Allow').click();
  await window.seeInChat(/Changed 1 file\s*\+1\s*.1[^]*Changed meanwhile: 3 files[^]*git brought it in/, '.changes');
  await window.button('Undo Turn').click();
  await window.seeInChat('Undone: 1 file', '.changes');
  expect(project.files()).toEqual(mine);
});

test('a review of many files takes in a later file, keeps its parts through a reload, and leads to the real file', async () => {
  project.write('a-indented.txt', 'one\n');
  const script =
    "mkdir many && (cd many && seq 100 399 | xargs -I N sh -c 'echo fileN >N') && sed -i 's/^/  /' a-indented.txt";
  model.on('Make many', [{ run: script }], ['Made.']);
  model.on('One more', [{ run: 'echo later >a-later.txt' }], ['Added.']);
  const window = await suite.windowOn(project.root);
  const { page } = window;
  await window.newThread();
  await window.send('Make many');
  await allow(window, 'many');
  await window.seeInChat('301 files', '.totals');
  await window.button('Review All').click();
  await window.tab('Files 1–25 of 301 · Thread: Make many (25 files)').waitFor();
  await page.locator('.multiDiffEditor .codelens-decoration').getByText('Revert This Change').waitFor();
  await page.locator('.multiDiffEditor .char-insert').first().waitFor({ state: 'attached' });

  await window.send('One more');
  await allow(window, 'a-later.txt');
  await page.locator('.statusbar-item').filter({ hasText: 'Update the Review' }).click();
  await window.tab('Files 1–25 of 302 · Thread: Make many (25 files)').waitFor();
  await page.locator('.statusbar-item').filter({ hasText: 'Files 1–25 of 302' }).click();
  await window.enter('a-later.txt', 'Show Which Files?');
  await window.tab('File 302 of 302').waitFor();
  // VS Code in a browser stores its tabs only every few seconds.
  await expect
    .poll(() => page.evaluate(storedState))
    .toMatch(/^(?=.*multiDiff.*File 302)(?=.*byTitle[^{]*\{[^{]*File 302)/s);
  await window.reload();
  await page.locator('.multiDiffEditor .view-line').filter({ hasText: 'later' }).waitFor();
  await page
    .locator('.multiDiffEditor .view-line')
    .filter({ hasText: 'later' })
    .dblclick({ position: { x: 10, y: 5 } });
  await page.keyboard.press("Control+Shift+'");
  await window.chat.getByText('a-later.txt:1', { exact: true }).waitFor();
  await window.chat.getByRole('button', { name: /^Remove/ }).click();
  await page.locator('.editor-actions').getByRole('button', { name: 'Previous Files' }).click();
  await page.locator('.statusbar-item').filter({ hasText: 'File 301 of 302' }).click();
  await window.choice('Files 1–25 of 302').click();
  // The diff reuses its entries, so their order in the page is not the one on screen.
  const entry = page.locator('.multiDiffEntry').filter({ hasText: 'a-indented.txt', visible: true });
  await entry.getByRole('button', { name: 'Open File' }).click();
  await page.locator('.monaco-editor[data-uri^="vscode-remote"][data-uri$="a-indented.txt"]').waitFor();
  fs.rmSync(at('many'), { recursive: true });
});

test('unsaved text stops an undo, and a forced Undo to Here gives the message back', async () => {
  model.on('Write two', [{ write: { file: at('notes.txt'), content: 'two\n' } }], ['Written.']);
  model.on('Write more', [{ write: { file: at('more.txt'), content: 'more\n' } }], ['More written.']);
  const window = await suite.windowOn(project.root);
  await window.newThread();
  for (const [message, file] of Object.entries({ 'Write two': 'notes.txt', 'Write more': 'more.txt' })) {
    await window.send(message);
    await allow(window, file);
    await window.seeInChat(file, '.changes');
  }
  await window.openFile('notes.txt');
  await window.typeInEditor('Control+Home', 'mine ');
  await window.button('Undo to Here').click();
  const dialog = text => window.page.locator('.monaco-dialog-box').filter({ hasText: text }).waitFor();
  await dialog('notes.txt: has unsaved changes');
  await window.dialogButton('Save and Continue').click();
  await dialog('notes.txt: the same lines were changed since');
  expect(project.read('more.txt')).toBe('more\n');
  await window.dialogButton('Undo Anyway').click();
  await expect.poll(() => window.draft()).toBe('Write two');
  expect(project.read('notes.txt')).toBe('one\n');
  expect(fs.existsSync(at('more.txt'))).toBe(false);
  await window.command('DotCraft: Redo');
  await expect.poll(() => project.read('notes.txt')).toBe('mine two\n');
  await window.composer.fill('');
});

test("a worktree thread's links lead into its checkout, its agent edits unsaved text there, Discard asks first, and Apply brings its work", async () => {
  model.on('Try it', [{ run: 'echo tried >tried.txt' }], ['See `tried.txt:1`']);
  project.write('draft.txt', 'mine');
  const window = await suite.windowOn(project.root);
  await window.showSidebar();
  await window.command('DotCraft: New Thread in Worktree');
  await window.chat.getByText('New worktree').waitFor();
  await window.send('Try it');
  await window.dialogButton('Carry Them In').click();
  await allow(window, 'tried.txt');
  await window.seeInChat('Changed 1 file', '.changes');
  await window.chat.getByRole('link', { name: 'tried.txt:1' }).click();
  await window.page.locator('.monaco-editor[data-uri*="/worktrees/project-try-it-"]').waitFor();
  await window.typeInEditor('Control+End', 'typed');
  const file = path.join((await project.json('threads')).find(({ worktree }) => worktree).worktree, 'tried.txt');
  model.on('Go on', [{ edit: { file, from: 'typed', to: 'edited' } }], ['Edited.']);
  await window.send('Go on');
  await allow(window, 'edited');
  await window.seeInChat('Edited.', '.agent');
  await window.turnEnds();
  expect(fs.existsSync(at('tried.txt'))).toBe(false);

  await window.contextMenu(window.row('Threads', 'Try it'), 'Discard Worktree');
  await window.page.locator('.monaco-dialog-box').filter({ hasText: 'tried.txt' }).waitFor();
  await window.dialogButton('Cancel').click();
  await window.command('DotCraft: Apply Worktree to the Folder');
  await window.button('Discard Worktree').click();
  await expect.poll(() => project.git('branch')).toBe('* main\n');
  expect(project.read('tried.txt')).toBe('tried\nedited');
});

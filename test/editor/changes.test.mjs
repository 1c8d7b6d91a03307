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

async function allow(window, text) {
  await window.seeCard(text);
  await window.button('Allow').click();
}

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
  await line('eighteenth').click();
  await window.page.locator('.editor-actions').getByRole('button', { name: 'Revert Change at Cursor' }).click();
  await window.seeInChat(/Changed 2 files\s*\+1\s*.2/, '.changes');
  expect(project.read('list.txt')).toBe(numbered(20, { 2: 'second' }));
  await line('eighteenth').waitFor({ state: 'detached' });
  await line('second').waitFor();
  const reverted = project.files();

  await window.openFile('list.txt');
  await window.button('Undo Turn').click();
  await window.seeInChat('Undone: 2 files', '.changes');
  expect(project.files()).toEqual(before);
  await expect.poll(() => window.editorText()).toBe(numbered(20));
  await window.button('Redo').first().click();
  await window.seeInChat('Changed 2 files', '.changes');
  expect(project.files()).toEqual(reverted);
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

test("a worktree thread's links lead into its checkout, Discard asks first, and Merge brings its work", async () => {
  model.on('Try it', [{ run: 'echo tried >tried.txt' }], ['See `tried.txt:1`']);
  const window = await suite.windowOn(project.root);
  await window.showSidebar();
  await window.command('DotCraft: New Thread in Worktree');
  await window.chat.getByText('dotcraft/').waitFor();
  await window.send('Try it');
  await allow(window, 'tried.txt');
  await window.seeInChat('Changed 1 file', '.changes');
  await window.chat.getByRole('link', { name: 'tried.txt:1' }).click();
  await window.page.locator('.monaco-editor[data-uri*=".craft/worktrees/"]').waitFor();
  expect(fs.existsSync(at('tried.txt'))).toBe(false);

  await window.contextMenu(window.row('Threads', 'Try it'), 'Discard Worktree');
  await window.page.locator('.monaco-dialog-box').filter({ hasText: 'tried.txt' }).waitFor();
  await window.dialogButton('Cancel').click();
  await window.command('DotCraft: Merge Worktree');
  await window.toast('Merged into').getByRole('button', { name: 'Discard Worktree' }).click();
  await expect.poll(() => project.git('branch')).toBe('* main\n');
  expect(project.read('tried.txt')).toBe('tried\n');
});

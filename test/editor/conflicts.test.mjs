import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { Project } from '../support/cliProject.mjs';
import { editorSuite } from '../support/editorSuite.mjs';

const suite = editorSuite(({ box }) => {
  box.useFakeAgent();
  box.write(path.join(box.home, '.gitconfig'), '[user]\nname = User\nemail = user@example.invalid\n');
  return { settings: { 'git.enabled': true, 'files.autoSave': 'afterDelay', 'files.autoSaveDelay': 100 } };
});
const project = new Project(suite.box, { 'a.txt': 'base\n' }).commitAll();

test('a merge editor with Auto Save resolves nothing until it is completed, and closes with an abort', async () => {
  const { threadId, worktree } = await project.json('run', '--worktree', 'sh echo thread > a.txt');
  const onDisk = () => fs.readFileSync(path.join(worktree, 'a.txt'), 'utf8');
  project.write('a.txt', 'main\n');
  project.git('commit', '-qam', 'Main');
  const window = await suite.windowOn(project.root);
  await window.openThread(/echo thread/);
  async function openMergeEditor() {
    expect((await project.cli('update', threadId)).stderr).toContain('conflict with main');
    await window.button('Open Merge Editor').click();
    await expect.poll(onDisk).toBe('base\n');
  }

  await openMergeEditor();
  expect((await project.cli('merge', threadId, '--commit')).stderr).toContain('stopped at conflicts in a.txt');
  await window.button('Abort').click();
  await window.dialogButton('Abort').click();
  await window.dialogButton('Close with Conflicts').click();
  await window.seeInChat('This work conflicts with main.', '.banner');
  expect([await window.tab(/Merging/).count(), onDisk()]).toEqual([0, 'thread\n']);

  await openMergeEditor();
  await window.page.getByText('Accept Current').first().click();
  // VS Code asks about a file that Auto Save has yet to write.
  await expect.poll(onDisk).toBe('thread\n');
  await window.page.locator('.tabs-container .tab.dirty').waitFor({ state: 'detached' });
  await window.page.getByRole('button', { name: 'Complete Merge' }).click();
  await window.seeInChat('The conflicts are resolved.', '.banner');
  await project.cli('merge', threadId, '--commit');
  expect(project.read('a.txt')).toBe('thread\n');
});

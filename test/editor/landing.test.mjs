import { expect, test } from 'vitest';
import { Project } from '../support/cliProject.mjs';
import { editorSuite } from '../support/editorSuite.mjs';

const suite = editorSuite(({ box }) => {
  box.useFakeAgent();
  box.write('home/.gitconfig', '[user]\nname = User\nemail = user@example.invalid\n');
});
const project = new Project(suite.box, { a: 'base\n' }).commitAll();
const start = async script => (await project.json('run', '--worktree', `sh ${script}`)).threadId;

test('selected threads merge in a click, and one that breaks the check stays out until the user overrules', async () => {
  await project.cli('check', 'if [ -e left ] && [ -e right ]; then echo Left meets right; exit 1; fi');
  for (const name of ['left', 'right', 'notes']) await start(`touch ${name}`);
  const window = await suite.windowOn(project.root);
  await window.showSidebar();
  for (const name of ['left', 'notes', 'right'])
    await window.row('Threads', `touch ${name}`).click({ modifiers: ['Control'] });
  await window.contextMenu(window.row('Threads', 'touch left'), 'Merge Worktree into Its Base');
  await window.toast('Merged 2 of 3 threads. Fails the check: "sh touch right".').waitFor();
  expect(project.git('ls-files', ':!.craft')).toBe('a\nleft\nnotes\n');
  await window.toast('Merged 2 of 3').getByRole('button', { name: 'Discard Merged' }).click();
  await expect.poll(() => project.git('worktree', 'list').trim().split('\n')).toHaveLength(2);

  await window.openThread(/touch right/);
  await window.seeInChat('Left meets right');
  await window.button('Merge Anyway').click();
  await window.seeInChat('Merged into main.', '.banner');
  await project.cli('check', '--off');
});

test('a typed message outlives the refusal of a hook, which can be skipped, and a left-out file can be included', async () => {
  await project.cli('setup', 'echo 1 > Cargo.lock');
  await start('echo new > a');
  suite.box.write('project/.git/hooks/commit-msg', '#!/bin/sh\necho Wrong form; exit 1\n', { mode: 0o755 });
  const window = await suite.windowOn(project.root);
  await window.openThread(/echo new/);
  await window.seeInChat('Left out: Cargo.lock', '.banner');
  await window.button('Include…').click();
  await window.choice('Cargo.lock').click();
  await window.page.keyboard.press('Enter');
  await window.seeInChat('2 files', '.totals');
  await window.button('Merge into main').click();
  await window.enter('My own words', 'Merge into main');
  await window.seeInChat('Wrong form', '.banner');
  await window.button('Edit Message…').click();
  await expect.poll(() => window.quickInput.inputValue()).toBe('My own words');
  await window.page.keyboard.press('Escape');
  await window.button('Skip Hooks').click();
  await window.seeInChat('Merged into main.', '.banner');
  expect(project.git('show', '--format=%s', '--name-only')).toBe('My own words\n\nCargo.lock\na\n');
});

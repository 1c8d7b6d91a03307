import fs from 'node:fs';
import { expect, test } from 'vitest';
import { chatSuite } from '../support/chatSuite.mjs';
import { Project } from '../support/cliProject.mjs';
import { makeRepository } from '../support/worktreeProject.mjs';

const { openChat, openDotcraftChat } = chatSuite();

async function openRepository(files) {
  let tree;
  const prepare = ({ box }) => void (tree = makeRepository(box, { '.gitignore': '.craft\n', ...files }));
  return { ...(await openChat({ prepare })), tree };
}

test('the first message makes the worktree as chosen, and its work is applied, taken out and merged', async () => {
  const { chat, user, tree } = await openRepository({ a: 'old\n' });
  tree.write({ draft: 'mine' });
  await user.command('newWorktreeThread');
  await chat.button('New Worktree: New worktree').click();
  await user.chooses('pick', 'Name the Branch');
  (await user.sees('input', 'Name of the Branch')).answer('topic');
  await chat.button('New Worktree: topic').waitFor();
  await chat.send('sh ls >listing');
  await user.chooses('dialog', 'Start Clean');
  await chat.seeInChat('Merge into main', '.banner');

  await chat.button('Worktree: topic').click();
  await user.chooses('pick', 'Apply to project');
  await chat.seeInChat('Applied to project.', '.banner');
  expect(tree.read('listing')).toBe('a\nlisting\n');
  await chat.button('Take It Out').click();
  await chat.button('Merge into main').click();
  (await user.sees('input', 'Merge into main')).answer('List the files');
  await chat.button('Discard Worktree').click();
  await chat.button('Unarchive').click();
  await chat.seeInChat("This thread's worktree has been removed.", '.banner');
  expect(tree.git('log', '--all', '--format=%s')).toBe('List the files\nStart\n');
  expect(tree.changes()).toBe('?? draft\n');
});

test.each([
  ['Go On Without It', '.agent', 'begun'],
  ['Let the Agent Fix It', '.user', /no such package[^]*Then do this:\s+say begun/],
])('a suggested set-up is shown whole, and after it fails %s goes on', async (button, row, text) => {
  const script = 'echo no such package; false';
  const { chat, user } = await openRepository({
    '.craft/environments/environment.json': JSON.stringify({ setup: { script } }),
  });
  await user.command('newWorktreeThread');
  await chat.send('say begun');
  expect((await user.chooses('dialog', 'Run It in New Worktrees')).detail).toContain(script);
  await chat.seeInChat('no such package', '.banner .output');
  await chat.seeInChat('the agent has not begun');
  await chat.button(button).click();
  await chat.seeInChat(text, row);
  await chat.chat.locator('.banner .output').waitFor({ state: 'detached' });
});

test('the threads of a project that was renamed are in its chat', async () => {
  const prepare = async ({ box, folder }) => {
    const old = new Project(box, { a: '' }, 'old').commitAll();
    await old.cli('run', '--worktree', 'say a');
    await old.cli('stop');
    fs.rmSync(folder, { recursive: true });
    fs.renameSync(old.root, folder);
  };
  const { chat } = await openChat({ prepare });
  await chat.recentThreads.getByText('say a').waitFor();
  expect(await chat.texts('.banner')).toEqual([]);
});

test('on DotCraft, archiving a worktree thread first says that the worktree goes', async () => {
  const inWorktree = ({ threads }) => (threads.get('thread_1').worktree = { id: '1', path: '/w', branchName: 'b' });
  const { chat, user, folder, server } = await openDotcraftChat('current', inWorktree);
  await chat.recentThreads.getByText('From Desktop').waitFor();
  const archiving = user.command('archiveThread', { path: folder, threadId: 'thread_1' });
  const dialog = await user.sees('dialog', 'Archive');
  expect(dialog.detail).toContain('removes its worktree');
  dialog.answer(undefined);
  await archiving;
  expect(server.threads.get('thread_1').status).not.toBe('archived');
});

test('Commit… commits a thread that has no worktree, with the drafted message', async () => {
  const { chat, user, tree } = await openRepository({ a: 'old\n' });
  tree.write({ a: 'mine\n' });
  await chat.send('sh touch added');
  await chat.button('Commit…').click();
  const box = await user.sees('input', 'Commit');
  box.answer(box.value);
  await user.sees('toast', 'Committed as');
  expect(tree.git('show', '--format=%s', '--name-only')).toBe('Sh touch added\n\nadded\n');
  expect(tree.changes()).toBe(' M a\n');
});

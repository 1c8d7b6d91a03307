import { expect, test } from 'vitest';
import { workbench } from '../fakes/vscode.mjs';
import { chatSuite } from '../support/chatSuite.mjs';
import { hangingHook, hangingScript } from '../support/hooks.mjs';
import { makeRepository } from '../support/worktreeProject.mjs';

const { openChat } = chatSuite();

async function openRepository() {
  let tree;
  const prepare = ({ box }) => void (tree = makeRepository(box, { '.gitignore': '.craft\n', a: 'old\n' }));
  return { ...(await openChat({ prepare })), tree };
}

async function commit(chat, user) {
  await chat.button('Commit…').click();
  (await user.sees('input', 'Commit')).answer('Work');
  await chat.seeInChat(/Committing: git commit[^]*Linting 3 files/, '.job');
}

test('a commit shows with its output in the chat and the tree, also after a reload, and stops from either', async () => {
  const { chat, sidebar, user, tree, box, folder } = await openRepository();
  const hook = hangingHook(box, tree.root);
  await chat.send('sh touch added');
  await commit(chat, user);
  await chat.page.reload();
  await chat.seeInChat('Linting 3 files', '.job');
  await chat.button('Stop').click();
  await chat.seeInChat(/Committing.*git commit.*Interrupted/, '.ended-job');
  expect(hook.isRunning()).toBe(false);
  await chat.button('Commit…').waitFor();
  expect(workbench.shown).toEqual([]);

  await commit(chat, user);
  sidebar.setVisible(false);
  await expect
    .poll(user.threadRows)
    .toMatchObject([{ description: 'Committing', offers: expect.arrayContaining(['busy']) }]);
  await user.command('stopThread', { path: folder, threadId: user.threadRows()[0].threadId });
  await user.sees('toast', 'nothing was committed');
  expect(tree.git('log', '--format=%s')).toBe('Start\n');
  expect(workbench.log).toEqual([]);
});

test('the end of a job is not announced as that of a turn', async () => {
  const { chat, user, tree, box, folders } = await openRepository();
  const hook = hangingHook(box, tree.root);
  const endedTurns = [];
  folders.on('turnEnded', (...[, , turn]) => endedTurns.push(turn.id));
  await chat.send('sh touch added');
  await commit(chat, user);
  hook.release();
  await user.sees('toast', 'Committed as');
  await chat.send('say afterwards');
  await chat.seeInChat('afterwards', '.agent');
  await expect.poll(() => new Set(endedTurns).size).toBe(2);
  expect(endedTurns).toHaveLength(2);
});

test('Skip ends a set-up, and the message that has waited for it goes on', async () => {
  const { chat, user, box, outside } = await openRepository();
  const setup = hangingScript(box);
  await (await outside({ isNew: true })).client.request('worktree/setup/update', { command: setup.script });
  await user.command('newWorktreeThread');
  await chat.send('say begun');
  await chat.seeInChat(/^Linting 3 files$/, '.job .output');
  await chat.button('Skip').click();
  await chat.seeInChat('begun', '.agent');
  expect(setup.isRunning()).toBe(false);
});

test('Run Check on a turn that failed shows its result below the failure, which can still be retried', async () => {
  const { chat, user, outside } = await openRepository();
  await chat.send('sh touch added ; fail');
  await chat.button('Retry').waitFor();
  await (await outside()).client.request('check/update', { command: 'echo All is well' });
  await user.command('runCheck');
  await chat.seeInChat(/All is well.*passed/, '.banner.error ~ * .check');
  await chat.button('Retry').waitFor();
  await expect.poll(user.threadRows).toMatchObject([{ icon: 'error' }]);
});

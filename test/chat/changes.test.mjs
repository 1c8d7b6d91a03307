import fs from 'node:fs';
import { expect, test } from 'vitest';
import { workbench } from '../fakes/vscode.mjs';
import { chatSuite } from '../support/chatSuite.mjs';
import { tick } from '../support/trackedFolder.mjs';

const { openChat } = chatSuite();

/** A thread whose first turn has changed a.txt and whose second has changed a.txt and b.txt. */
async function afterTwoTurns() {
  const opened = await openChat({ files: { 'a.txt': 'zero\n', 'b.txt': 'zero\n' } });
  const { chat } = opened;
  await chat.send('propose a.txt one');
  await chat.button('Allow All Edits in This Thread').click();
  await chat.seeInChat('Changed 1 file', '.changes');
  await chat.send('propose a.txt two ; propose b.txt two');
  await chat.seeInChat('2 files', '.totals');
  await expect.poll(() => chat.button('Undo Turn').count()).toBe(2);
  return opened;
}

test('Changed files is whole when a thread is opened again after many later steps', async () => {
  const { chat, user } = await openChat({ files: { 'a.txt': 'old\n' } });
  await chat.send('propose a.txt new ; items 250');
  await chat.button('Allow').click();
  await chat.seeInChat('Changed 1 file', '.changes');
  await user.command('newThread');
  await chat.recentThreads.getByRole('button').click();
  await chat.chat.locator('.older').waitFor();
  await expect.poll(() => chat.texts('.changes .file .name')).toEqual(['a.txt']);
});

test("the thread's totals stay above the composer, and Review opens all of its files", async () => {
  const { chat } = await afterTwoTurns();
  expect(await chat.texts('.totals .counts')).toEqual(['+2 −2']);
  const hiddenWidth = name => name.scrollWidth - name.clientWidth;
  expect(await chat.chat.locator('.totals summary .name').evaluate(hiddenWidth)).toBe(0);
  await chat.button('Review All').click();
  await expect
    .poll(() => workbench.executed.find(([id]) => id === '_workbench.openMultiDiffEditor')?.[1].resources)
    .toHaveLength(2);
});

test('a turn is undone and redone', async () => {
  const { chat, read } = await afterTwoTurns();
  await chat.button('Undo Turn').last().click();
  await chat.seeInChat('Undone: 2 files', '.changes');
  expect(read('a.txt')).toBe('one\n');
  await chat.button('Redo').click();
  await chat.seeInChat('Changed 2 files', '.changes');
  expect(read('a.txt')).toBe('two\n');
});

test("Undo to Here takes back the later turns too, and puts the turn's message into the box", async () => {
  const { chat, read } = await afterTwoTurns();
  await chat.button('Undo to Here').click();
  await expect.poll(() => chat.draft()).toBe('propose a.txt one');
  expect(['a.txt', 'b.txt'].map(read)).toEqual(['zero\n', 'zero\n']);
});

test('one file is reverted, and the list follows', async () => {
  const { chat, read } = await afterTwoTurns();
  await chat.button('Revert b.txt').click();
  await expect.poll(() => chat.texts('.totals summary .name')).toEqual(['1 file']);
  expect(['a.txt', 'b.txt'].map(read)).toEqual(['two\n', 'zero\n']);
});

test('a file that another thread has changed too is marked', async () => {
  const { chat, outside } = await afterTwoTurns();
  const other = await outside({ isNew: true });
  await other.start('propose b.txt three');
  await other.decide('accept');
  await other.ended();
  await chat.chat.locator('.totals summary .name').click();
  const marked = chat.chat.locator('.totals .file', {
    has: chat.chat.getByLabel('Another thread changed this file too'),
  });
  await expect.poll(() => marked.locator('.name').allInnerTexts()).toEqual(['b.txt']);
});

test('a turn that could not be recorded says that it cannot be undone', async () => {
  const prepare = ({ box }) => {
    box.env.PATH = box.bin;
    box.write('home/.profile', `export PATH=${box.bin}\n`);
  };
  const { chat } = await openChat({ files: { 'a.txt': 'old\n' }, prepare });
  await chat.send('propose a.txt new');
  await chat.button('Allow').click();
  await chat.seeInChat('This turn cannot be undone: git is not installed', '.changes');
  expect(await chat.button('Undo Turn').count()).toBe(0);
});

test('Fork from Here goes on in a new thread that ends with that turn', async () => {
  const { chat, user } = await openChat();
  for (const word of ['kept', 'dropped']) await chat.send(`say ${word}`);
  await expect.poll(() => chat.button('Fork from Here').count()).toBe(2);
  await chat.button('Fork from Here').first().click();
  await expect.poll(() => chat.texts('.agent')).toEqual(['kept']);
  await chat.send('report');
  await chat.seeInChat(/"prompt".*kept/, '.agent');
  expect((await chat.texts('.agent')).join()).not.toContain('dropped');
  expect(user.threadRows()).toHaveLength(2);
});

test('Edit and Resend offers to undo the files, and puts the message into the box of a fork', async () => {
  const { chat, user, folder } = await afterTwoTurns();
  await chat.button('Edit and Resend').last().click();
  await user.chooses('dialog', 'Undo the Files');
  await expect.poll(() => chat.draft()).toBe('propose a.txt two ; propose b.txt two');
  await expect.poll(() => chat.texts('.user p')).toEqual(['propose a.txt one']);
  expect(fs.readFileSync(`${folder}/b.txt`, 'utf8')).toBe('zero\n');
});

test("what changed meanwhile is listed apart with why, and one click makes it the turn's", async () => {
  const { chat, folder, read } = await openChat({ files: { 'a.txt': 'old\n', 'b.txt': 'old\n' } });
  await chat.send('propose a.txt new');
  await chat.button('Allow').waitFor();
  await tick();
  fs.writeFileSync(`${folder}/b.txt`, 'mine\n');
  await chat.button('Allow').click();
  await chat.seeInChat(/b.txt[^]*changed while the turn waited for you/, '.meanwhile');
  await chat.button('Include').click();
  await chat.seeInChat(/Changed 2 files[^]*included by you/, '.changes');
  await chat.button('Undo Turn').click();
  await expect.poll(() => ['a.txt', 'b.txt'].map(read)).toEqual(['old\n', 'old\n']);
});

import { expect, test } from 'vitest';
import { workbench } from '../fakes/vscode.mjs';
import { chatSuite, emit } from '../support/chatSuite.mjs';

const { openChat } = chatSuite();

test('two messages typed in a row into a new thread go in order, to one thread', async () => {
  const { chat, user } = await openChat();
  await chat.composer.pressSequentially('say hi\nsay ok\n');
  expect(await chat.draft()).toBe('');
  await chat.seeInChat('ok', '.agent');
  expect(await chat.texts('.user p')).toEqual(['say hi', 'say ok']);
  expect(user.threadRows()).toHaveLength(1);
});

test('messages sent with no pause during a turn are all queued, in order, and the box empties at once', async () => {
  const { chat, box } = await openChat();
  await chat.send('say started ; wait go');
  await chat.seeInChat('started', '.agent');
  const messages = ['say one', 'say two', 'say three', 'say four'];
  for (const message of messages) {
    await chat.page.keyboard.insertText(message);
    await chat.page.keyboard.press('Enter');
    expect(await chat.draft()).toBe('');
  }
  await expect.poll(() => chat.texts('.queue li .name')).toEqual(messages);
  box.write('project/go', '');
  await expect.poll(() => chat.texts('.agent')).toEqual(['started', 'one', 'two', 'three', 'four']);
});

test('@ completes files and folders at the caret, and the paths stay in the sentence', async () => {
  const { chat } = await openChat({ files: { 'src/alpha.ts': '', 'my docs/beta.md': '' } });
  await chat.composer.fill('report ; say from  to ');
  await chat.composer.pressSequentially('@mydo');
  await chat.chat.getByRole('option', { selected: true, name: 'my docs/' }).waitFor();
  await chat.composer.press('Enter');
  await chat.composer.evaluate(box => box.setSelectionRange(18, 18));
  await chat.page.keyboard.type('@alp');
  await chat.chat.getByRole('option', { name: 'alpha.ts' }).click();
  const sentence = 'report ; say from @src/alpha.ts  to @"my docs/"';
  expect((await chat.draft()).trim()).toBe(sentence);
  await chat.composer.press('Enter');
  await chat.seeInChat('resource_link', '.agent');
  await chat.turnEnds();
  expect(await chat.texts('.user a')).toEqual(['@src/alpha.ts', '@"my docs/"']);
  await chat.button('Copy Answer').click();
  await expect.poll(() => workbench.clipboard).toContain('"prompt"');
  const { prompt } = JSON.parse(workbench.clipboard.slice(0, workbench.clipboard.lastIndexOf('}') + 1));
  expect(prompt).toMatchObject([{ text: sentence }, { name: 'src/alpha.ts' }, { name: 'my docs/' }]);
});

test("/ lists the agent's commands with their hints and descriptions", async () => {
  const { chat } = await openChat();
  const availableCommands = [
    { name: 'review', description: 'Reviews a file', input: { hint: 'file' } },
    { name: 'compact', description: 'Frees context' },
  ];
  await chat.send(`${emit('available_commands_update', { availableCommands })} ; say listed`);
  await chat.seeInChat('listed', '.agent');
  await chat.composer.pressSequentially('/re');
  await expect.poll(() => chat.texts('[role="option"]')).toEqual(['/review file Reviews a file']);
  await chat.composer.press('Tab');
  expect(await chat.draft()).toBe('/review ');
});

test("Up recalls earlier messages, and never replaces the user's own text", async () => {
  const { chat } = await openChat();
  for (const word of ['older', 'newer']) await chat.send(`say ${word}`);
  await chat.seeInChat('newer', '.agent');
  const after = async key => (await chat.composer.press(key), chat.draft());
  expect(await after('ArrowUp')).toBe('say newer');
  expect(await after('ArrowUp')).toBe('say older');
  expect(await after('ArrowDown')).toBe('say newer');
  await chat.composer.fill('my own');
  expect(await after('ArrowUp')).toBe('my own');
});

test('a text file that is dropped from outside the editor is attached, and a binary one is refused', async () => {
  const { chat } = await openChat();
  const drop = (name, content) =>
    chat.composer.evaluate(
      (box, file) => {
        const dataTransfer = new DataTransfer();
        dataTransfer.items.add(new File([file.content], file.name));
        box.dispatchEvent(new DragEvent('drop', { dataTransfer, bubbles: true }));
      },
      { name, content },
    );
  await drop('notes.txt', 'words');
  await chat.button('Remove notes.txt').waitFor();
  await drop('a.bin', '\0');
  await chat.seeInChat('a.bin is neither text nor an image.', '.banner');
  expect(await chat.texts('.chips .name')).toEqual(['notes.txt']);
});

test('a message past the limit is refused, and stays in the box', async () => {
  const { chat } = await openChat();
  await chat.send('say first');
  await chat.seeInChat('first', '.agent');
  // Three bytes each, in lines that a browser lays out quickly.
  const text = `say ${`${'€'.repeat(999)}\n`.repeat(1450)}`;
  await chat.composer.evaluate((box, value) => void (box.value = value), text);
  await chat.composer.press('Enter');
  await chat.seeInChat('larger than 4 MiB', '.banner');
  expect(await chat.composer.evaluate(box => box.value.length)).toBe(text.length);
});

test('the meter shows how full the context is and the cost, and warns before it is full', async () => {
  const { chat } = await openChat();
  const usage = used => emit('usage_update', { used, size: 1000, cost: { amount: 0.42, currency: 'USD' } });
  await chat.send(usage(250));
  await expect.poll(() => chat.texts('.meter')).toEqual(['25% · $0.42']);
  expect(await chat.texts('.nearly-full')).toEqual([]);
  await chat.send(usage(850));
  await chat.seeInChat('The context is nearly full', '.nearly-full');
});

test.each([
  [
    'it names the packages of the project',
    { 'package.json': '{"devDependencies":{"@types/node":"20"}}', 'types.ts': '' },
  ],
  ['a file matches only by scattered letters', { 'tiny-pieces.js': '' }],
])('Enter sends a word after @ as it was typed where %s', async (_, files) => {
  const { chat } = await openChat({ files });
  await chat.composer.pressSequentially('say upgrade @types');
  await chat.chat.getByRole('option').first().waitFor();
  await chat.composer.press('Enter');
  await expect.poll(() => chat.texts('.agent')).toEqual(['upgrade @types']);
});

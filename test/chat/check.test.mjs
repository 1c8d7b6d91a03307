import { expect, test } from 'vitest';
import { chatSuite } from '../support/chatSuite.mjs';
import { makeRepository } from '../support/worktreeProject.mjs';

const { openChat } = chatSuite();

test('a pass with deleted tests names them in the chat and the tree, and is no plain pass', async () => {
  const tests = Object.fromEntries(['sum', 'parse'].map(name => [`${name}.test.js`, `test('${name}', ${name});\n`]));
  const prepare = ({ box }) => void makeRepository(box, { '.gitignore': '.craft\n', ...tests });
  const { chat, sidebar, user, outside } = await openChat({ prepare });
  await (await outside()).client.request('check/update', { command: 'true' });
  await chat.send('sh rm sum.test.js parse.test.js');
  await chat.seeInChat(/Passed, but tests were changed[^]*parse\.test\.js, sum\.test\.js/, '.check-result');
  sidebar.setVisible(false);
  await expect
    .poll(user.threadRows)
    .toContainEqual(expect.objectContaining({ icon: 'beaker', description: expect.stringContaining('tests changed') }));
});

test('the offer of a check stays through a first task, and says that its changes are not checked', async () => {
  const { chat, box, folder } = await openChat({ files: { 'package.json': '{"scripts":{"test":"node test.js"}}' } });
  await chat.button('Use as Check').waitFor();
  await chat.send('say begun ; wait go ; sh touch a');
  await chat.seeInChat('begun', '.agent');
  expect(await chat.button('Use as Check').isVisible()).toBe(true);
  box.write(`${folder}/go`, '');
  await chat.seeInChat('These changes are not checked. Run npm test', '.banner');
  await chat.button('No').click();
  await chat.button('Use as Check').waitFor({ state: 'detached' });
});

test('a thread that has ended elsewhere is named above the chat, and a click opens it', async () => {
  const { chat, box, folder } = await openChat();
  await chat.send('say mine');
  await chat.seeInChat('mine', '.agent');
  await box.cli(['run', 'say other'], { cwd: folder });
  await chat.chat.locator('.ended').filter({ hasText: 'say other' }).click();
  await expect.poll(() => chat.texts('.agent')).toEqual(['other']);
});

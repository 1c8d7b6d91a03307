import { expect, test } from 'vitest';
import { Project } from '../support/cliProject.mjs';
import { editorSuite } from '../support/editorSuite.mjs';
import { hangingHook } from '../support/hooks.mjs';

const suite = editorSuite(({ box }) => {
  box.useFakeAgent();
  box.write('home/.gitconfig', '[user]\nname = User\nemail = user@example.invalid\n');
});
const shop = new Project(
  suite.box,
  {
    'package.json': '{"scripts":{"test":"node test.js"}}',
    'test.js': "require('assert').equal(require('./sum'), 3, 'The sum is wrong');",
    'sum.js': 'module.exports = 3;\n',
  },
  'shop',
).commitAll();
const typed = new Project(
  suite.box,
  { 'a.ts': 'export const old: number = "one";\n', 'b.ts': 'export {};\n' },
  'typed',
);

test('three threads that were left are told apart at a glance: one passed, one failed and one waits', async () => {
  const first = await suite.windowOn(shop.root);
  await first.newThread();
  await first.button('Use as Check').click();
  await expect.poll(() => shop.json('check')).toMatchObject({ command: 'npm test' });
  await first.close();
  const passed = await shop.json('run', 'sh echo Usage >README.md');
  await shop.cli('run', '--worktree', 'sh echo module.exports=4 >sum.js');
  await shop.cli('run', '--detach', 'run deploy');
  await shop.waiting();

  const window = await suite.windowOn(shop.root);
  await window.showSidebar();
  const rows = window.pane('Threads').getByRole('treeitem');
  await expect
    .poll(async () => (await rows.allTextContents()).map(text => text.replace(/(?<=deploy).*/, '')))
    .toEqual([
      ...['Needs You1', 'run deploy'],
      ...['Failed1', 'sh echo module.expo…check failed'],
      ...['Ready to Review1', 'sh echo Usage >README.md'],
    ]);
  await window.page.locator('.activitybar a[aria-label^="DotCraft"][aria-label*="1 waiting, 2 unread"]').waitFor();

  await window.openThread('sh echo module');
  await window.seeInChat('The sum is wrong', '.check');
  await window.seeInChat('Check failed', '.check-result');
  await window.button('Merge into main').click();
  await window.enter('Sum', 'Merge into main · check failed');
  await window.seeInChat('main fails the check with this work', '.banner');
  await window.button('Ask the Agent to Fix It').waitFor();

  await window.openThread('sh echo Usage');
  await window.seeInChat('Check passed', '.check-result');
  await window.threadIn('Ready').waitFor({ state: 'detached' });
  expect((await shop.json('threads')).find(({ id }) => id === passed.threadId).attention).toBe('none');
  shop.write('sum.js', 'module.exports = 1 + 2;\n');
  await window.seeInChat('Passed, but the files have changed', '.check-result');
  await window.button('Run Check').click();
  await window.seeInChat('Check passed', '.check-result');
});

test("a commit from a terminal shows with its hook's output, also after a reload, and its row stops it", async () => {
  const window = await suite.windowOn(shop.root);
  shop.git('config', 'user.name', 'User');
  shop.git('config', 'user.email', 'user@example.invalid');
  hangingHook(suite.box, shop.root);
  const { threadId } = await shop.json('run', 'sh touch notes');
  await window.openThread('sh touch notes');
  const committing = shop.cli('commit', threadId);
  await window.seeInChat('Linting 3 files', '.job');
  await window.reload();
  await window.seeInChat('Linting 3 files', '.job');
  await window.rowAction('Threads', /sh touch notes.*Committing/, 'Stop');
  expect((await committing).code).toBe(130);
  await window.seeInChat('Interrupted', '.ended-job');
});

test('a TypeScript error that a turn brings is listed, and one that was there before is not', async () => {
  const window = await suite.windowOn(typed.root);
  await window.openFile('a.ts');
  await window.page.locator('.squiggly-error').waitFor();
  await window.newThread();
  await window.send(`sh sed -i '1i export const fresh: string = 2;' a.ts && echo 'missing();' >>b.ts`);
  await window.seeInChat('1 new error', '.problems');
  expect(await window.texts('.problems .place')).toEqual(['a.ts:1']);

  await window.chat.locator('.totals:not(.problems) summary .name').click();
  await window.button('Look for Errors').click();
  await window.seeInChat('2 new errors', '.problems');
  await window.send('sh echo // note >>a.ts');
  await window.seeInChat('Changed 1 file', '.changes');
  await window.seeInChat('2 new errors', '.problems');
  await window.button('Send to Agent').click();
  await window.seeInChat(
    /a\.ts:1: Type 'number' is not .*\nb\.ts:2: Cannot find name 'missing'\. \(ts 2304\)/,
    '.user',
  );
});

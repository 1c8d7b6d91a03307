// Plays the manual's first task on the real Gemini CLI, and takes its pictures.
import { Project } from '../support/cliProject.mjs';
import { Editor } from '../support/editor.mjs';
import { Sandbox, until } from '../support/sandbox.mjs';
import { startModel, useGemini } from '../support/scriptedModel.mjs';
import { inRoot, packageExtension } from '../../scripts/project.mjs';

const TASK = 'Count the quantity in the total';
const files = {
  'package.json': '{ "type": "module", "scripts": { "test": "node test/total.test.js" } }\n',
  'src/total.js':
    'export function total(items) {\n  let sum = 0;\n  for (const item of items) {\n    sum += item.price;\n  }\n  return sum;\n}\n',
  'test/total.test.js':
    "import { total } from '../src/total.js';\n\nconst sum = total([{ price: 5 }]);\nif (sum !== 5) {\n  console.error(`FAIL one item: expected 5, got ${sum}`);\n  process.exit(1);\n}\n",
};

function script(model) {
  const edit = (from, to) => [{ edit: { file: 'src/total.js', from, to } }];
  model.on(TASK, edit('item.price', 'item.price * item.quantity'), ['Each price is now multiplied by its quantity.']);
  model.on('FAIL one item', edit('item.quantity', '(item.quantity ?? 1)'), ['An item with no quantity counts once.']);
  model.on('Round prices to cents', edit('return sum', 'return sum.toFixed(2)'), ['Done.']);
  model.on('got 5.00', ['The test wants a number, and I would rather not change it unasked.']);
  model.on('Update the dependencies', [{ run: 'npm update' }]);
}

async function play(editor, project) {
  const shoot = async (window, name) => {
    await window.page.mouse.move(0, 0);
    await window.page.screenshot({ path: inRoot('docs', `${name}.png`), animations: 'disabled' });
  };
  const open = async () => {
    const window = await editor.open(project.root);
    await window.page.setViewportSize({ width: 1280, height: 720 });
    await window.status.waitFor();
    await window.showSidebar();
    return window;
  };
  const first = await open();
  await until(() => project.box.appServers().length > 0);
  await first.pane('Threads').waitFor();
  await first.command('DotCraft: New Thread in Worktree');
  await first.composerHasFocus();
  await first.resizeChat(400);
  await first.composer.fill(TASK);
  await first.chat.locator('.banner.warning button').click();
  await first.chat.locator('.banner .output').waitFor();
  await shoot(first, 'first-start');
  await first.chat.locator('.banner button').first().click();
  await first.chat.locator('.banner').waitFor({ state: 'detached' });
  await first.composer.fill('');
  await first.close();

  await project.cli('run', '--worktree', '--allow-edits', 'Round prices to cents');
  await project.cli('run', '--detach', 'Update the dependencies');
  await project.waiting();
  await project.json('run', '--worktree', '--allow-edits', TASK);
  const window = await open();
  const thread = window.page.getByRole('treeitem').filter({ hasText: 'Count the' });
  await thread.waitFor();
  await window.page.locator('.notification-toast').waitFor();
  await window.clearNotifications();
  await shoot(window, 'first-return');
  await thread.click();
  await window.chat.locator('.check-result').waitFor();
  await window.resizeChat(400);
  await window.button('Review All').click();
  await window.page.locator('.line-insert').first().waitFor();
  await shoot(window, 'first-review');
  await window.chat.locator('.banner button.primary').click();
  await window.quickInput.waitFor();
  await shoot(window, 'first-merge');
  await window.page.keyboard.press('Enter');
  await until(() => project.read('src/total.js').includes('?? 1'));
}

packageExtension();
const box = new Sandbox();
try {
  const model = await startModel(box);
  useGemini(box, model);
  script(model);
  box.write('home/.gitconfig', '[user]\n\tname = Test\n\temail = test@example.com\n');
  const settings = { 'workbench.colorTheme': 'Default Dark Modern', 'diffEditor.renderSideBySide': false };
  await play(await Editor.start(box, { settings }), new Project(box, files, 'shop').commitAll());
} finally {
  await box.dispose();
}

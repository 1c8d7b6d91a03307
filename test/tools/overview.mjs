// Takes the README's picture, of a morning with a thread in each state, on the real Gemini CLI. With a FOLDER, it also puts
// that there in each theme, width and language. Usage: overview.mjs [FOLDER]
import path from 'node:path';
import { Project } from '../support/cliProject.mjs';
import { Editor } from '../support/editor.mjs';
import { Sandbox } from '../support/sandbox.mjs';
import { gate, startModel, useGemini } from '../support/scriptedModel.mjs';
import { inRoot, packageExtension } from '../../scripts/project.mjs';

const [looks] = process.argv.slice(2);
const files = {
  'package.json': '{ "type": "module", "scripts": { "test": "node --test" } }\n',
  'README.md': '# Shop\n\nA cart.\n',
  'src/total.js': 'export function total(items) {\n  return items.reduce((sum, item) => sum + item.price, 0);\n}\n',
  'src/tax.js': 'export const tax = sum => sum / 5;\n',
  'test/shop.test.js': `import assert from 'node:assert';
import { test } from 'node:test';
import { tax } from '../src/tax.js';
import { total } from '../src/total.js';

test('total', () => assert.equal(total([{ price: 5 }]), 5));
test('tax', () => assert.equal(tax(10), 2));
`,
};
const themes = [
  ['light', 'Light Modern', 'vscode-light'],
  ['contrast', 'Dark High Contrast', 'vscode-high-contrast'],
  ['dark', 'Dark Modern', 'vscode-dark:not(.vscode-high-contrast)'],
];
const edit = (file, from, to) => ({ edit: { file, from, to } });
const READY = 'Count the quantity in the total';

async function leaveThreads(project, model) {
  async function run(task, steps, ...flags) {
    model.on(task, steps, [
      task === READY ? 'Each price is now multiplied by its quantity, which is 1 if it is missing.' : 'Done.',
    ]);
    return JSON.parse((await project.cli('run', '--worktree', '--allow-edits', '--json', ...flags, task)).stdout)
      .threadId;
  }
  await project.cli('check', 'npm test');
  const merged = await run('Describe the shop', [edit('README.md', 'A cart.', 'A cart, with taxes.')]);
  await run('Reword the README', [edit('README.md', 'A cart.', 'A small cart.')]);
  await project.cli('merge', merged, '--commit');
  await run('Lower the tax rate', [
    edit('src/tax.js', '5', '10'),
    edit('test/shop.test.js', "test('tax'", "test.skip('tax'"),
  ]);
  await run('Format the tax', [edit('src/tax.js', 'sum / 5', "'$' + sum / 5")]);
  await run(READY, [edit('src/total.js', 'item.price', 'item.price * (item.quantity ?? 1)')]);
  await run('Add discount codes', ['Let me look.', gate()], '--detach');
  await run('Update the dependencies', [{ run: 'npm update' }], '--detach');
  await run('Remove unused exports', [], '--at', '2h');
  await project.waiting();
}

async function look(editor, project, language) {
  const window = await editor.open(project.root, { language });
  const shoot = async file => {
    await window.page.mouse.move(0, 0);
    await window.page.screenshot({ path: file, animations: 'disabled' });
  };
  await window.page.setViewportSize({ width: 1280, height: 720 });
  await window.status.waitFor();
  await window.showSidebar();
  await window.page.getByRole('treeitem').filter({ hasText: 'Count the' }).click();
  await window.chat.locator('.work .banner button').first().waitFor();
  // Once it has been seen, its row moves when the view is next shown.
  await window.command('View: Show Explorer');
  await window.showSidebar();
  await window.clearNotifications();
  await window.resizeChat(380);
  await window.chat.locator('.totals .end button').click();
  await window.page.locator('.line-insert').first().waitFor();
  if (!language) await shoot(inRoot('docs/screenshot.png'));
  for (const [name, theme, bodyClass] of looks ? themes : []) {
    await window.page.setViewportSize({ width: 1500, height: 760 });
    await window.useTheme(theme, bodyClass);
    for (const width of [900, 300]) {
      await window.resizeChat(width);
      await shoot(path.resolve(looks, `${language ?? 'en'}-${name}-${width}.png`));
    }
  }
  await window.close();
}

packageExtension();
const box = new Sandbox();
try {
  const model = await startModel(box);
  useGemini(box, model);
  box.write('home/.gitconfig', '[user]\n\tname = Test\n\temail = test@example.com\n');
  const project = new Project(box, files, 'shop').commitAll();
  box.write('home/.gemini/trustedFolders.json', JSON.stringify({ [project.root]: 'TRUST_FOLDER' }));
  await leaveThreads(project, model);
  const editor = await Editor.start(box, {
    settings: { 'workbench.colorTheme': 'Default Dark Modern', 'diffEditor.renderSideBySide': false },
  });
  for (const language of looks ? [undefined, 'zh-cn'] : [undefined]) await look(editor, project, language);
} finally {
  await box.dispose();
}

// Takes the README's screenshot, and the same scene in each theme and in a narrow sidebar, into the folder given.
import path from 'node:path';
import { Editor } from '../support/editor.mjs';
import { Sandbox } from '../support/sandbox.mjs';
import { startModel, useGemini } from '../support/scriptedModel.mjs';
import { inRoot, packageExtension } from './project.mjs';

const target = path.resolve(process.argv[2] ?? inRoot('out'));
const cart = `export function total(items) {
  let sum = 0;
  for (const item of items) {
    sum += item.price;
  }
  return sum;
}

export function count(items) {
  return items.reduce((n, item) => n + item.quantity, 0);
}
`;

packageExtension();
const box = new Sandbox();
try {
  const model = await startModel(box);
  useGemini(box, model);
  const folder = box.workspace('shop', { 'src/cart.js': cart });
  const file = path.join(folder, 'src/cart.js');
  model.on(
    'Why is the total too low?',
    [{ thought: 'I should read the cart first.' }, { read: file }],
    [
      '`total` in `src/cart.js:4` ignores the **quantity**:\n\n```js\nsum += item.price * item.quantity; // 2 × 5 = 10\n```',
      { edit: { file, from: 'sum += item.price;', to: 'sum += item.price * item.quantity;' } },
    ],
    [{ run: 'ls src | wc -l && touch .checked' }],
    ['Fixed. Each line now counts:\n\n- its price\n- times its quantity'],
  );
  await box.connect(box.workspace('billing-api'));
  const editor = await Editor.start(box, {
    settings: { 'workbench.colorTheme': 'Dark Modern', 'diffEditor.renderSideBySide': false },
  });
  const window = await editor.open(folder);
  const shoot = async name => {
    await window.page.mouse.move(900, 700);
    await window.page.screenshot({ path: path.join(target, `${name}.png`), animations: 'disabled' });
  };
  await window.seeStatus('Connected');
  await window.newThread();
  await window.widenSidebar(440);
  await shoot('empty');
  await window.send('Why is the total too low?');
  await window.chat.locator('.prompt .file').click();
  await window.page.locator('.monaco-diff-editor .line-insert').first().waitFor();
  await shoot('screenshot');
  await window.button('Allow').click();
  await window.seeInChat('Run this command?', '.prompt');
  const useTheme = async (theme, bodyClass) => {
    await window.command('Preferences: Color Theme');
    await window.choice('Dark Modern').waitFor();
    await window.quickInput.fill(theme);
    await window.choice(theme).click();
    await window.chat.locator(`body.${bodyClass}`).waitFor();
  };
  await useTheme('Dark High Contrast', 'vscode-high-contrast');
  await shoot('contrast');
  await useTheme('Light Modern', 'vscode-light');
  await shoot('light');
  await window.widenSidebar(220);
  await shoot('narrow');
  await window.button('Allow').click();
  await window.widenSidebar(320);
  await window.seeInChat('Changed files');
  await window.chat.locator('.tool.command summary').click();
  await shoot('finished');
} finally {
  await box.dispose();
}

// Plays a lifelike turn on the real Gemini CLI, and takes the README's screenshot and the chat in each theme and width.
// Usage: screenshots.mjs [FOLDER] [LANGUAGE]
import path from 'node:path';
import { Editor } from '../support/editor.mjs';
import { scriptShopTask, shopFiles, shopTask } from '../support/lifelikeTurn.mjs';
import { Sandbox, until } from '../support/sandbox.mjs';
import { startModel, useGemini } from '../support/scriptedModel.mjs';
import { inRoot, packageExtension } from '../../scripts/project.mjs';

const [target = inRoot('out'), language] = process.argv.slice(2);
const themes = [
  ['light', 'Light Modern', 'vscode-light'],
  ['contrast', 'Dark High Contrast', 'vscode-high-contrast'],
  ['dark', 'Dark Modern', 'vscode-dark:not(.vscode-high-contrast)'],
];

async function play(window, pause) {
  const shoot = async (name, subject = window.page.locator('.part.auxiliarybar')) => {
    await window.page.mouse.move(0, 0);
    await subject.screenshot({ path: path.resolve(target, `${name}.png`), animations: 'disabled' });
  };
  const inEachLook = async scene => {
    for (const [name, theme, bodyClass] of themes) {
      await window.useTheme(theme, bodyClass);
      for (const width of [900, 300]) {
        await window.resizeChat(width);
        await shoot(`${scene}-${name}-${width}`);
      }
    }
  };
  /** Takes the widest permission that each card offers, until `end` shows. */
  const allowUntil = async end => {
    const standing = window.chat.locator('.standing button:enabled');
    await until(async () => (await end.count()) > 0 || (await standing.click({ timeout: 1000 })));
  };

  await window.status.waitFor();
  await window.showSidebar();
  await window.page.keyboard.press("Control+'");
  await window.composerHasFocus();
  await window.resizeChat(300);
  await window.chat.locator('.keys').waitFor();
  await shoot('empty');
  await window.composer.pressSequentially('The total in @tot');
  await window.chat.getByRole('option').first().waitFor();
  await shoot('mention');
  await window.send(shopTask);
  await window.chat.locator('.prompt .primary:enabled').waitFor();
  await inEachLook('edit');
  await window.resizeChat(420);
  await window.chat.locator('.prompt .file').click();
  await window.page.locator('.monaco-diff-editor .line-insert').first().waitFor();
  await shoot('proposal', window.page);
  await window.resizeChat(300);
  await allowUntil(window.chat.locator('.prompt .scrolls > pre'));
  await window.chat.locator('.prompt .primary:enabled').waitFor();
  await shoot('command');
  await allowUntil(window.chat.locator('.step', { hasText: 'total.test.js' }).and(window.chat.locator('.edit.done')));
  await window.send('Also mention it in the changelog');
  await window.chat.locator('.queue').waitFor();
  await inEachLook('running');
  await window.chat.locator('.queue .codicon-close').click();
  pause.open();
  await allowUntil(window.chat.locator('.changes'));
  await inEachLook('finished');
  await window.resizeChat(480);
  await window.chat.locator('.changes .link').first().click();
  await window.page.locator('.multiDiffEntry .line-insert').nth(3).waitFor();
  await window.page.getByText('Analyzing').waitFor({ state: 'detached' });
  await shoot('screenshot', window.page);
  await window.chat.locator('.fold').click();
  await window.chat.locator('.edit.done summary').first().click();
  await shoot('steps', window.page);
}

packageExtension();
const box = new Sandbox();
try {
  const model = await startModel(box);
  useGemini(box, model);
  const folder = box.workspace('shop', shopFiles);
  await box.connect(box.workspace('billing-api'));
  for (const task of ['Explain the checkout', 'Plan gift cards']) await box.cli(['run', task], { cwd: folder });
  const settings = { 'workbench.colorTheme': 'Dark Modern', 'diffEditor.renderSideBySide': false };
  const editor = await Editor.start(box, { settings });
  const window = await editor.open(folder, { language });
  await window.page.setViewportSize({ width: 1500, height: 900 });
  await play(window, scriptShopTask(model, folder)).catch(async error => {
    await window.page.screenshot({ path: path.resolve(target, 'failure.png') });
    throw error;
  });
} finally {
  await box.dispose();
}

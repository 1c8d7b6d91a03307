import path from 'node:path';
import { expect, test } from 'vitest';
import { Project } from '../support/cliProject.mjs';
import { editorSuite } from '../support/editorSuite.mjs';
import { until } from '../support/sandbox.mjs';
import { startModel, useGemini } from '../support/scriptedModel.mjs';

let model;
const suite = editorSuite(async ({ box }) => {
  useGemini(box, (model = await startModel(box)));
  return { settings: { 'comments.openView': 'never', 'diffEditor.renderSideBySide': false } };
});
const project = new Project(suite.box, { 'cart.txt': 'cart\n', 'price.txt': 'price\n' }).commitAll();
const write = (file, content) => ({ write: { file: path.join(project.root, file), content } });

const lineWith = ({ page }, text) => page.locator('.editor.modified .view-line').filter({ hasText: text }).first();
const widgetWith = ({ page }, text) => page.locator('.review-widget').filter({ hasText: text });
const statusItem = ({ page }, text) => page.locator('.statusbar-item').filter({ hasText: text });

async function type(window, text, button) {
  const { page } = window;
  await page.locator('.review-widget .monaco-editor.focused').waitFor();
  await page.keyboard.press('Control+A');
  await page.keyboard.insertText(text);
  await page.locator('.review-widget .monaco-button:not(.disabled):visible').getByText(button).click();
  await widgetWith(window, 'Not sent yet').locator('.comment-body:visible').getByText(text).waitFor();
}

async function comment(window, code, text) {
  const { page } = window;
  // The `+` shows only beside the pointer.
  await until(async () => {
    await lineWith(window, code).hover({ position: { x: 5, y: 8 } });
    const [line, plus] = await Promise.all(
      [lineWith(window, code), page.locator('.editor.modified .comment-range-glyph.line-hover').last()].map(found =>
        found.boundingBox({ timeout: 2000 }).catch(() => {}),
      ),
    );
    if (!line || !plus || Math.abs(line.y - plus.y) > 4) return false;
    await page.mouse.click(plus.x + plus.width / 2, plus.y + plus.height / 2);
    return true;
  });
  await type(window, text, 'Add Comment');
}

const toldTo = prompt => until(() => model.requests.findLast(request => request.prompt === prompt)?.history);
const asJson = text => JSON.stringify(text).slice(1, -1);

test('comments on three lines of two files outlast a reload, reach the model paired, and the review follows the fix', async () => {
  model.on('Add tax', [write('cart.txt', 'cart\nsubtotal\ntotal\n'), write('price.txt', 'price\nrate\n')], ['Added.']);
  model.on('these 3 review comments', [write('price.txt', 'price\npercentage\n')], ['Mended.']);
  await project.cli('run', '--allow-edits', 'Add tax');
  const window = await suite.windowOn(project.root);
  await window.openThread('Add tax');
  await window.button('Review').click();
  // A lens that arrives between aiming and clicking would move the comment to another line.
  await window.page.locator('.codelens-decoration a:visible').getByText('Mark as Viewed').nth(1).waitFor();
  await comment(window, /^rate/, 'Rename this');
  await comment(window, /^total/, 'Round it');
  await comment(window, /^subtotal/, 'A typo');
  await widgetWith(window, 'A typo').getByText('A typo').hover();
  await widgetWith(window, 'A typo').getByRole('button', { name: 'Edit Comment' }).click();
  await type(window, 'Leave out shipping', 'Save Comment');

  await window.reload();
  await window.openThread('Add tax');
  await window.button('Review').click();
  await widgetWith(window, 'Leave out shipping').waitFor();
  await statusItem(window, 'Send 3 Comments').click();
  expect(await toldTo('these 3 review comments')).toContain(
    asJson('1. cart.txt:2\n> subtotal\nLeave out shipping\n\n2. cart.txt:3\n> total\nRound it\n\n') +
      asJson('3. price.txt:2\n> rate\nRename this'),
  );
  await widgetWith(window, 'Rename this').waitFor({ state: 'detached' });

  await window.tab('Thread: Add tax').waitFor();
  // The tab takes its new title while it still shows the turn's editors, whose lenses are about to go.
  const ofThread = '.editor.modified .monaco-editor[data-uri*="price.txt"]:not([data-uri*="turnId"])';
  await window.page.locator(`${ofThread} .codelens-decoration a`).getByText('Mark as Viewed').click();
  await statusItem(window, '1 of 2 viewed').waitFor();
  await project.cli('allow', (await project.waiting()).id);
  await lineWith(window, 'percentage').waitFor();
  await statusItem(window, '0 of 2 viewed').waitFor();
  expect(await window.page.locator('.tabs-container .tab').allInnerTexts()).toEqual(['Thread: Add tax (2 files)']);
});

test("denying a proposed edit sends its comments, and a reviewer's findings go back to the thread", async () => {
  model.on('Add a fee', [write('fee.txt', 'flat\n')]);
  model.on('Make it scale', [write('fee.txt', 'scaled\n')], ['Scaled.']);
  model.on('+scaled', ['The fee has no cap.']);
  model.on('Another agent has reviewed', ['Capped.']);
  const window = await suite.windowOn(project.root);
  await window.newThread();
  await window.send('Add a fee');
  await (await window.seeCard('fee.txt')).getByRole('button', { name: 'fee.txt' }).first().click();
  await comment(window, /^flat/, 'Make it scale');
  await window.button('Deny').click();
  expect(await toldTo('Make it scale')).toContain(asJson('1. fee.txt:1 (as proposed)\n> flat\nMake it scale'));
  await window.seeCard('scaled');
  await window.button('Allow').click();
  await window.seeInChat('fee.txt', '.changes');

  await window.command('DotCraft: Ask Another Agent to Review');
  await window.choice('Made these changes').click();
  expect(await toldTo('+scaled')).toMatch(/Review the attached changes.*> Add a fee/);
  await window.chat.getByText('Plan', { exact: true }).waitFor();
  await window.button('Send the Findings There').click();
  await window.seeInChat('Capped.', '.agent');
  expect(model.lastHistory).toMatch(/Add a fee[^]*The fee has no cap/);
});

import path from 'node:path';
import { expect, test } from 'vitest';
import { Project } from '../support/cliProject.mjs';
import { ReviewPage } from '../support/editorReview.mjs';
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

const toldTo = prompt => until(() => model.requests.findLast(request => request.prompt === prompt)?.history);
const asJson = text => JSON.stringify(text).slice(1, -1);

test('comments on three lines of two files outlast a reload, reach the model paired, and the review follows the fix', async () => {
  model.on('Add tax', [write('cart.txt', 'cart\nsubtotal\ntotal\n'), write('price.txt', 'price\nrate\n')], ['Added.']);
  model.on('these 3 review comments', [write('price.txt', 'price\npercentage\n')], ['Mended.']);
  await project.cli('run', '--allow-edits', 'Add tax');
  const window = await suite.windowOn(project.root);
  const review = new ReviewPage(window.page);
  await window.openThread('Add tax');
  await window.button('Review').click();
  // A lens that arrives between aiming and clicking would move the comment to another line.
  await review.lenses('Mark as Viewed').nth(1).waitFor();
  await review.comment(/^rate/, 'Rename this');
  await review.comment(/^total/, 'Round it');
  await review.comment(/^subtotal/, 'A typo');
  await review.beginEdit('A typo', 'Leave out shipping');
  await review.finish('Save Comment', 'Leave out shipping');

  await window.reload();
  await window.openThread('Add tax');
  await window.button('Review').click();
  await review.widget('Leave out shipping').waitFor();
  await review.statusItem('Send 3 Comments').click();
  expect(await toldTo('these 3 review comments')).toContain(
    asJson('1. cart.txt:2\n> subtotal\nLeave out shipping\n\n2. cart.txt:3\n> total\nRound it\n\n') +
      asJson('3. price.txt:2\n> rate\nRename this'),
  );
  await review.widget('Rename this').waitFor({ state: 'detached' });

  await window.tab('Thread: Add tax').waitFor();
  // The tab takes its new title while it still shows the turn's editors, whose lenses are about to go.
  const ofThread = '.editor.modified .monaco-editor[data-uri*="price.txt"]:not([data-uri*="turnId"])';
  await window.page.locator(`${ofThread} .codelens-decoration a`).getByText('Mark as Viewed').click();
  await review.statusItem('1 of 2 viewed').waitFor();
  await project.cli('allow', (await project.waiting()).id);
  await review.line('percentage').waitFor();
  await review.statusItem('0 of 2 viewed').waitFor();
  expect(await window.page.locator('.tabs-container .tab').allInnerTexts()).toEqual(['Thread: Add tax (2 files)']);
});

test("denying a proposed edit sends its comments, and a reviewer's findings go back to the thread", async () => {
  model.on('Add a fee', [write('fee.txt', 'flat\n')]);
  model.on('Make it scale', [write('fee.txt', 'scaled\n')], ['Scaled.']);
  model.on('+scaled', ['The fee has no cap.']);
  model.on('Another agent has reviewed', ['Capped.']);
  const window = await suite.windowOn(project.root);
  const review = new ReviewPage(window.page);
  await window.newThread();
  await window.send('Add a fee');
  await (await window.seeCard('fee.txt')).getByRole('button', { name: 'fee.txt' }).first().click();
  await review.comment(/^flat/, 'Make it scale');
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

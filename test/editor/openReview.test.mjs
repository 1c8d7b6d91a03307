// What happens around a review that stays open.
import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { Project } from '../support/cliProject.mjs';
import { ReviewPage } from '../support/editorReview.mjs';
import { editorSuite } from '../support/editorSuite.mjs';

const suite = editorSuite(({ box }) => {
  box.useFakeAgent();
  return { settings: { 'comments.openView': 'never', 'diffEditor.renderSideBySide': false } };
});
const project = new Project(suite.box, { 'readme.txt': 'readme\n' }).commitAll();
const exists = file => fs.existsSync(path.join(project.root, file));

const dialog = ({ page }, text) => page.locator('.monaco-dialog-box').filter({ hasText: text });
const tabs = ({ page }) => page.locator('.tabs-container .tab').allInnerTexts();

/** A new thread, whose first turn takes these steps. */
async function afterTurn(steps) {
  const window = await suite.windowOn(project.root);
  await window.newThread();
  await window.send(steps);
  await window.seeInChat('Changed', '.changes');
  return { window, page: window.page, review: new ReviewPage(window.page) };
}

/** Three files, each longer than the screen. */
const longFiles = name => `sh for n in 1 2 3; do seq -f "${name}$n line %g" 70 >${name}$n.txt; done`;

async function scrollTo({ page }, file) {
  const lines = page.locator(`.editor.modified .monaco-editor[data-uri*="${file}"] .view-line`);
  await page.locator('.multiDiffEditor').hover();
  await expect
    .poll(async () => {
      await page.mouse.wheel(0, 200);
      return lines.filter({ hasText: /line.45/, visible: true }).count();
    })
    .toBe(1);
}

test("Revert File in a scrolled review's title bar asks which file", async () => {
  const { window, page, review } = await afterTurn(longFiles('far'));
  await window.button('Review').click();
  await review.line(/far1.line.2$/).click();
  await scrollTo(window, 'far3.txt');
  await page.locator('.editor-actions').getByRole('button', { name: 'Revert File' }).click();
  await window.choice('far3.txt').click();
  await expect.poll(() => ['far1.txt', 'far2.txt', 'far3.txt'].filter(exists)).toEqual(['far1.txt', 'far2.txt']);
});

test('a file that a turn adds takes neither the focus nor the place, and shows after an update', async () => {
  const { window, page, review } = await afterTurn(longFiles('kept'));
  await window.button('Review All').click();
  await review.line(/kept1.line.2$/).waitFor();
  await scrollTo(window, 'kept3.txt');
  await window.send('wait ../add ; sh echo added >added.txt');
  await page.keyboard.type('Half a');
  suite.box.write('add', '');
  await review.statusItem('Update the Review').waitFor();
  await page.keyboard.type(' thought');
  expect(await window.draft()).toBe('Half a thought');
  await review.line(/kept3.line.45/).waitFor();

  await review.statusItem('Update the Review').click();
  await expect.poll(() => tabs(window)).toEqual([expect.stringContaining('(4 files)')]);
  await review.line(/^added/).waitFor();
  await review.statusItem('Update the Review').waitFor({ state: 'detached' });
  await window.composer.fill('');
});

test('marking a file as viewed leaves the review where it is', async () => {
  const { window, review } = await afterTurn(longFiles('seen'));
  await window.button('Review All').click();
  await review.line(/seen1.line.2$/).waitFor();
  await scrollTo(window, 'seen2.txt');
  await review.line(/seen2.line.45/).click();
  await window.command('DotCraft: Mark or Unmark File as Viewed');
  await review.statusItem('1 of 3 viewed').waitFor();
  // The offer of an update comes after whatever the mark has set off.
  await window.send('sh touch unseen.txt');
  await review.statusItem('Update the Review').waitFor();
  expect(await review.line(/seen2.line.45/).isVisible()).toBe(true);
});

test('a big review opens in parts, which keep their files through a mark, a revert and a new file', async () => {
  const { window, page, review } = await afterTurn('sh for n in $(seq 101 160); do echo part$n >part$n.txt; done');
  const inTitleBar = name => page.locator('.editor-actions').getByRole('button', { name });
  const see = async (title, firstLine) => {
    await expect.poll(() => tabs(window)).toEqual([expect.stringMatching(title)]);
    await review.line(firstLine).waitFor();
  };
  await window.button('Review All').click();
  await see(/^Files 1–25 of 60 · .*\(25 files\)/, 'part101');
  expect(await inTitleBar('Previous Files').isDisabled()).toBe(true);
  await review.line('part101').click();
  await window.command('DotCraft: Mark or Unmark File as Viewed');
  await review.statusItem('1 of 60 viewed').waitFor();
  await inTitleBar('Revert File').click();
  await window.choice('part102.txt').click();
  await review.statusItem('Update the Review').waitFor();
  await review.statusItem('Next Files').click();
  await see(/^Files 25–49 of 59 · .*\(25 files\)/, 'part126');

  await window.send('sh echo fresh >a-fresh.txt');
  await review.statusItem('Update the Review').click();
  await see(/^Files 25–49 of 60 · .*\(25 files\)/, 'part126');
  await review.beginComment(/^part126/, 'Half a thought');
  await inTitleBar('Next Files').click();
  await dialog(window, 'still writing a comment').waitFor();
  await window.dialogButton('Cancel').click();
  await review.finish('Add Comment', 'Half a thought');
  await inTitleBar('Previous Files').click();
  await see(/^Files 1–24 of 60 · .*\(24 files\)/, 'part103');
  await inTitleBar('Next Files').click();
  await review.widget('Half a thought').waitFor();

  await review.statusItem('Files 25–49 of 60').click();
  await window.choice('File 60 of 60').click();
  await see(/^File 60 of 60 · .*\(1 file\)/, 'fresh');
  await review.statusItem('Next Files').waitFor({ state: 'detached' });
  await review.statusItem('Send 1 Comment').click();
  await window.seeInChat(/part126\.txt:1[^]*Half a thought/, '.user');
  await inTitleBar('Choose the Files to Show').click();
  await window.choice('All 60 files').click();
  await see(/^Thread: .*\(60 files\)/, 'fresh');
  await review.lenses('New file').first().waitFor();
  await window.tidy();
  await review.statusItem('All 60 files').waitFor({ state: 'detached' });
});

test("two turns' reviews stay side by side, and one says when its turn is undone", async () => {
  const { window, review } = await afterTurn('sh echo one >readme.txt');
  await window.button('Review').click();
  await window.tab('Turn: sh echo one').dblclick();
  await window.send('sh echo two >readme.txt');
  await expect.poll(() => window.button('Review').count()).toBe(2);
  await window.button('Review').last().click();
  await review.lenses('Revert This Change').waitFor();
  await expect
    .poll(() => tabs(window))
    .toEqual(['Turn: sh echo one >readme.txt (1 file)', 'Turn: sh echo two >readme.txt (1 file)']);
  await window.button('Undo Turn').last().click();
  await review.lenses('This turn is undone').waitFor();
  await review.statusItem('This turn is undone').waitFor();
  await window.button('Redo').first().click();
  await review.lenses('Revert This Change').waitFor();
  await review.statusItem('This turn is undone').waitFor({ state: 'detached' });
});

test('a comment that is being written outlasts a new file, and is asked about before an update or a send', async () => {
  const { window, page, review } = await afterTurn('sh echo draft >draft.txt');
  await window.button('Review All').click();
  await review.lenses('Mark as Viewed').waitFor();
  await window.send('wait ../more ; sh echo more >more.txt');
  await review.beginComment(/^draft/, 'Half a');
  suite.box.write('more', '');
  await review.statusItem('Update the Review').waitFor();
  await page.keyboard.type(' thought');
  await review.statusItem('Update the Review').click();
  await dialog(window, 'still writing a comment').waitFor();
  await window.dialogButton('Cancel').click();
  await review.finish('Add Comment', 'Half a thought');

  await review.beginEdit('Half a thought', 'A whole thought');
  await review.statusItem('Send 1 Comment').click();
  await dialog(window, 'still writing a comment').waitFor();
  await window.dialogButton('Cancel').click();
  await review.finish('Save Comment', 'A whole thought');
  await review.statusItem('Send 1 Comment').click();
  await window.seeInChat('A whole thought', '.user');
});

test('a comment that was given up holds nothing back', async () => {
  const { window, review } = await afterTurn('sh seq -f row%g 3 >rows.txt');
  await window.button('Review All').click();
  await review.lenses('Mark as Viewed').waitFor();
  await review.comment(/^row3/, 'Keep this');
  await review.beginComment(/^row1/, 'Never mind');
  await review.widget('Never').locator('.head .action-label').last().click();
  await window.dialogButton('Discard').click();
  await review.widget('Never').waitFor({ state: 'hidden' });
  await review.statusItem('Send 1 Comment').click();
  await window.seeInChat('Keep this', '.user');
});

test('comments on a file with unsaved text offer to save it, and name the lines that it then has', async () => {
  const { window, review } = await afterTurn('say Here is a new file for you. ; sh echo moved >moved.txt');
  await window.button('Review').click();
  await review.lenses('Mark as Viewed').waitFor();
  await review.comment(/^moved/, 'Rename this');
  await window.openFile('moved.txt');
  await window.typeInEditor('Control+Home', 'mine\n');
  await review.statusItem('Send 1 Comment').click();
  await window.dialogButton('Save and Send').click();
  await window.seeInChat(/moved\.txt:2[^]*Rename this/, '.user');
  expect(project.read('moved.txt')).toBe('mine\nmoved\n');
});

test('Deny with 1 Comment takes the reason that is typed in the card along', async () => {
  const window = await suite.windowOn(project.root);
  const review = new ReviewPage(window.page);
  await window.newThread();
  await window.send('propose fee.txt flat');
  await (await window.seeCard('fee.txt')).getByRole('button', { name: 'fee.txt' }).first().click();
  await review.comment(/^flat/, 'Make it scale');
  await window.button('Deny with a Reason…').click();
  await window.chat.getByLabel('What should it do instead?').fill('Ask the customer');
  await review.statusItem('Deny with 1 Comment').click();
  await window.seeInChat(/Ask the customer[^]*Make it scale/);
});

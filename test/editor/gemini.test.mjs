import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { editorSuite } from '../support/editorSuite.mjs';
import { signal } from '../support/sandbox.mjs';
import { gate, startModel, useGemini } from '../support/scriptedModel.mjs';

let model;
const suite = editorSuite(async ({ box }) => void useGemini(box, (model = await startModel(box))));
const { box } = suite;
const folder = box.workspace('project', { 'a.txt': 'one\ntwo\n' });
const file = path.join(folder, 'a.txt');
const read = name => fs.readFileSync(path.join(folder, name), 'utf8');
const answers = shown => shown.texts('.agent');

test('New Thread focuses the composer, Enter sends, and the answer streams with its code and links', async () => {
  const pause = gate();
  model.on('Explain', [{ thought: 'Let me think' }, 'See `a.txt:2`', pause, ' and:\n\n```js\nconst two = 2;\n```']);
  const window = await suite.windowOn(folder);
  await window.newThread();
  await window.chat.locator('.composer.ready').waitFor();
  await window.page.keyboard.type('Explain\n');
  await window.seeInChat('See a.txt:2');
  await window.seeStatus('1 working');
  expect(await window.draft()).toBe('');
  expect(await window.texts('.reasoning')).toEqual(['Let me think']);
  pause.open();
  await window.chat.locator('.code .hljs-keyword').waitFor();
  await window.button('Copy').click();
  await expect.poll(() => window.page.evaluate(() => navigator.clipboard.readText())).toBe('const two = 2;\n');
  await window.chat.getByRole('link', { name: 'a.txt:2' }).click();
  await window.page.getByText('Ln 2, Col 1').waitFor();
  await window.row('Threads', 'Explain').waitFor();
});

test('an edit is shown as a diff, allowed, made, and shown again afterwards', async () => {
  model.on('Change it', [{ edit: { file, from: 'two', to: 'deux' } }], ['Changed.']);
  const window = await suite.windowOn(folder);
  await window.newThread();
  await window.send('Change it');
  await window.chat.locator('.prompt .file').click();
  await window.tab('a.txt (proposed)').waitFor();
  await window.page.locator('.monaco-diff-editor .view-line').filter({ hasText: 'deux' }).waitFor();
  expect(read('a.txt')).toBe('one\ntwo\n');
  await window.button('Allow').click();
  await window.chat.locator('.changes .file').click();
  await window.tab('a.txt (turn)').waitFor();
  await window.page.locator('.monaco-diff-editor .view-line').filter({ hasText: 'two' }).first().waitFor();
  expect(read('a.txt')).toBe('one\ndeux\n');
  expect(await window.notifications()).toEqual([]);
});

test('Stop keeps the partial answer, and a message queued meanwhile waits to be sent', async () => {
  model.on('Ramble', ['On and on', gate()]);
  model.on('Queued one', ['From the queue.']);
  const window = await suite.windowOn(folder);
  await window.newThread();
  await window.send('Ramble');
  await window.seeInChat('On and on');
  await window.send('Queued one');
  await window.seeInChat('Queued one', '.queue');
  await window.button('Stop').click();
  await window.seeInChat('Interrupted', '.ending');
  await window.button('Send Queued Messages').click();
  await window.seeInChat('From the queue.');
  expect(await answers(window)).toEqual(['On and on', 'From the queue.']);
});

test('a reload mid-turn loses and doubles nothing, and keeps the draft', async () => {
  const [first, second] = [gate(), gate()];
  model.on('Count', ['one ', first, 'two ', second, 'three']);
  const window = await suite.windowOn(folder);
  await window.newThread();
  await window.send('Count');
  await window.seeInChat('one');
  await window.composer.pressSequentially('half a thought');
  await window.reload();
  first.open();
  await window.seeInChat('one two');
  second.open();
  await window.turnEnds();
  expect(await answers(window)).toEqual(['one two three']);
  expect(await window.draft()).toBe('half a thought');
});

test(
  'after quitting the editor mid-turn, one turn has finished and the other waits for approval',
  { timeout: 240_000 },
  async () => {
    const [finishing, asking] = [gate(), gate()];
    model.on('Finish alone', ['Started', finishing, ' and finished.']);
    model.on('Ask alone', ['About to ask', asking, { run: 'echo x >> once.txt' }], ['It ran.']);
    let window = await suite.windowOn(folder);
    for (const [prompt, shown] of [
      ['Finish alone', 'Started'],
      ['Ask alone', 'About to ask'],
    ]) {
      await window.newThread();
      await window.send(prompt);
      await window.seeInChat(shown);
    }
    const { pid } = box.workspaceLock(folder);
    await suite.editor.quit();
    finishing.open();
    asking.open();
    await suite.editor.launch();
    window = await suite.windowOn(folder);
    await window.seeStatus('1 waiting');
    await window.openThread('Finish alone');
    await window.seeInChat('Started and finished.');
    await window.openThread('Ask alone');
    await window.seeInChat('echo x >> once.txt', '.prompt');
    expect(await window.chat.locator('.prompt').count()).toBe(1);
    await window.button('Allow').click();
    await window.seeInChat('It ran.');
    expect(read('once.txt')).toBe('x\n');
    expect(box.workspaceLock(folder).pid).toBe(pid);
  },
);

test('two windows share a thread, and one can approve while the other is frozen', async () => {
  const pause = gate();
  model.on('Share', ['Before', pause, ' and after', { run: 'touch shared.txt' }], ['Shared.']);
  const window = await suite.windowOn(folder);
  await window.newThread();
  await window.send('Share');
  await window.seeInChat('Before');
  signal(window.hostPid, 'SIGSTOP');
  const other = await suite.editor.open(folder);
  await other.seeStatus('1 working');
  await other.openThread('Share');
  await other.seeInChat('Before');
  pause.open();
  await other.button('Allow').click();
  await other.seeInChat('Shared.', '.agent');
  signal(window.hostPid, 'SIGCONT');
  await window.seeInChat('Shared.', '.agent');
  for (const each of [window, other]) expect(await answers(each)).toEqual(['Before and after', 'Shared.']);
  expect(await window.chat.locator('.prompt').count()).toBe(0);
});

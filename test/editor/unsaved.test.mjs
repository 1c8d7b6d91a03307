import fs from 'node:fs';
import path from 'node:path';
import { beforeEach, expect, test } from 'vitest';
import { editorSuite } from '../support/editorSuite.mjs';
import { view } from '../support/fixtures.mjs';
import { signal } from '../support/sandbox.mjs';
import { gate, startModel, useGemini } from '../support/scriptedModel.mjs';

let model;
let window;
const suite = editorSuite(async ({ box }) => {
  useGemini(box, (model = await startModel(box)));
  return { settings: { '[json]': { 'editor.formatOnSave': true }, 'editor.autoIndent': 'none' } };
});
const { box } = suite;
const folder = box.workspace('project', {
  'a.txt': 'saved\n',
  'b.txt': 'first\n',
  'c.txt': 'top\n',
  'bom.txt': '\uFEFF🌍 one\r\ntwo\r\n',
  'ugly.json': '{"a":1,   "b":2}\n',
  'front.txt': 'in front\n',
  'unlinked.txt': '',
  'last.txt': 'on disk\n',
});
const at = name => path.join(folder, name);
const read = name => fs.readFileSync(at(name), 'utf8');
let prompts = 0;

beforeEach(async () => {
  window = await suite.windowOn(folder);
  await window.newThread();
});

/** Sends a prompt to which the model makes these calls, one after another. */
async function ask(...calls) {
  const prompt = `Task ${++prompts}.`;
  model.on(prompt, ...calls.map(call => [call].flat()), [`Ended ${prompts}.`]);
  await window.send(prompt);
}
async function allow() {
  await window.button('Allow').click();
  await window.seeInChat(`Ended ${prompts}.`);
  await window.turnEnds();
}

test("the agent edits a line that only the buffer has, the user's other changes survive, and Undo takes it back", async () => {
  await window.openFile('a.txt');
  await window.typeInEditor('Control+End', 'only in the buffer\nalso mine');
  await ask({ edit: { file: at('a.txt'), from: 'only in the buffer', to: 'edited by the agent' } });
  await window.toast('reads whole files from the disk').waitFor();
  await allow();
  for (const text of [await window.editorText(), read('a.txt')])
    expect(text).toBe('saved\nedited by the agent\nalso mine');
  await window.typeInEditor('Control+z', '');
  await expect.poll(() => window.editorText()).toBe('saved\nonly in the buffer\nalso mine');
});

test('typing between its read and its edit loses nothing', async () => {
  await window.openFile('b.txt');
  await ask({ edit: { file: at('b.txt'), from: 'first', to: 'FIRST' } });
  await window.button('Allow').waitFor();
  await window.typeInEditor('Control+End', 'typed meanwhile');
  await allow();
  expect(await window.editorText()).toBe('FIRST\ntyped meanwhile');
});

test('a whole-file write over text that the model has not seen is refused, with a reason for the model', async () => {
  await window.openFile('c.txt');
  await window.typeInEditor('Control+End', 'unseen');
  await ask({ read: at('c.txt') }, { write: { file: at('c.txt'), content: 'TOP\n' } });
  await allow();
  expect(await window.editorText()).toBe('top\nunseen');
  expect(read('c.txt')).toBe('top\n');
  expect(model.lastHistory).toContain('unsaved changes that you have not seen');
});

test('a BOM, CRLF and emoji are kept, and a file that does not exist yet is created', async () => {
  await window.openFile('bom.txt');
  await window.typeInEditor('Control+End', 'three');
  await ask({ edit: { file: at('bom.txt'), from: 'one\ntwo', to: 'one 🎉\n2\n2½' } });
  await allow();
  await ask({ write: { file: at('new/fresh.txt'), content: 'fresh 🌱\n' } });
  await allow();
  expect(read('bom.txt')).toBe('\uFEFF🌍 one 🎉\r\n2\r\n2½\r\nthree');
  expect(read('new/fresh.txt')).toBe('fresh 🌱\n');
});

test('the save is not formatted, also behind another tab, and the link follows a restart without a toast', async () => {
  await window.openFile('ugly.json');
  await window.typeInEditor('Control+End', ' ');
  await window.openFile('front.txt');
  const { pid } = await box.hubCall('appservers/restart', { workspacePath: folder });
  await window.seeInTooltip(`pid ${pid}`);
  await ask({ edit: { file: at('ugly.json'), from: '"a":1', to: '"a":7' } });
  await allow();
  await window.chat.locator('textarea:focus').waitFor();
  expect(await window.page.evaluate(() => document.activeElement.tagName)).toBe('IFRAME');
  expect(read('ugly.json')).toBe('{"a":7,   "b":2}\n ');
  expect(await window.editorText()).toBe('in front\n');
  // The hint comes with a window's first message.
  expect((await window.notifications()).filter(text => !text.includes('reads whole files'))).toEqual([]);
  // The user's own save does format it, so the setting is in force.
  await window.openFile('ugly.json');
  await expect.poll(() => window.page.keyboard.press('Control+s').then(() => read('ugly.json'))).toContain('"a": 7');
});

test('with the link turned off, sending offers to save first', async () => {
  const useLink = async enabled => {
    box.write('editor/data/Machine/settings.json', JSON.stringify({ 'dotcraft.editorLink.enabled': enabled }));
    await window.reload();
    await window.seeStatus('Connected');
  };
  await useLink(false);
  await window.openFile('unlinked.txt');
  await window.typeInEditor('Control+End', 'unsaved');
  await window.send('Not sent');
  await window.page.locator('.monaco-dialog-box').filter({ hasText: 'unlinked.txt' }).waitFor();
  await window.dialogButton('Cancel').click();
  await window.tidy();
  await useLink(true);
});

test('killing the window mid-turn leaves the AppServer running, and the turn finishes from disk', async () => {
  const pause = gate();
  await window.openFile('last.txt');
  await window.typeInEditor('Control+End', 'never saved');
  await ask([pause, { edit: { file: at('last.txt'), from: 'on disk', to: 'from disk' } }]);
  await pause.reached;
  const { pid } = box.workspaceLock(folder);
  await window.close();
  for (const host of suite.editor.extensionHosts()) signal(host, 'SIGKILL');
  const viewer = await view(box, folder);
  await viewer.open((await viewer.conversations.list()).find(thread => thread.runtime.running).id);
  pause.open();
  await viewer.decide('accept');
  expect((await viewer.ended()).status).toBe('completed');
  expect(read('last.txt')).toBe('from disk\n');
  expect(box.workspaceLock(folder).pid).toBe(pid);
});

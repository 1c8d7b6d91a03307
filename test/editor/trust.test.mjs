import fs from 'node:fs';
import { expect, test } from 'vitest';
import { editorSuite } from '../support/editorSuite.mjs';

const suite = editorSuite(() => ({ flags: [], settings: { 'security.workspace.trust.startupPrompt': 'never' } }));
const { box } = suite;

test('an untrusted workspace starts nothing until it is trusted', async () => {
  const window = await suite.editor.open(box.workspace());
  await window.seeStatus('Stopped');
  await window.command('DotCraft: Start Workspace Runtime');
  await window.toast('until you trust').waitFor();
  expect(box.hubs()).toEqual([]);
  expect(fs.existsSync(box.hubLockPath)).toBe(false);
  await window.toast('until you trust').getByRole('button', { name: 'Manage Workspace Trust' }).click();
  await window.page
    .locator('.workspace-trust-editor')
    .getByRole('button', { name: /^Trust\b/ })
    .first()
    .click();
  await window.seeStatus('Connected');
});

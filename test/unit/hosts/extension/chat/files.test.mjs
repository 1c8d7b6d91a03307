import { expect, test } from 'vitest';
import { openFile } from '../../../../../src/hosts/extension/chat/files';
import { Uri, workbench } from '../../../../fakes/vscode.mjs';
import { sandbox } from '../../../../support/fixtures.mjs';

async function open(reference) {
  workbench.reset();
  const root = sandbox().folder('project', { 'src/a.ts': '' });
  await openFile({ checkout: root, folder: { root, workspaceFolder: { uri: Uri.file(root) } } }, reference);
  return workbench.executed[0];
}

test.each([
  ['src/a.ts:3', { start: { line: 2, character: 0 } }],
  ['src/a.ts:3:5', { start: { line: 2, character: 4 } }],
  ['src/a.ts#L3', { start: { line: 2 } }],
  ['src/a.ts:3-5', { start: { line: 2 }, end: { line: 5, character: 0 } }],
])('%s opens at its place', async (reference, selection) => {
  expect((await open(reference))[2]).toMatchObject({ selection });
});

test('a folder is shown in the Explorer', async () => {
  expect((await open('src/'))[0]).toBe('revealInExplorer');
});

test('a file that is not there is named', async () => {
  await expect(open('../gone.ts')).rejects.toThrow(/There is no file at .*gone\.ts/);
});

import { expect, test, vi } from 'vitest';
import { insertInTerminal } from '../../../../../src/hosts/extension/chat/terminal';
import { window } from '../../../../fakes/vscode.mjs';

test.each([
  ['$ npm test\n', 'npm test'],
  ['make \\\n  all', 'make all'],
  ['echo a\recho b\u000f', 'echo a echo b '],
])('%j is typed as %j, with nothing that stands for Enter', async (code, typed) => {
  window.activeTerminal = { show() {}, sendText: vi.fn() };
  await insertInTerminal(code, '/project');
  expect(window.activeTerminal.sendText).toHaveBeenCalledExactlyOnceWith(typed, false);
});

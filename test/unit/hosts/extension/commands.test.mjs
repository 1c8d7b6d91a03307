import { beforeEach, expect, test, vi } from 'vitest';
import { onRowOrActiveFolder, registerCommands } from '../../../../src/hosts/extension/commands';
import { commands, workbench } from '../../../fakes/vscode.mjs';

beforeEach(() => workbench.reset());

test('a command that fails says why, and offers the log', async () => {
  const app = { context: { subscriptions: [] }, log: { error() {} } };
  registerCommands(app, { go: () => Promise.reject(new Error('No way.')) });
  await commands.executeCommand('dotcraft.go');
  expect(workbench.shown).toMatchObject([{ text: 'No way.', items: [{ title: 'Show Log' }] }]);
});

test('a command from the palette runs without a target', () => {
  const run = vi.fn();
  onRowOrActiveFolder(run)();
  expect(run).toHaveBeenCalledExactlyOnceWith();
});

test('a command whose row was lost does not fall back on the active folder', () => {
  const run = vi.fn();
  onRowOrActiveFolder(run)(undefined);
  expect(run).not.toHaveBeenCalled();
});

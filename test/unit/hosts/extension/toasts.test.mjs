import { setImmediate } from 'node:timers/promises';
import { beforeEach, expect, onTestFinished, test, vi } from 'vitest';
import { toast } from '../../../../src/hosts/extension/toasts';
import { rememberSecret } from '../../../../src/system/logging/secrets';
import { window, workbench } from '../../../fakes/vscode.mjs';

beforeEach(() => workbench.reset());

test('a toast holds no token and no link', () => {
  toast('info', `[x](command:y) ${rememberSecret('a-token-that-must-stay-hidden')}`);
  expect(workbench.shown[0].text).toBe('[x]\u200b(command:y) ***');
});

test('an action that fails says why', async () => {
  toast('info', 'Ready', { title: 'Go', run: () => Promise.reject(new Error('It went wrong.')) });
  const [{ answer, items }] = workbench.shown;
  answer(items[0]);
  await expect.poll(() => workbench.shown).toMatchObject([{ text: 'It went wrong.' }]);
});

test('a toast that a reload cancels raises no other', async () => {
  const show = vi.spyOn(window, 'showErrorMessage').mockRejectedValueOnce(new Error('Canceled'));
  onTestFinished(() => show.mockRestore());
  toast('error', 'Failed');
  await setImmediate();
  expect(show).toHaveBeenCalledOnce();
});

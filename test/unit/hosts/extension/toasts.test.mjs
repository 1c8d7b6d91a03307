import { beforeEach, expect, test } from 'vitest';
import { toast } from '../../../../src/hosts/extension/toasts';
import { rememberSecret } from '../../../../src/system/logging/secrets';
import { workbench } from '../../../fakes/vscode.mjs';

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

import { expect, test } from 'vitest';
import { redact, rememberSecret } from '../../../../src/system/logging/secrets';

test.each([
  'ws://h/ws?token=SECRET&x=1',
  'Authorization: bearer SECRET',
  '{"accessToken": "SECRET"}',
  '"{\\"token\\":\\"SECRET\\"}"',
])('%s loses its token', text => {
  expect(redact(text)).toBe(text.replace('SECRET', '***'));
});

test('a known token goes wherever it stands, percent-encoded too', () => {
  rememberSecret('abc+def/ghi==');
  expect(redact('x abc+def/ghi== y abc%2Bdef%2Fghi%3D%3D')).toBe('x *** y ***');
});

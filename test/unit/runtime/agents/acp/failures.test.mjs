import { expect, test } from 'vitest';
import { failureFrom } from '../../../../../src/runtime/agents/acp/failures';

const causeOf = message => {
  const { code, cause } = failureFrom(Object.assign(new Error(message), { code: -32603 }), 'Agent');
  return cause ?? code;
};

test.each([
  'Parse error in config.toml at line 401',
  'Unexpected token at position 429',
  'at load (/app/config.js:401:12)',
  'No file docs/400/a.md',
  'Timed out after 503 ms',
  'Version 1.429.0 is needed',
])('a number in "%s" is no status', message => expect(causeOf(message)).toBe('modelError'));

test.each([
  ['unexpected status 401', 'notLoggedIn'],
  ['API Error: 401 {"type":"error"}', 'notLoggedIn'],
  ['{"error":{"code":429}}', 'rateLimitExceeded'],
  ['HTTP/1.1 503', 'serverOverloaded'],
])('the status in "%s" is read', (message, cause) => expect(causeOf(message)).toBe(cause));

import { expect, test } from 'vitest';
import { errorText } from '../../../../src/hosts/extension/errorText';
import { HubError } from '../../../../src/protocol/hubErrors';

test("a Hub's error names the facts and the next step", () => {
  const error = new HubError('workspaceLocked', 'Locked.', { workspacePath: '/project', pid: 42 });
  expect(errorText(error)).toMatch(/pid 42.*\/project.*End that process/);
});

test('a detail that is missing or of another type reads as a question mark', () => {
  expect(errorText(new HubError('workspaceLocked', 'Locked.', { pid: {} }))).toContain('(pid ?) holds the lock of ? ');
});

test.each(['somethingNew', 'constructor'])("the unknown code %s keeps the Hub's own words", code => {
  expect(errorText(new HubError(code, 'Out of ink.'))).toContain('Out of ink.');
});

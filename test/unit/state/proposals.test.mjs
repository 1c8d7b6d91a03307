import { expect, test } from 'vitest';
import { parseItem } from '../../../src/protocol/items';
import { proposedChanges, relativeFolder } from '../../../src/state/proposals';
import { prependItems } from '../../../src/state/rows';

const request = { turnId: 't', approvalType: 'file', target: '/project/a.txt' };
function during(args) {
  const payload = { callId: 'c', toolName: 'EditFile', arguments: args };
  return { chunks: prependItems([], [parseItem({ id: 'i', type: 'toolCall', status: 'completed', payload }, 't')]) };
}

test("an approval without a diff takes its lines from the call's arguments", () => {
  const [{ diff }] = proposedChanges(during({ path: 'a.txt', oldText: 'old\n', newText: 'new\n' }), request);
  expect(diff).toBe('@@\n-old\n+new');
});

test.each(['b.txt', 'txt'])('it does not take those of a call for the file %s', path => {
  expect(proposedChanges(during({ path, content: 'other' }), request)).toEqual([]);
});

test.each([
  ['/project', '/project/', ''],
  ['/project', '/project/sub', 'sub'],
  ['/project', '/project-2/sub', '/project-2/sub'],
  ['C:\\project', 'C:\\project\\sub', 'sub'],
])('within %s, the folder %s is named %j', (checkout, folder, name) => {
  expect(relativeFolder(checkout, folder)).toBe(name);
});

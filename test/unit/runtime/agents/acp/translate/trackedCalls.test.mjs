import { expect, test } from 'vitest';
import { gemini } from '../../../../../../src/runtime/agents/acp/quirks/gemini';
import { TrackedCalls } from '../../../../../../src/runtime/agents/acp/translate/trackedCalls';
import { approvalSubject } from '../../../../../../src/runtime/permissions/approvals';
import { FileSession } from '../../../../../../src/runtime/checkouts/files/fileSession';
import { WorkspaceFiles } from '../../../../../../src/runtime/checkouts/files/workspaceFiles';
import { sandbox } from '../../../../../support/fixtures.mjs';

const callsIn = (folder, quirks) => new TrackedCalls(folder, new FileSession(new WorkspaceFiles(folder)), quirks);

test('a malformed diff is harmless', () => {
  const content = [{ type: 'diff', path: 'f', newText: null }, { type: 'diff' }];
  expect(callsIn(sandbox().folder('w')).merge({ toolCallId: 'a', content }).edits).toEqual([
    { path: 'f', newText: '' },
  ]);
});

test("a command's approval covers other wordings of it, but no other directory", () => {
  const folder = sandbox().folder('w');
  const scope = text => {
    const content = [{ type: 'content', content: { type: 'text', text } }];
    const call = callsIn(folder, gemini).propose({ toolCallId: 'a', kind: 'execute', title: 'rm -r build', content });
    return approvalSubject('r', call, folder).scopeKey;
  };
  expect(scope('[in a] (Tidy up)')).toBe(scope('[in a]'));
  expect(scope('[in b] (Tidy up)')).not.toBe(scope('[in a] (Tidy up)'));
});

test('a move that is reported after it was made still names its source', () => {
  const folder = sandbox().folder('w', { to: 'new\n' });
  const content = [{ type: 'diff', path: 'to', oldText: 'old\n', newText: 'new\n' }];
  expect(
    callsIn(folder).merge({ toolCallId: 'a', kind: 'edit', locations: [{ path: 'from' }], content }).edits,
  ).toEqual([{ path: 'to', movedFrom: 'from', oldText: 'old\n', newText: 'new\n' }]);
});

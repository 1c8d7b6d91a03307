import { expect, test } from 'vitest';
import { explainState, remediesFor } from '../../../../../src/hosts/extension/runtime/stateText';
import { HubError } from '../../../../../src/protocol/hubErrors';

const refused = cause => ({ kind: 'failed', error: new HubError('remoteRefused', '', { address: 'ws://a', cause }) });

test('an exit is explained with its code and the last lines of stderr', () => {
  const record = { state: 'exited', exitCode: 3, recentStderr: 'one\ntwo\nthree\nfour\n' };
  expect(explainState('shop', { kind: 'exited', record })).toBe(
    'The runtime of shop exited with code 3. two\nthree\nfour',
  );
});

test.each([
  ['token', 'refused the token'],
  ['path', 'Check the path'],
  ['port', 'Nothing listens'],
])("a remote AppServer's wrong %s is named as the cause", (cause, words) => {
  expect(explainState('shop', refused(cause))).toContain(words);
});

test.each([
  ['a folder that is not set up', 'setUp', { kind: 'setup' }],
  ['an untrusted workspace', 'trust', { kind: 'stopped', cause: 'untrusted' }],
  ['a stopped Hub', 'start', { kind: 'stopped', cause: 'hub' }],
  ['a crash', 'restart', { kind: 'exited' }],
  ['a refused token', 'connectRemote', refused('token')],
])('for %s the first remedy is %s', (_, command, state) => {
  expect(remediesFor(state)[0].command).toBe(command);
});

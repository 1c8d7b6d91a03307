import { expect, test } from 'vitest';
import { explainState, remediesFor } from '../../../../../src/hosts/extension/runtime/stateText';
import { HubError } from '../../../../../src/protocol/hubErrors';

const refused = cause => ({ kind: 'failed', error: new HubError('remoteRefused', '', { address: 'ws://a', cause }) });

test.each([
  [137, '', 'Another program killed it, or the machine ran out of memory.'],
  [143, 'Stopping, because it received SIGTERM.', 'Another program told it to stop.'],
  [1, 'dotcraft-hub: The folder is not set up.', 'dotcraft-hub: The folder is not set up.'],
  [1, 'a.js:1\n  ^\n\nTypeError: x is null\n    at f (a.js:1)\n\nNode.js v20.1.0', 'TypeError: x is null'],
  [134, 'FATAL ERROR: out of memory\n 1: 0xb8 node::Abort()', 'FATAL ERROR: out of memory'],
  [3, 'No disk', 'No disk'],
])('an exit with code %i is explained by its cause alone', (exitCode, lastWords, cause) => {
  const record = { state: 'exited', exitCode, recentStderr: `Listening on ws://127.0.0.1:1.\n${lastWords}\n` };
  expect(explainState('shop', { kind: 'exited', record })).toBe(
    `The runtime of shop exited with code ${exitCode}. ${cause}`,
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

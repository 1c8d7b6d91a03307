import { expect, test } from 'vitest';
import {
  isUnencryptedRemote,
  parseRemoteAddress,
  RemoteConnection,
} from '../../../../src/client/connection/remoteConnection';
import { defaultTiming } from '../../../../src/client/timing';
import { listenForWebSockets } from '../../../../src/hosts/cli/webSocketListener';
import { greeting, sandbox } from '../../../support/fixtures.mjs';

test('a plus in a pasted token stays a plus', () => {
  expect(parseRemoteAddress('ws://127.0.0.1:1/ws?token=a+b%2Fc').token).toBe('a+b/c');
});

test.each([
  ['token', { token: 'wrong' }],
  ['path', { change: address => address.replace(/ws$/, 'nope') }],
  ['port', { isClosed: true }],
  ['other', { change: address => address.replace('ws:', 'wss:') }],
])('a mistake in a new address fails with its cause (%s)', async (cause, { token = 'right', change, isClosed }) => {
  const box = sandbox();
  const listener = await listenForWebSockets({ host: '127.0.0.1', port: 0, token: 'right' });
  listener.open({ '/ws': { accept: transport => transport.destroy() } });
  const [address] = listener.url.split('?');
  if (isClosed) listener.close();
  const connection = new RemoteConnection({
    address: change?.(address) ?? address,
    token: async () => token,
    isTrusted: () => true,
    greeting,
    timing: defaultTiming,
    log: () => {},
  });
  box.defer(() => (connection.dispose(), listener.close()));
  await connection.start();
  expect(connection.state).toMatchObject({ kind: 'failed', error: { details: { cause } } });
});

test('a remote address is split from its token, and plain links beyond loopback are noticed', () => {
  expect(parseRemoteAddress(' ws://box:9100?token=a%2Bb ')).toEqual({ address: 'ws://box:9100/ws', token: 'a+b' });
  for (const wrong of ['http://box', 'box:9100', 'ws://me:pw@box']) expect(parseRemoteAddress(wrong)).toBeUndefined();
  expect(['ws://box/ws', 'wss://box/ws', 'ws://localhost/ws'].filter(isUnencryptedRemote)).toEqual(['ws://box/ws']);
});

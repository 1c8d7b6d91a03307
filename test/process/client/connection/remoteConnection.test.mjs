import { expect, test } from 'vitest';
import { RemoteConnection } from '../../../../src/client/connection/remoteConnection';
import { startDotcraftAppServer } from '../../../fakes/dotcraftAppServer.mjs';
import { greeting, sandbox, startRelay } from '../../../support/fixtures.mjs';
import { until } from '../../../support/sandbox.mjs';

test('a remote link that silently drops bytes is replaced, and a refused token is not retried', async () => {
  const box = sandbox();
  const server = await startDotcraftAppServer('current', '/remote');
  box.defer(server.close);
  const relay = await startRelay(box, server.address);
  let { token } = server;
  const connection = new RemoteConnection({
    address: relay.url,
    token: async () => token,
    greeting,
    log: () => {},
    isTrusted: () => true,
    timing: { pingMs: 200, firstRetryMs: 20, maxRetryMs: 100 },
  });
  box.defer(() => connection.dispose());
  await connection.start();
  const first = connection.client;
  relay.silence();
  await until(() => connection.client && connection.client !== first);
  token = 'wrong';
  await connection.restart();
  expect(connection.state.error.code).toBe('remoteRefused');
  expect(box.pids()).toEqual([]);
});

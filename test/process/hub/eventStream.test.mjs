import { once } from 'node:events';
import net from 'node:net';
import { expect, test } from 'vitest';
import { hubWithClient } from '../../support/hubClient.mjs';
import { until } from '../../support/sandbox.mjs';

test('event streams have keep-alives, and a stalled subscriber is dropped while another gets everything', async () => {
  const { box, raw, post } = await hubWithClient({ timing: { keepAliveMs: 50 } });
  let received = '';
  (await raw('/v1/events'))
    .setEncoding('utf8')
    .on('error', () => {})
    .on('data', chunk => (received += chunk.replaceAll('x', '')));
  const { apiBaseUrl, token } = box.hubLock();
  const stalled = net.connect(new URL(apiBaseUrl).port, '127.0.0.1').on('error', () => {});
  stalled.write(`GET /v1/events HTTP/1.1\r\nhost: localhost\r\nauthorization: Bearer ${token}\r\n\r\n`);
  await once(stalled, 'readable');
  for (let index = 0; index < 60; index++)
    await post('notifications/request', { title: `number ${index}.`, body: 'x'.repeat(500_000) });
  await until(() => received.includes('number 59.') && received.includes(': keep-alive'));
  await once(stalled.resume(), 'close');
  expect(stalled.bytesRead).toBeLessThan(30 * 500_000);
});

import fs from 'node:fs';
import net from 'node:net';
import { expect, test } from 'vitest';
import { claimPorts } from '../../../../src/system/locks/portBlocks';
import { listen } from '../../../../src/system/loopback';
import { sandbox } from '../../../support/fixtures.mjs';

test('checkouts that claim at once get different blocks, and keep them', async () => {
  const box = sandbox();
  const checkouts = Array.from({ length: 120 }, (_, index) => box.folder(`checkout${index}`));
  const claimAll = () => Promise.all(checkouts.map(checkout => claimPorts(box.home, checkout)));
  const ports = await claimAll();
  expect(new Set(ports).size).toBe(checkouts.length);
  expect(await claimAll()).toEqual(ports);
});

test('a block is given up with its checkout, and passed over while one of its ports is in use', async () => {
  const box = sandbox();
  const checkout = box.folder('checkout');
  const port = await claimPorts(box.home, checkout);
  const server = net.createServer();
  box.defer(() => server.close());
  await listen(server, port + 9);
  expect(await claimPorts(box.home, checkout)).toBe(port);

  fs.rmdirSync(checkout);
  await claimPorts(box.home, box.folder('other'));
  expect(await claimPorts(box.home, box.folder('checkout'))).not.toBe(port);
});

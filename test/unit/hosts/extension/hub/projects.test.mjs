import { EventEmitter } from 'node:events';
import { expect, test } from 'vitest';
import { openProject } from '../../../../../src/client/dotcraft/projects';
import { discoverHub } from '../../../../../src/client/hub/hubDiscovery';
import { registerProjects } from '../../../../../src/hosts/extension/hub/projects';
import { startDotcraftHub } from '../../../../fakes/dotcraftHub.mjs';
import { sandbox } from '../../../../support/fixtures.mjs';

async function dotcraftHub() {
  const box = sandbox();
  const fake = await startDotcraftHub(box.home);
  box.defer(fake.close);
  const listed = async () => (await box.hubCall('projects')).projects.map(({ path }) => path);
  return { fake, listed, hub: (await discoverHub(box.home)).hub };
}

test("DotCraft's Hub hears once of each local folder that connects, and the bundled one of none", async () => {
  const { hub, listed } = await dotcraftHub();
  const folder = (root, kind, remoteAddress) => ({ root, state: { kind }, remoteAddress });
  const all = [
    folder('/early', 'connected'),
    folder('/late', 'setup'),
    folder('/remote', 'connected', 'ws://127.0.0.1:1'),
  ];
  const [session, folders] = [new EventEmitter(), Object.assign(new EventEmitter(), { all })];
  registerProjects({ session, folders });
  session.hub = { ...hub, status: { implementation: { name: 'dotcraft-hub' } } };
  all.push(folder('/closed', 'connected'));
  session.emit('state');
  all.pop();
  session.hub = hub;
  session.emit('state');
  await expect.poll(listed).toEqual(['/early']);
  all[1].state = { kind: 'connected' };
  folders.emit('state');
  await expect.poll(listed).toEqual(['/late', '/early']);
});

test('a Hub without the route is no failure, and a refusal is one', async () => {
  const { fake, hub } = await dotcraftHub();
  fake.intercept = (_, response) => response.writeHead(404).end();
  await expect(openProject(hub, '/shop')).resolves.toBeUndefined();
  fake.intercept = (_, response) =>
    response.writeHead(404).end('{"error":{"code":"workspaceNotFound","message":"Gone."}}');
  await expect(openProject(hub, '/shop')).rejects.toMatchObject({ code: 'workspaceNotFound' });
});

import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { serverPath } from '../../../../scripts/project.mjs';
import { outlivingTheEditor } from '../../../../src/system/install/appImage';
import { spawnProgram } from '../../../../src/system/process/programs';
import { sandbox } from '../../../support/fixtures.mjs';
import { until } from '../../../support/sandbox.mjs';

test("a Hub from an AppImage starts runtimes after the editor's mount has gone, and leaves no mount behind", async () => {
  const box = sandbox();
  const [APPDIR, ownMount] = ['.mount_editor', '.mount_hub'].map(name => path.join(box.root, 'with space', name));
  const mounts = `#!/bin/sh
    [ "$1" = --appimage-mount ] || exit 2
    mkdir -p '${ownMount}/usr' && cp '${process.execPath}' '${ownMount}/usr/code'
    trap "rm -r '${ownMount}'; exit" TERM
    echo '${ownMount}'
    for i in $(seq 600); do sleep 0.1; done`;
  const APPIMAGE = box.write('Editor.AppImage', mounts, { mode: 0o755 });
  const hub = { command: path.join(APPDIR, 'usr/code'), args: [serverPath, 'hub'] };
  spawnProgram(outlivingTheEditor(hub, { APPIMAGE, APPDIR }), { env: box.env, stdio: 'ignore' });
  await until(() => box.hubCall('status'));
  const { pid } = (await box.connect(box.workspace())).appServer;
  expect(fs.readlinkSync(`/proc/${pid}/exe`)).toBe(path.join(ownMount, 'usr/code'));
  await box.hubCall('shutdown', {});
  await until(() => !fs.existsSync(ownMount));
});

test('a Node from elsewhere is run as it is, also in the terminal of an AppImage', () => {
  const hub = { command: '/usr/bin/node', args: [] };
  expect(outlivingTheEditor(hub, { APPIMAGE: '/opt/a.AppImage', APPDIR: '/tmp/.mount_a' })).toBe(hub);
});

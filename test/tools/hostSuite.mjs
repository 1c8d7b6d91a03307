// Runs test/host in a real extension host: desktop VS Code where there is a desktop, else code-server.
import path from 'node:path';
import { format } from 'node:util';
import { runTests } from '@vscode/test-electron';
import { Editor, quietSettings } from '../support/editor.mjs';
import { Sandbox } from '../support/sandbox.mjs';
import { bundle } from './bundle.mjs';
import { hasDesktop } from './programs.mjs';
import { inRoot, root } from '../../scripts/project.mjs';

const DEADLINE_MS = 180_000;
const extensionTestsPath = inRoot('test/host/index.cjs');

function onDesktop(box, folder) {
  box.write('desktop/User/settings.json', JSON.stringify(quietSettings));
  return runTests({
    extensionDevelopmentPath: root,
    extensionTestsPath,
    extensionTestsEnv: { HOME: box.home, USERPROFILE: box.home },
    launchArgs: [
      folder,
      '--disable-extensions',
      '--disable-workspace-trust',
      '--use-inmemory-secretstorage',
      '--user-data-dir',
      path.join(box.root, 'desktop'),
    ],
  });
}

async function inCodeServer(box, folder) {
  const { origin, context } = await Editor.start(box, { install: false });
  const page = await context.newPage();
  const remote = file => `vscode-remote://${new URL(origin).host}${file}`;
  const payload = JSON.stringify([
    ['extensionDevelopmentPath', remote(root)],
    ['extensionTestsPath', remote(extensionTestsPath)],
  ]);
  let finish;
  const exitCode = new Promise(resolve => (finish = resolve));
  setTimeout(finish, DEADLINE_MS, 1).unref();
  await page.exposeFunction('codeAutomationExit', finish);
  await page.exposeFunction('codeAutomationLog', (_level, args) => console.log(format(...args)));
  await page.goto(`${origin}/?${new URLSearchParams({ folder, payload })}`);
  return exitCode;
}

bundle('test/support/sandbox.mts');
const box = new Sandbox();
try {
  process.exitCode = await (hasDesktop() ? onDesktop : inCodeServer)(box, box.folder('project'));
} finally {
  await box.dispose();
}

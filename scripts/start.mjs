import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { codeServer, hasDesktop } from './editor.mjs';
import { findOnPath, node, packageExtension, run, serverPath, vsixPath } from './project.mjs';

const own = path.join(os.homedir(), '.craft', 'dotcraft-hub');

function sampleFolder() {
  const folder = path.join(own, 'sample');
  fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
  if (fs.readdirSync(folder).length === 0)
    fs.writeFileSync(path.join(folder, 'greet.js'), "console.log('Hello, world');\n");
  return folder;
}

function openInCodeServer([program, entry], folder) {
  const data = path.join(own, 'code-server');
  const config = path.join(data, 'config.yaml');
  const args = [
    entry,
    '--config',
    config,
    '--user-data-dir',
    path.join(data, 'data'),
    '--extensions-dir',
    path.join(data, 'extensions'),
  ];
  const env = { ...process.env, EXTENSIONS_GALLERY: '{}' };
  run(program, [...args, '--install-extension', vsixPath, '--force'], { env, stdio: ['ignore', 'ignore', 'inherit'] });
  // VS Code's own chat would otherwise open beside ours, and be taken for it.
  const settings = path.join(data, 'data', 'User', 'settings.json');
  fs.mkdirSync(path.dirname(settings), { recursive: true });
  if (!fs.existsSync(settings))
    fs.writeFileSync(
      settings,
      JSON.stringify({ 'chat.disableAIFeatures': true, 'telemetry.telemetryLevel': 'off' }, null, 2),
    );
  console.log(`\nOpen the address below in a browser. The password is in ${config}. Ctrl+C ends the editor.\n`);
  run(
    program,
    [
      ...args,
      '--bind-addr',
      '127.0.0.1:0',
      '--disable-telemetry',
      '--disable-update-check',
      '--ignore-last-opened',
      folder,
    ],
    { env },
  );
}

function openEditor(folder) {
  const desktop =
    hasDesktop() &&
    (findOnPath('code') ??
      ['/Applications/Visual Studio Code.app/Contents/Resources/app/bin/code'].find(file => fs.existsSync(file)));
  if (desktop) {
    run(desktop, ['--install-extension', vsixPath, '--force']);
    return run(desktop, [folder]);
  }
  let editor;
  try {
    editor = codeServer();
  } catch (error) {
    return console.log(
      `\nNo editor could be opened. ${error.message}\nIn VS Code, run "Extensions: Install from VSIX…" and choose ${vsixPath}. Then open ${folder}.`,
    );
  }
  openInCodeServer(editor, folder);
}

try {
  const folder = process.argv[2] ? path.resolve(process.env.INIT_CWD ?? '.', process.argv[2]) : sampleFolder();
  packageExtension();
  node([serverPath, 'connect', folder, '--init']);
  openEditor(folder);
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
}

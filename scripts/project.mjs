import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { fileURLToPath } from 'node:url';

// Imports nothing from node_modules, because it is what installs them.

export const root = path.resolve(fileURLToPath(import.meta.url), '../..');
export const inRoot = (...parts) => path.join(root, ...parts);
export const vsixPath = inRoot('dotcraft-hub.vsix');
export const serverPath = inRoot('dist/server.js');

export function run(command, args, options) {
  // On Windows npm and code are .cmd files, which only a shell can start.
  const shell = process.platform === 'win32' && !command.endsWith('.exe');
  const quoted = words => (shell ? words.map(word => `"${word}"`) : words);
  const { status, error } = spawnSync(/\s/.test(command) ? quoted([command])[0] : command, quoted(args), {
    cwd: root,
    stdio: 'inherit',
    shell,
    ...options,
  });
  if (status !== 0)
    throw new Error(`${path.basename(command)} ${args.join(' ')} failed: ${error?.message ?? `exit code ${status}`}`);
}

export const node = (args, options) => run(process.execPath, args, options);

export function findOnPath(...names) {
  const suffixes = process.platform === 'win32' ? ['.exe', '.cmd'] : [''];
  const folders = (process.env.PATH ?? '').split(path.delimiter).filter(Boolean);
  return names
    .flatMap(name => folders.flatMap(folder => suffixes.map(suffix => path.join(folder, name + suffix))))
    .find(file => fs.existsSync(file));
}

function installDependencies() {
  const changedAt = file => fs.statSync(inRoot(file), { throwIfNoEntry: false })?.mtimeMs ?? 0;
  if (changedAt('node_modules/.package-lock.json') >= changedAt('package-lock.json')) return;
  run('npm', ['ci', '--ignore-scripts', '--no-audit', '--no-fund', '--loglevel=error']);
}

export function build(...flags) {
  installDependencies();
  node(['esbuild.mjs', ...flags]);
}

export function packageExtension() {
  build();
  makeVsix(root, vsixPath);
}

export function makeVsix(folder, file) {
  node(
    [
      inRoot('node_modules/@vscode/vsce/vsce'),
      'package',
      '--no-dependencies',
      '--allow-missing-repository',
      '--no-rewrite-relative-links',
      '--readme-path',
      'dist/page.md',
      '--out',
      file,
    ],
    { cwd: folder, stdio: ['ignore', 'ignore', 'inherit'] },
  );
}

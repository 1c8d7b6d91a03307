// The `dotcraft-hub` command for a user who has only the extension: a small script on PATH, and a copy of the server.
import fs from 'node:fs';
import path from 'node:path';
import type { Build } from './build';
import { ifExists } from '../errors';
import { replaceFile } from '../fs/jsonFile';
import { ownPath } from '../fs/paths';
import type { Environment } from '../process/programs';

const MARK = 'Written by DotCraft Hub for VS Code';

export function commandPath(home: string, env: Environment, platform = process.platform): string {
  if (platform !== 'win32') return path.posix.join(home, '.local', 'bin', 'dotcraft-hub');
  // Windows has this folder on every user's PATH.
  const local = env.LOCALAPPDATA ?? path.win32.join(home, 'AppData', 'Local');
  return path.win32.join(local, 'Microsoft', 'WindowsApps', 'dotcraft-hub.cmd');
}

/** It runs on the editor's Node, or on the user's own once an update of the editor has moved that. */
function commandScript(node: string, server: string, note: string, platform = process.platform): string {
  if (platform !== 'win32') {
    const quoted = (word: string): string => `'${word.replaceAll("'", `'\\''`)}'`;
    const run = `ELECTRON_RUN_AS_NODE=1 exec "$node" ${quoted(server)} "$@"`;
    return ['#!/bin/sh', `# ${note}`, `node=${quoted(node)}`, '[ -x "$node" ] || node=node', run, ''].join('\n');
  }
  // cmd reads a script in the console's code page, so that is UTF-8 while it reads the paths.
  const assign = (name: string, value: string): string => `set "${name}=${value.replaceAll('%', '%%')}"`;
  const chcp = String.raw`%SystemRoot%\System32\chcp.com`;
  return [
    '@echo off',
    `rem ${note}`,
    'setlocal',
    assign('NoDefaultCurrentDirectoryInExePath', '1'),
    assign('ELECTRON_RUN_AS_NODE', '1'),
    `for /f "tokens=2 delims=:." %%p in ('${chcp}') do set "DOTCRAFT_PAGE=%%p"`,
    `${chcp} 65001 <nul >nul`,
    assign('DOTCRAFT_NODE', node),
    assign('DOTCRAFT_SERVER', server),
    `if defined DOTCRAFT_PAGE ${chcp} %DOTCRAFT_PAGE% <nul >nul`,
    'if not exist "%DOTCRAFT_NODE%" set "DOTCRAFT_NODE=node"',
    '"%DOTCRAFT_NODE%" "%DOTCRAFT_SERVER%" %*',
    '',
  ].join('\r\n');
}

interface Source {
  home: string;
  env: Environment;
  serverPath: string;
  build: Build;
}

const copyPath = (home: string): string => ownPath(home, 'command', 'dotcraft-hub.cjs');
const scriptFor = ({ home, build }: Source): string =>
  commandScript(process.execPath, copyPath(home), `${MARK}, build ${build.id}.`);

/** Undefined when there is no such file, and empty for one that is not our script. */
function installedScript(file: string): string | undefined {
  const stat = ifExists(() => fs.lstatSync(file));
  const text = stat && (stat.isFile() && stat.size < 4096 ? fs.readFileSync(file, 'utf8') : '');
  return text?.includes(MARK) === false ? '' : text;
}

/** False when another program has that name, which is left alone. */
export function installCommand(source: Source): boolean {
  const file = commandPath(source.home, source.env);
  if (installedScript(file) === '') return false;
  replaceFile(copyPath(source.home), fs.readFileSync(source.serverPath));
  fs.mkdirSync(path.dirname(file), { recursive: true });
  replaceFile(file, scriptFor(source), undefined, 0o755);
  return true;
}

/** Moves an installed command to this build. True when there is one. */
export function refreshCommand(source: Source): boolean {
  const script = installedScript(commandPath(source.home, source.env));
  if (script && (script !== scriptFor(source) || !fs.existsSync(copyPath(source.home)))) installCommand(source);
  return !!script;
}

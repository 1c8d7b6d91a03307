import type { ChildProcess, SpawnOptions } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import crossSpawn from 'cross-spawn';
import which from 'which';
import { ifExists } from '../errors';

export type Environment = Record<string, string | undefined>;

export interface Program {
  command: string;
  args: string[];
  /** Variables that this program needs in order to run at all. */
  env?: Environment;
}

/** A script on the Node that runs us, which in a desktop editor is Electron. */
export const nodeProgram = (...args: string[]): Program => ({
  command: process.execPath,
  args,
  env: { ELECTRON_RUN_AS_NODE: '1' },
});

export const withArgs = (program: Program, ...args: string[]): Program => ({
  ...program,
  args: [...program.args, ...args],
});

const isBatchFile = (file: string): boolean => /\.(cmd|bat)$/i.test(file);

/** The script that a shim of npm, pnpm or Yarn runs on Node. */
export function scriptOfShim(text: string): string | undefined {
  const calls = [...text.matchAll(/(?:"%_prog%"|\bnode(?:\.exe)?"?) +"%~?dp0%?\\([^"%]+)" %\*/gi)];
  return /\bnode\b/i.test(text) && !/NODE_PATH/.test(text) ? calls.at(-1)?.[1] : undefined;
}

/** Windows looks for a bare name, such as a shim's `node`, in the current folder first, and that is the workspace. */
function withoutLookUps(program: Program, env: Environment): Program {
  const { command, args } = program;
  const folder = path.dirname(command);
  const shim = isBatchFile(command) ? (ifExists(() => fs.readFileSync(command, 'utf8')) ?? '') : '';
  const script = /\.[cm]?js$/i.test(command) ? command : scriptOfShim(shim);
  if (script) {
    const node = findProgram('node.exe', [folder, ...searchFolders(env)], folder);
    const runner: Program = node ? { command: node, args: [] } : nodeProgram();
    return {
      command: runner.command,
      args: [path.resolve(folder, script), ...args],
      env: { ...runner.env, ...program.env },
    };
  }
  if (!isBatchFile(command)) return program;
  // cross-spawn would otherwise ask for a bare `cmd.exe`.
  process.env.ComSpec ??= windowsProgram('cmd', process.env);
  return { ...program, env: { ...program.env, NoDefaultCurrentDirectoryInExePath: '1' } };
}

/** cross-spawn runs Windows' batch files with their arguments intact. */
export function spawnProgram(given: Program, options: SpawnOptions): ChildProcess {
  const program = process.platform === 'win32' ? withoutLookUps(given, { ...options.env, ...given.env }) : given;
  // A detached batch file has no console to hand down, so its child would open a window. That child outlives us anyway.
  const detached = options.detached && !isBatchFile(program.command);
  return crossSpawn(program.command, program.args, {
    ...options,
    detached,
    env: { ...options.env, ...program.env },
    windowsHide: true,
  });
}

/** The home that a Node program finds. Git's shell on Windows sets a `HOME` that Node does not read. */
export const homeIn = (env: Environment, platform = process.platform): string =>
  (platform === 'win32' ? env.USERPROFILE : env.HOME) ?? '';

/** Relative entries are left out: they would let a workspace supply the program. */
export function searchFolders(env: Environment, platform = process.platform): string[] {
  const paths = platform === 'win32' ? path.win32 : path.posix;
  const name = Object.keys(env).find(key => (platform === 'win32' ? key.toUpperCase() : key) === 'PATH') ?? 'PATH';
  return (env[name] ?? '')
    .split(paths.delimiter)
    .map(folder => folder.replace(/^"(.*)"$/, '$1'))
    .filter(folder => paths.isAbsolute(folder));
}

/** Finds an executable by absolute path, by `~/path`, or by name in the given folders. */
export function findProgram(command: string, folders: string[], home: string): string | undefined {
  const expanded = command.replace(/^~(?=[\\/])/, () => home);
  const isName = path.basename(expanded) === expanded;
  const candidates = isName
    ? folders.map(folder => path.join(folder, expanded))
    : [expanded].filter(file => path.isAbsolute(file));
  for (const candidate of candidates) {
    const found = which.sync(candidate, { nothrow: true });
    if (found) return found;
  }
  return undefined;
}

/** Where DotCraft's installers put its binary, in order of preference. Desktop replaces any Hub that runs another binary than its own. */
export function dotcraftFolders(env: Environment, home: string, platform = process.platform): string[] {
  const join = (...parts: string[]): string => (platform === 'win32' ? path.win32 : path.posix).join(...parts);
  const desktop: Partial<Record<NodeJS.Platform, string[]>> = {
    win32: [
      join(env.LOCALAPPDATA ?? join(home, 'AppData', 'Local'), 'Programs', 'dotcraft-desktop', 'resources', 'bin'),
    ],
    darwin: ['/', home].map(root => join(root, 'Applications/DotCraft.app/Contents/Resources/bin')),
    linux: ['/opt/DotCraft/resources/bin'],
  };
  return [...new Set([...(desktop[platform] ?? []), ...searchFolders(env, platform), join(home, '.craft', 'bin')])];
}

const WINDOWS_PROGRAMS = {
  powershell: 'WindowsPowerShell\\v1.0\\powershell.exe',
  taskkill: 'taskkill.exe',
  cmd: 'cmd.exe',
  cscript: 'cscript.exe',
};

/** By its whole path, because Windows looks for a bare name in the current folder first. */
export function windowsProgram(name: keyof typeof WINDOWS_PROGRAMS, env: Environment): string {
  const root = Object.entries(env).find(([key]) => key.toUpperCase() === 'SYSTEMROOT')?.[1] ?? '';
  return path.win32.join(path.win32.isAbsolute(root) ? root : 'C:\\Windows', 'System32', WINDOWS_PROGRAMS[name]);
}

export const powerShell = (script: string, env: Environment, ...flags: string[]): Program => ({
  command: windowsProgram('powershell', env),
  args: ['-NoProfile', '-NonInteractive', ...flags, '-Command', script],
});

/** Which shells an agent's command line may be run by. */
export const shellDialect: 'posix' | 'windows' = process.platform === 'win32' ? 'windows' : 'posix';

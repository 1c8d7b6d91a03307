import type { ChildProcess, SpawnOptions } from 'node:child_process';
import path from 'node:path';
import crossSpawn from 'cross-spawn';
import which from 'which';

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

/** cross-spawn runs Windows' `.cmd` shims with their arguments intact. */
export function spawnProgram(program: Program, options: SpawnOptions): ChildProcess {
  // A detached shim has no console to hand down, so its child would open a window. That child outlives us anyway.
  const detached = options.detached && !/\.(cmd|bat)$/i.test(program.command);
  return crossSpawn(program.command, program.args, {
    ...options,
    detached,
    env: { ...options.env, ...program.env },
    windowsHide: true,
  });
}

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

/** Where DotCraft's installers put its binary, in order of preference. */
export function dotcraftFolders(env: Environment, home: string, platform = process.platform): string[] {
  const join = (...parts: string[]): string => (platform === 'win32' ? path.win32 : path.posix).join(...parts);
  const desktop: Partial<Record<NodeJS.Platform, string[]>> = {
    win32: [
      join(env.LOCALAPPDATA ?? join(home, 'AppData', 'Local'), 'Programs', 'dotcraft-desktop', 'resources', 'bin'),
    ],
    darwin: ['/', home].map(root => join(root, 'Applications/DotCraft.app/Contents/Resources/bin')),
    linux: ['/opt/DotCraft/resources/bin'],
  };
  return [...new Set([...searchFolders(env, platform), join(home, '.craft', 'bin'), ...(desktop[platform] ?? [])])];
}

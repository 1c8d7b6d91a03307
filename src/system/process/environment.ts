import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import os from 'node:os';
import path from 'node:path';
import { settlesWithin } from '../async';
import { parseJson } from '../errors';
import { canonicalPath } from '../fs/paths';
import { findProgram, powerShell, searchFolders, type Environment, type Program } from './programs';

const LOGIN_SHELL_DEADLINE_MS = 8000;

const SHARED_VARIABLES = [
  'HOME|USER|LOGNAME|SHELL|USERNAME|USERDOMAIN|USERPROFILE|HOMEDRIVE|HOMEPATH',
  'LANG|LANGUAGE|LC_[A-Z]+|TZ|PATH|PATHEXT',
  '(HTTPS?|ALL|NO)_PROXY|NODE_EXTRA_CA_CERTS|SSL_CERT_(FILE|DIR)|(REQUESTS|CURL)_CA_BUNDLE',
  'TMPDIR|TEMP|TMP|XDG_[A-Z_]+|DISPLAY|WAYLAND_DISPLAY|DBUS_SESSION_BUS_ADDRESS|SSH_AUTH_SOCK|WSL_[A-Z_]+|__CF_USER_TEXT_ENCODING',
  'SYSTEM(ROOT|DRIVE)|WINDIR|COMSPEC|OS|COMPUTERNAME|(LOCAL)?APPDATA|PROGRAMDATA|(COMMON)?PROGRAM(FILES(\\(X86\\))?|W6432)',
  'ALLUSERSPROFILE|PUBLIC|PSMODULEPATH|PROCESSOR_[A-Z]+|NUMBER_OF_PROCESSORS',
];
const isShared = new RegExp(`^(${SHARED_VARIABLES.join('|')})$`, 'i');

const keep = (env: Environment, test: (name: string) => boolean): Environment =>
  Object.fromEntries(Object.entries(env).filter(([name]) => test(name)));

const SNAP_ORIGINAL = '_VSCODE_SNAP_ORIG';

/** A Snap editor replaces variables, and keeps the user's under another name. An AppImage adds its mount to search paths. */
function withoutPackaging(env: Environment): Environment {
  const isMount = (entry: string): boolean => !!env.APPIMAGE && !!env.APPDIR && entry.startsWith(env.APPDIR);
  const entries = Object.entries(env).flatMap(([name, given = '']): [string, string][] => {
    const parts = (env[name + SNAP_ORIGINAL] ?? given).split(':');
    const value = parts.filter(part => !isMount(part)).join(':');
    return name.endsWith(SNAP_ORIGINAL) || (given && !value) ? [] : [[name, value]];
  });
  return Object.fromEntries(entries);
}

/** The variables that belong to the user and the machine, not to one window or project. */
export const sharedEnvironment = (env: Environment): Environment =>
  keep(withoutPackaging(env), name => isShared.test(name));

/**
 * What a new terminal would have: the shared variables after the login shell has run.
 * A shell that fails or hangs costs only its additions.
 */
export async function loginEnvironment(env: Environment): Promise<Environment> {
  // Tree markers stay, so that whatever starts with this environment ends with our own process tree.
  const base = keep(withoutPackaging(env), name => isShared.test(name) || name.startsWith('DOTCRAFT_TREE_'));
  const login = process.platform === 'win32' ? await windowsUserVariables(base) : await askLoginShell(base);
  if (!login) return base;
  const PATH = [...new Set([...searchFolders(login), ...searchFolders(base)])].join(path.delimiter);
  return {
    ...keep(
      { ...base, ...login },
      name =>
        !/^(PATH|PWD|OLDPWD|SHLVL|_|ELECTRON_RUN_AS_NODE|VSCODE_RESOLVING_ENVIRONMENT|DOTCRAFT_ASK_\w+)$/i.test(name),
    ),
    PATH,
  };
}

/** Node does what `env -0` does where that may be missing, but takes far longer to start. */
const PRINT_VARIABLES =
  process.platform === 'linux' ? '/usr/bin/env -0' : '"$DOTCRAFT_ASK_NODE" -p "$DOTCRAFT_ASK_SCRIPT"';

async function askLoginShell(base: Environment): Promise<Environment | undefined> {
  const mark = randomUUID();
  // Variables carry the script, because shells disagree about quoting.
  const ask = {
    ELECTRON_RUN_AS_NODE: '1',
    // Profiles know this name from VS Code, and skip what would take over the shell, such as `exec tmux`.
    VSCODE_RESOLVING_ENVIRONMENT: '1',
    DOTCRAFT_ASK_NODE: process.execPath,
    DOTCRAFT_ASK_SCRIPT: String.raw`Object.entries(process.env).map(pair => pair.join('=') + '\0').join('')`,
  };
  const args = ['-i', '-l', '-c', `echo ${mark}; ${PRINT_VARIABLES}; echo ${mark}`];
  const printed = await readMarked({ command: base.SHELL ?? '/bin/sh', args }, { ...base, ...ask }, mark);
  const pairs = [...printed.trimStart().matchAll(/([^=\0]+)=([^\0]*)\0/g)].map(
    ([, name = '', value]) => [name, value] as const,
  );
  return pairs.length > 0 ? Object.fromEntries(pairs) : undefined;
}

/** Windows has no login shell; the user's saved variables play its part. */
async function windowsUserVariables(base: Environment): Promise<Environment | undefined> {
  const mark = randomUUID();
  const script = `[Console]::OutputEncoding = [Text.Encoding]::UTF8; $all = @{};
    foreach ($scope in 'Machine', 'User') { [Environment]::GetEnvironmentVariables($scope).GetEnumerator() |
      ForEach-Object { if ($_.Key -eq 'Path') { $all['Path'] += $_.Value + ';' } elseif ($_.Key -ne 'USERNAME') { $all[$_.Key] = $_.Value } } };
    '${mark}' + ($all | ConvertTo-Json -Compress) + '${mark}'`;
  const printed = await readMarked(powerShell(script, base), base, mark);
  return parseJson(printed) as Environment | undefined;
}

/** Marks set the answer apart from whatever the user's profile prints. */
async function readMarked({ command, args }: Program, env: Environment, mark: string): Promise<string> {
  // Detached, so that an interactive shell cannot take over our terminal.
  const shell = spawn(command, args, {
    cwd: os.tmpdir(),
    env,
    detached: process.platform !== 'win32',
    windowsHide: true,
    stdio: ['ignore', 'pipe', 'ignore'],
  });
  let output = '';
  const answered = new Promise<void>(resolve => {
    shell.on('error', () => resolve()).on('close', () => resolve());
    shell.stdout.setEncoding('utf8').on('data', (chunk: string) => {
      output += chunk;
      if (output.split(mark).length > 2) resolve();
    });
  });
  if (!(await settlesWithin(answered, LOGIN_SHELL_DEADLINE_MS))) shell.kill('SIGKILL');
  shell.stdout.destroy();
  const [, answer = '', after] = output.split(mark);
  return after === undefined ? '' : answer;
}

/** Each says that a set of tools has been activated. */
const ACTIVATED = ['VIRTUAL_ENV', 'CONDA_PREFIX', 'DIRENV_FILE', 'IN_NIX_SHELL'];
/** Comparing all of `PATH` would name what every editor adds to its terminals. */
const TOOLCHAINS = ['node', 'bun', 'deno', 'python3', 'ruby', 'go', 'cargo', 'java', 'dotnet', 'php', 'elixir', 'ghc'];

/** The tools that an environment selects, by their variable or their program. */
export function toolsOf(env: Environment, home: string): Record<string, string> {
  const programs = TOOLCHAINS.flatMap((name): [string, string][] => {
    const file = findProgram(name, searchFolders(env), home);
    return file ? [[name, canonicalPath(file)]] : [];
  });
  return Object.fromEntries([
    ...ACTIVATED.flatMap((name): [string, string][] => (env[name] ? [[name, env[name]]] : [])),
    ...programs,
  ]);
}

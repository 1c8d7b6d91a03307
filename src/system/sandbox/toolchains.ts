// What a sandbox gets of the user's tools: their programs to read, their settings without secrets, and caches of its own.
import fs from 'node:fs';
import path from 'node:path';
import { attempt } from '../errors';
import { entriesOf, readText } from '../fs/jsonFile';
import { canonicalPath, isFile, isFolder, relativeInside, workspaceKey } from '../fs/paths';
import { searchFolders, type Environment } from '../process/programs';
import type { FilePolicy } from './policy';
import type { PrivateHome } from './privateHome';

/** Within the home. None of them holds a login. */
const TOOLCHAINS = [
  ...[
    '.nvm',
    '.fnm',
    '.volta',
    '.nodenv',
    '.pyenv',
    '.rbenv',
    '.rvm',
    '.rustup',
    '.sdkman',
    '.jdks',
    '.asdf',
    '.ghcup',
  ],
  ...['miniconda3', 'miniforge3', 'anaconda3', '.conda/envs', '.virtualenvs', '.local/pipx', '.local/lib'],
  ...['fnm', 'mise', 'pipx', 'uv/python', 'uv/tools', 'virtualenvs'].map(name => `.local/share/${name}`),
  ...['.bun/install/global', '.cache/ms-playwright', '.cache/pypoetry/virtualenvs', '.tool-versions', '.config/mise'],
];
const TOOL_VARIABLES =
  /^(NVM_DIR|FNM_DIR|VOLTA_HOME|PYENV_ROOT|RBENV_ROOT|RUSTUP_HOME|SDKMAN_DIR|ASDF_DATA_DIR|JAVA_HOME|GOROOT|DOTNET_ROOT|ANDROID_HOME|VIRTUAL_ENV|CONDA_PREFIX|NODE_EXTRA_CA_CERTS|SSL_CERT_(FILE|DIR)|\w+_CA_BUNDLE)$/;
/** What a program in `bin` finds beside that folder. */
const BESIDE_BIN = ['lib', 'lib64', 'libexec', 'include', 'conf', 'pyvenv.cfg'];
const SETTINGS = [
  ...[
    '.gitconfig',
    '.config/git/config',
    '.config/git/ignore',
    '.gitignore_global',
    '.npmrc',
    '.yarnrc',
    '.yarnrc.yml',
  ],
  ...['.config/pip/pip.conf', '.pip/pip.conf', '.config/uv/uv.toml', '.cargo/config.toml', '.m2/settings.xml'],
];
/** The variables that move a folder of the home elsewhere. */
const MOVED_BY = { '.config': 'XDG_CONFIG_HOME', '.local/share': 'XDG_DATA_HOME', '.cargo': 'CARGO_HOME' };

export const URL_WITH_LOGIN = /(?<=:\/\/)[^/\s"'@]+@/;

/** Where the user really has what usually lies at `name` in their home. `movedBy` gives more such variables, by folder. */
export function locate(name: string, env: Environment, home: string, movedBy: Record<string, string> = {}): string {
  for (const [usual, variable] of Object.entries({ ...MOVED_BY, ...movedBy })) {
    const [rest, folder] = [relativeInside(usual, name), env[variable]];
    if (folder && rest !== undefined) return path.join(folder, rest);
  }
  return path.join(home, name);
}

/** A proxy goes too, since the gateway is the one that uses it. */
export const withoutSecrets = (settings: string): string =>
  settings
    .replace(/<(servers|proxies)>[^]*?<\/\1>/g, '')
    .replace(/^[^=\n<]*?(auth(?!or)|token|passw|passphrase|secret|extraheader|proxy)[^=:\n]*[=: ].*$/gim, '')
    .replace(new RegExp(URL_WITH_LOGIN, 'g'), '');

/** The user's settings for git and their package managers, by name. */
export const toolSettings = (env: Environment, home: string): [name: string, text?: string][] =>
  SETTINGS.map(name => {
    const text = attempt(() => readText(locate(name, env, home)));
    return [name, text && (name.includes('ignore') ? text : withoutSecrets(text))];
  });

/** All that a program needs in order to run: the packages around it, or else the file alone. */
export function installationOf(file: string): string[] {
  const real = canonicalPath(file);
  const [modules] = /^.*?\/node_modules(?=\/)/.exec(real) ?? [];
  const above = [path.dirname(real), path.resolve(real, '../..'), path.resolve(real, '../../..')];
  const project = above.find(folder => ['package.json', 'pyvenv.cfg'].some(name => isFile(path.join(folder, name))));
  return [file, modules ?? project ?? real];
}

function programFolders(env: Environment): string[] {
  // Windows' programs, which WSL adds, would run outside.
  const folders = searchFolders(env).filter(folder => !/^\/mnt\/[a-z]\//.test(folder));
  return folders.flatMap(folder => {
    if (folder.endsWith('/node_modules/.bin')) return path.dirname(folder);
    return [folder, ...(path.basename(folder) === 'bin' ? BESIDE_BIN : []).map(name => path.join(folder, '..', name))];
  });
}

/** A version manager such as pyenv fails an install unless it can write its shims, so it gets a copy of them. */
function shimsFor(env: Environment, shared: PrivateHome): FilePolicy['standIns'] {
  const all = searchFolders(env).filter(
    folder => path.basename(folder) === 'shims' && isFolder(folder) && canonicalPath(folder) === folder,
  );
  return [...new Set(all)].map(at => {
    const folder = shared.folder(`shims/${workspaceKey(`${at} ${fs.statSync(at).mtimeMs}`)}`);
    if (entriesOf(folder).length === 0) fs.cpSync(at, folder, { recursive: true, force: false });
    return { folder, at };
  });
}

/**
 * Puts the toolchains and their settings into each of `homes`. The caches are all in the first, so that a check finds
 * what an agent has installed.
 */
export function provideTools(
  env: Environment,
  home: string,
  homes: [shared: PrivateHome, ...PrivateHome[]],
): Pick<FilePolicy, 'readable' | 'standIns'> & { variables: Environment } {
  const toolchains = TOOLCHAINS.map(name => [name, locate(name, env, home)] as const).filter(([, place]) =>
    fs.existsSync(place),
  );
  const settings = toolSettings(env, home);
  for (const one of homes) {
    for (const [name, text] of settings) one.write(name, text);
    for (const [name, place] of toolchains) one.link(name, place);
  }
  const named = Object.entries(env).flatMap(([name, value]) => (TOOL_VARIABLES.test(name) && value) || []);
  const [shared] = homes;
  const inShared = (name: string): string => path.join(shared.path, name);
  // pnpm refuses a `node_modules` that was made from a store at another path.
  const store = path.join(env.PNPM_HOME ?? locate('.local/share/pnpm', env, home), 'store');
  const ownStore = shared.folder('pnpm-store');
  const canStandIn = process.platform === 'linux' && (isFolder(store) || !isFolder(path.dirname(store)));
  return {
    readable: [
      ...toolchains.map(([, place]) => place),
      ...named.filter(place => path.isAbsolute(place)),
      ...programFolders(env),
    ],
    standIns: [...shimsFor(env, shared), ...(canStandIn ? [{ folder: ownStore, at: store }] : [])],
    variables: {
      PATH: [...searchFolders(env), ...['.local/bin', '.cargo/bin', 'go/bin'].map(inShared)].join(path.delimiter),
      XDG_CACHE_HOME: inShared('.cache'),
      npm_config_cache: inShared('.npm'),
      pnpm_config_store_dir: canStandIn ? store : ownStore,
      PNPM_HOME: path.dirname(canStandIn ? store : ownStore),
      PYTHONUSERBASE: inShared('.local'),
      CARGO_HOME: inShared('.cargo'),
      GOPATH: inShared('go'),
      GRADLE_USER_HOME: inShared('.gradle'),
      // Java takes the home from the account, and not from `HOME`.
      MAVEN_OPTS: `${env.MAVEN_OPTS ?? ''} -Duser.home=${shared.path}`.trim(),
      ...(process.platform !== 'linux' && { TMPDIR: shared.folder('tmp') }),
    },
  };
}

import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { cached, fromCondaForge } from '../../scripts/cache.mjs';
import { codeServer } from '../../scripts/editor.mjs';
import { findOnPath, run } from '../../scripts/project.mjs';

export { codeServer, hasDesktop } from '../../scripts/editor.mjs';

// Large programs that only tests need. Each is pinned, and installed once into a cache outside the project.

function fromNpm(name, version, entry) {
  const install = folder =>
    run('npm', [
      'install',
      '--prefix',
      folder,
      '--ignore-scripts',
      '--no-audit',
      '--no-fund',
      '--loglevel=error',
      `${name}@${version}`,
    ]);
  return cached(`${path.basename(name)}-${version}`, path.join('node_modules', entry), install);
}

export const geminiCli = () => fromNpm('@google/gemini-cli', '0.72.0', '.bin/gemini');
export const codexAcp = () => fromNpm('@agentclientprotocol/codex-acp', '2.13.0', '.bin/codex-acp');
export const claudeAcp = () => fromNpm('@agentclientprotocol/claude-agent-acp', '0.101.0', '.bin/claude-agent-acp');
export const qwenCode = () => fromNpm('@qwen-code/qwen-code', '0.24.4', '.bin/qwen');

// OpenCode's main package only picks one of these, in an install script.
const nativePackage = (prefix, version) => {
  const name = `${prefix}-${process.platform}-${process.arch}`;
  return fromNpm(name, version, `${name}/bin/opencode`);
};
export const openCode1 = () => nativePackage('opencode', '1.19.5');
export const openCode2 = () => nativePackage('@opencode/cli', '2.2.5');

const agentPrograms = {
  gemini: [geminiCli],
  codex: [codexAcp],
  // These two run on the Node 22 that comes with code-server.
  claude: [claudeAcp, codeServer],
  qwen: [qwenCode, codeServer],
  opencode1: [openCode1],
  opencode2: [openCode2],
};

/** All of them are 1.4 GB, so outside CI it is Gemini CLI alone unless AGENTS says `all` or lists some. */
export function chosenAgents() {
  const { AGENTS = process.env.CI ? 'all' : 'gemini' } = process.env;
  const names = AGENTS === 'all' ? Object.keys(agentPrograms) : AGENTS.split(',');
  const unknown = names.find(name => !Object.hasOwn(agentPrograms, name));
  if (unknown) throw new Error(`There is no agent "${unknown}" among ${Object.keys(agentPrograms).join(', ')}.`);
  return names;
}

export function installChosenAgents() {
  for (const install of [geminiCli, ...chosenAgents().flatMap(name => agentPrograms[name])]) install();
}

export function codexBinary() {
  const scope = fromNpm('@openai/codex', '0.177.3', '@openai');
  const binary = fs
    .readdirSync(scope, { recursive: true })
    .find(file => /vendor.*\/codex$/.test(file) && fs.statSync(path.join(scope, file)).isFile());
  return path.join(scope, binary);
}

/** Windows' Node, and Wine to run it. */
export function windowsNode() {
  fromDebian(['wine', 'ip'], ['wine', 'wine64', 'iproute2']);
  return fromCondaForge('nodejs=20.20.0', 'node.exe', 'win-64');
}

function installFromDebian(...packages) {
  if (process.getuid?.() !== 0 || !findOnPath('apt-get')) return;
  run('apt-get', ['update', '-qq']);
  run('apt-get', ['install', '-y', '-qq', ...packages], {
    stdio: ['ignore', 'ignore', 'inherit'],
    env: { ...process.env, DEBIAN_FRONTEND: 'noninteractive' },
  });
}

function fromDebian(programs, packages) {
  const missing = () => programs.filter(program => !findOnPath(program));
  if (missing().length > 0) installFromDebian('--no-install-recommends', ...packages);
  if (missing().length > 0) throw new Error(`These must be installed and on PATH: ${missing().join(', ')}.`);
}

/** What mounts a disk that ignores case. */
export function fuse() {
  const hasModule = () => spawnSync('/usr/bin/python3', ['-c', 'import fusepy']).status === 0;
  if (!hasModule() || !findOnPath('fusermount')) installFromDebian('fuse3', 'python3-fusepy');
  if (!hasModule() || !findOnPath('fusermount')) throw new Error('These must be installed: fuse3, python3-fusepy.');
  fs.closeSync(fs.openSync('/dev/fuse', 'r+'));
}

export const bubblewrap = () => fromDebian(['bwrap', 'curl', 'openssl'], ['bubblewrap', 'curl', 'openssl']);

export const direnv = () => fromDebian(['direnv'], ['direnv']);

export const gitCrypt = () => fromDebian(['git-crypt'], ['git-crypt']);

/** Debian's has no reftable. */
export const recentGit = () => fromCondaForge('git=2.51.0', 'bin/git');

export const terminalPrograms = () =>
  fromDebian(
    ['tmux', 'dunst', 'dbus-daemon', 'notify-send', 'Xvfb', 'zsh'],
    ['tmux', 'dunst', 'dbus', 'libnotify-bin', 'xvfb', 'zsh'],
  );

/** The headless shell comes first, since the full browser builds a window's own pages for each context. */
export function chromium() {
  const find = () =>
    findOnPath('chromium-headless-shell', 'chromium', 'chromium-browser', 'google-chrome') ??
    ['/Applications/Google Chrome.app/Contents/MacOS/Google Chrome'].find(file => fs.existsSync(file));
  if (!find()) installFromDebian('chromium-headless-shell', 'fonts-noto-cjk');
  if (!find()) throw new Error('Chromium or Google Chrome must be installed and on PATH.');
  return find();
}

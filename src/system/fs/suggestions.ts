// A repository may suggest how a new worktree is set up, and how work is checked.
// Nothing here is run before the user has accepted its text.
import fs from 'node:fs';
import path from 'node:path';
import { parse } from 'jsonc-parser';
import * as z from 'zod/mini';
import { parseJson } from '../errors';
import { isFile } from './paths';

export const ENVIRONMENT_FILE = '.craft/environments/environment.json';

export interface Suggestion {
  command: string;
  /** The file that it comes from. */
  source: string;
  /** What the command runs, where that file says so. */
  script?: string;
}

const BY_LOCK_FILE = {
  'pnpm-lock.yaml': 'pnpm install --frozen-lockfile',
  'bun.lock': 'bun install --frozen-lockfile',
  'bun.lockb': 'bun install --frozen-lockfile',
  'yarn.lock': 'yarn install --frozen-lockfile',
  'package-lock.json': 'npm ci',
  'npm-shrinkwrap.json': 'npm ci',
  'uv.lock': 'uv sync',
  'poetry.lock': 'poetry install',
  'Pipfile.lock': 'pipenv sync --dev',
  'Gemfile.lock': 'bundle install',
  'composer.lock': 'composer install',
  'mix.lock': 'mix deps.get',
  'go.sum': 'go mod download',
  'Cargo.lock': 'cargo fetch',
};

const MANIFEST =
  /^(package\.json|pnpm-workspace\.yaml|\.npmrc|pyproject\.toml|setup\.(py|cfg)|requirements.*\.txt|Pipfile|Gemfile|composer\.json|mix\.exs|go\.mod|Cargo\.toml|pom\.xml|.*\.gradle(\.kts)?|.*\.csproj|\.gitmodules)$/;

export const isLockFile = (file: string): boolean => Object.hasOwn(BY_LOCK_FILE, path.posix.basename(file));

/** A change to such a file may change what a set-up installs. */
export const namesDependencies = (file: string): boolean =>
  isLockFile(file) || MANIFEST.test(path.posix.basename(file));

const script = z.optional(z.object({ script: z.optional(z.string()) }));
const environment = z.object({
  setup: z.optional(z.object({ script: z.optional(z.string()), win32: script, darwin: script, linux: script })),
});

function textOf(folder: string, name: string): string {
  const file = path.join(folder, name);
  return isFile(file) ? new TextDecoder().decode(fs.readFileSync(file)) : '';
}

/** The set-up script of DotCraft's environment file, for this system. */
export function environmentScript(workspace: string, platform = process.platform): string | undefined {
  const { setup } = environment.safeParse(parse(textOf(workspace, ENVIRONMENT_FILE))).data ?? {};
  const own = setup?.[platform as 'win32' | 'darwin' | 'linux']?.script;
  return (own ?? setup?.script)?.replaceAll('\r\n', '\n').trim() || undefined;
}

/** `top` is the repository's root, where a workspace within a monorepo has its lock file. */
export function suggestSetup(workspace: string, top: string): Suggestion | undefined {
  const command = environmentScript(workspace);
  if (command) return { command, source: ENVIRONMENT_FILE };
  for (const folder of [workspace, top])
    for (const [source, command] of Object.entries(BY_LOCK_FILE))
      if (isFile(path.join(folder, source))) return { command, source };
  return undefined;
}

const manifest = z.object({ scripts: z.object({ test: z.string() }) });
const NODE_RUNNERS = { 'pnpm-lock.yaml': 'pnpm', 'yarn.lock': 'yarn', 'bun.lock': 'bun run', 'bun.lockb': 'bun run' };
const PYTHON_RUNNERS = { 'uv.lock': 'uv run', 'poetry.lock': 'poetry run', 'Pipfile.lock': 'pipenv run' };

/** A file, what it must say, and the command that it then suggests. */
const BY_PROJECT_FILE: [source: string, says: RegExp, command: string][] = [
  ['Makefile', /^test\s*:/m, 'make test'],
  ['Cargo.toml', /./, 'cargo test'],
  ['go.mod', /./, 'go test ./...'],
  ['pytest.ini', /./, 'pytest'],
  ['pyproject.toml', /pytest/, 'pytest'],
  ['setup.cfg', /pytest/, 'pytest'],
  ['Gemfile', /rspec/, 'bundle exec rspec'],
  ['mix.exs', /./, 'mix test'],
  ['composer.json', /"test"\s*:/, 'composer test'],
  ['gradlew', /./, './gradlew test'],
  ['pom.xml', /./, 'mvn test'],
];

export function suggestCheck(workspace: string): Suggestion | undefined {
  const runnerBy = (locks: Record<string, string>): string | undefined =>
    Object.entries(locks).find(([lock]) => isFile(path.join(workspace, lock)))?.[1];
  const script = manifest.safeParse(parseJson(textOf(workspace, 'package.json'))).data?.scripts.test;
  // `npm init` writes a script that only fails.
  if (script && !script.includes('no test specified'))
    return { command: `${runnerBy(NODE_RUNNERS) ?? 'npm'} test`, source: 'package.json', script };
  const [source, , command] = BY_PROJECT_FILE.find(([name, says]) => says.test(textOf(workspace, name))) ?? [];
  if (!source || !command) return undefined;
  return { command: command === 'pytest' ? `${runnerBy(PYTHON_RUNNERS) ?? 'python3 -m'} pytest` : command, source };
}

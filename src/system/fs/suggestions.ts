// A repository may suggest how a new worktree is set up. Nothing here is run before the user has accepted its text.
import fs from 'node:fs';
import path from 'node:path';
import * as z from 'zod/mini';
import { parseJson } from '../errors';
import { isFile } from './paths';

export const ENVIRONMENT_FILE = '.craft/environments/environment.json';

export interface Suggestion {
  command: string;
  /** The file that it comes from. */
  source: string;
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

const script = z.optional(z.object({ script: z.optional(z.string()) }));
const environment = z.object({
  setup: z.optional(z.object({ script: z.optional(z.string()), win32: script, darwin: script, linux: script })),
});

/** The set-up script of DotCraft's environment file, for this system. */
export function environmentScript(workspace: string, platform = process.platform): string | undefined {
  const file = path.join(workspace, ENVIRONMENT_FILE);
  const content = isFile(file) ? parseJson(new TextDecoder().decode(fs.readFileSync(file))) : undefined;
  const { setup } = environment.safeParse(content).data ?? {};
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

// Asks direnv for a folder's variables, as a shell's hook does. What is allowed is for direnv and the user to say.
import path from 'node:path';
import { parseJson } from '../errors';
import { isFile } from '../fs/paths';
import { runBriefly } from './processTree';
import { findProgram, searchFolders, type Environment, type Program } from './programs';

export function nearestEnvrc(folder: string): string | undefined {
  const file = path.join(folder, '.envrc');
  if (isFile(file)) return file;
  return folder === path.dirname(folder) ? undefined : nearestEnvrc(path.dirname(folder));
}

export class Direnv {
  /** Given its last answer, direnv runs the file again only if something that it watches has changed. */
  private last?: { key: string; changes: Environment };

  constructor(private readonly options: { home: string; reaper?: Program }) {}

  /** What the file changes in `base`. It has `failed` if it is not allowed, too. Without direnv it changes nothing. */
  async load(file: string, base: Environment): Promise<Environment | 'failed'> {
    const { home, reaper } = this.options;
    const command = findProgram('direnv', searchFolders(base), home);
    if (!command) return {};
    const key = JSON.stringify([file, base.PATH]);
    const known = this.last?.key === key ? this.last.changes : {};
    const { output } = await runBriefly(
      { command, args: ['export', 'json'] },
      { cwd: path.dirname(file), env: { ...base, ...known }, reaper },
    );
    if (output === undefined) return 'failed';
    const changes = { ...known };
    for (const [name, value] of Object.entries((parseJson(output) ?? {}) as Record<string, string | null>))
      changes[name] = value ?? undefined;
    this.last = { key, changes };
    return changes;
  }
}

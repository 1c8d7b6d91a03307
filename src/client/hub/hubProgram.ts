import { HubError } from '../../protocol/hubErrors';
import { outlivingTheEditor } from '../../system/install/appImage';
import type { Build } from '../../system/install/build';
import { loginEnvironment, sharedEnvironment } from '../../system/process/environment';
import type { Log } from '../../system/logging/logFile';
import {
  dotcraftFolders,
  findProgram,
  nodeProgram,
  type Environment,
  type Program,
} from '../../system/process/programs';
import { installServerCopy } from '../../system/install/serverCopy';

export interface LaunchSettings {
  home: string;
  env: Environment;
  /** The bundled server module, and its build. */
  serverPath: string;
  build: Build;
  kind: 'auto' | 'dotcraft' | 'bundled';
  dotcraftPath?: string;
  log: Log;
}

export function findDotcraft({ env, home, dotcraftPath }: LaunchSettings): { found?: string; sought: string[] } {
  const folders = dotcraftFolders(env, home);
  const found = findProgram(dotcraftPath || 'dotcraft', folders, home);
  return { found, sought: dotcraftPath ? [dotcraftPath] : folders };
}

/** Chooses what to run when no Hub is alive. */
export async function chooseHubProgram(settings: LaunchSettings): Promise<Program> {
  const { kind, env, log } = settings;
  if (kind !== 'bundled') {
    const { found, sought } = findDotcraft(settings);
    log(`Looked for dotcraft in: ${sought.join(', ')}. Found: ${found ?? 'none'}.`);
    if (found) return { command: found, args: ['hub'], env: await loginEnvironment(sharedEnvironment(env)) };
    if (kind === 'dotcraft' || settings.dotcraftPath) {
      throw new HubError('dotcraftNotFound', `No dotcraft executable was found in: ${sought.join(', ')}.`, { sought });
    }
  }
  return outlivingTheEditor(bundledProgram(settings, 'hub'), env);
}

export function bundledProgram({ home, serverPath, build, env }: LaunchSettings, role: 'hub' | 'app-server'): Program {
  const program = nodeProgram(installServerCopy(home, serverPath, build), role);
  return { ...program, env: { ...sharedEnvironment(env), ...program.env } };
}

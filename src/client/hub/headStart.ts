// With nothing running, an AppServer starts beside the Hub, and not after it. The Hub then takes it over.
import fs from 'node:fs';
import { AHEAD_VARIABLE } from '../../protocol/hub';
import { settlesWithin } from '../../system/async';
import { hubLockPath, workspaceLockPath } from '../../system/fs/paths';
import { spawnProgram } from '../../system/process/programs';
import { MARKER_VARIABLE, newMarker } from '../../system/process/watchdog';
import { bundledProgram, findDotcraft, type LaunchSettings } from './hubProgram';

const START_DEADLINE_MS = 30_000;

/** A lock that was left behind is for the Hub to judge. An AppImage's Node lasts only on the Hub's own mount. */
export const mayStartAhead = (settings: LaunchSettings, workspace: string): boolean =>
  !fs.existsSync(hubLockPath(settings.home)) &&
  !fs.existsSync(workspaceLockPath(workspace)) &&
  !settings.env.APPIMAGE &&
  !findDotcraft(settings).found;

/** Resolves once it serves, or has ended: another may have been quicker, and a failure is left for the Hub to meet and explain. */
export async function startAhead(settings: LaunchSettings, workspace: string, needsAgent: boolean): Promise<void> {
  const marker = newMarker();
  const child = spawnProgram(bundledProgram(settings, 'app-server'), {
    cwd: workspace,
    env: { [marker]: '1', [MARKER_VARIABLE]: marker, [AHEAD_VARIABLE]: needsAgent ? 'agent' : '1' },
    detached: true,
    stdio: ['ignore', 'pipe', 'ignore'],
  });
  const hasSpoken = new Promise(resolve => {
    child.on('error', resolve).on('exit', resolve);
    child.stdout?.once('data', resolve);
  });
  if (!(await settlesWithin(hasSpoken, START_DEADLINE_MS))) child.kill('SIGKILL');
  child.stdout?.destroy();
  child.unref();
}

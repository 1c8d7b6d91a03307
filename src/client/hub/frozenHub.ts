import { setTimeout as sleep } from 'node:timers/promises';
import { HubError } from '../../protocol/hubErrors';
import { isLockHeld } from '../../system/locks/lockFile';
import { hubLockPath, ownPath } from '../../system/fs/paths';
import { commandLineOf, hasOpen, isAlive } from '../../system/process/processTable';
import { discoverHub } from './hubDiscovery';
import type { LaunchSettings } from './hubProgram';

const END_DEADLINE_MS = 5000;

export interface FrozenHub {
  pid: number;
  /** It is proven to hold the lock and to run our server, so the user may have it ended. */
  isOurs: boolean;
}

/** The Hub that lives but does not answer, if there is one. */
export async function findFrozenHub({ home, serverPath }: LaunchSettings): Promise<FrozenHub | undefined> {
  const found = await discoverHub(home);
  if (found.kind !== 'silent') return undefined;
  const { pid } = found;
  const commandLine = await commandLineOf(pid);
  const runsOurServer =
    /\shub(\s|$)/.test(commandLine) && [ownPath(home, 'server'), serverPath].some(place => commandLine.includes(place));
  return { pid, isOurs: runsOurServer && isLockHeld(hubLockPath(home)) && hasOpen(pid, hubLockPath(home)) !== false };
}

/** The proof is taken again, since the user may have thought for a long time. Its AppServers that have work go on. */
export async function endFrozenHub(settings: LaunchSettings, pid: number): Promise<void> {
  const frozen = await findFrozenHub(settings);
  if (frozen?.pid !== pid || !frozen.isOurs) return;
  process.kill(pid, 'SIGKILL');
  for (const deadline = performance.now() + END_DEADLINE_MS; isAlive(pid); await sleep(25))
    if (performance.now() > deadline) throw new HubError('hubUnavailable', `The Hub (pid ${pid}) could not be ended.`);
}

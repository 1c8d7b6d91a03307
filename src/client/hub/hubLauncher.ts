import fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { HubError } from '../../protocol/hubErrors';
import { errorMessage } from '../../system/errors';
import { isLockHeld } from '../../system/locks/lockFile';
import { hubLockPath, makePrivateFolder, ownPath } from '../../system/fs/paths';
import { spawnProgram } from '../../system/process/programs';
import { redact } from '../../system/logging/secrets';
import { discoverHub, hasCapability, type Discovery, type LiveHub } from './hubDiscovery';
import { chooseHubProgram, type LaunchSettings } from './hubProgram';

const LAUNCH_DEADLINE_MS = 30_000;
/** A Hub that lost the race exits, so the winner gets this much longer to answer. */
const WINNER_GRACE_MS = 6000;

function requireManagement(hub: LiveHub): LiveHub {
  if (hasCapability(hub.status, 'appServerManagement')) return hub;
  throw new HubError('hubIncapable', `The running Hub (pid ${hub.status.pid}) cannot manage AppServers.`, {
    pid: hub.status.pid,
  });
}

/** Any live Hub, whoever's it is. Otherwise one launch, and whichever Hub then comes up. */
export async function findOrLaunchHub(settings: LaunchSettings, signal?: AbortSignal): Promise<LiveHub> {
  let found = await discoverHub(settings.home);
  if (found.kind === 'live') return requireManagement(found.hub);
  const launch = await launchHub(settings);
  const startedAt = performance.now();
  for (;;) {
    const now = performance.now();
    // Quick at first, when the bundled Hub is about to answer.
    await sleep(Math.min(200, 4 + (now - startedAt) / 25), undefined, { signal });
    found = await discoverHub(settings.home);
    if (found.kind === 'live') return requireManagement(found.hub);
    const failedAlone = launch.ending?.failed && found.kind === 'none';
    const graceOver = launch.ending && now - launch.ending.at > WINNER_GRACE_MS;
    if (failedAlone || graceOver || now - startedAt > LAUNCH_DEADLINE_MS)
      throw launchError(settings.home, launch, found);
  }
}

interface Launch {
  command: string;
  stderrPath: string;
  ending?: { at: number; failed: boolean; description: string };
}

async function launchHub(settings: LaunchSettings): Promise<Launch> {
  const program = await chooseHubProgram(settings);
  const command = [program.command, ...program.args].join(' ');
  settings.log(`Launching the Hub: ${command}`);
  makePrivateFolder(ownPath(settings.home, 'logs'));
  const launch: Launch = { command, stderrPath: ownPath(settings.home, 'logs', 'launch.log') };
  const end = (failed: boolean, description: string): void =>
    void (launch.ending = { at: performance.now(), failed, description });
  // A file, because a pipe would break when this window closes.
  const stderr = fs.openSync(launch.stderrPath, 'w', 0o600);
  try {
    spawnProgram(program, { cwd: settings.home, detached: true, stdio: ['ignore', 'ignore', stderr] })
      .on('error', error => end(true, errorMessage(error)))
      .on('exit', (code, signal) => end(code !== 0, `it exited with ${signal ?? `code ${code}`}`))
      .unref();
  } finally {
    fs.closeSync(stderr);
  }
  return launch;
}

function launchError(home: string, launch: Launch, found: Discovery): HubError {
  const lockPath = hubLockPath(home);
  if (isLockHeld(lockPath)) {
    const pid = 'pid' in found ? found.pid : undefined;
    const cause = 'It may be frozen, or run in a container or on another machine that shares this home folder.';
    return new HubError(
      'hubLockHeld',
      `${lockPath} is held by a Hub (pid ${pid ?? 'unknown'}) that does not answer here. ${cause}`,
      { lockPath, pid },
    );
  }
  const stderr = redact(fs.readFileSync(launch.stderrPath, 'utf8')).trim().slice(-1000);
  const reason = launch.ending?.description ?? 'it did not answer in time';
  return new HubError('hubLaunchFailed', `"${launch.command}" did not start a Hub: ${reason}. ${stderr}`.trim());
}

/** Asks the Hub to stop, and waits until it has left. */
export async function shutDownHub(home: string, hub: LiveHub, how?: 'handOver'): Promise<void> {
  const { pid } = hub.status;
  await hub.client.call('POST /v1/shutdown', { expectedPid: pid, handOver: how && true }, 5000);
  // DotCraft's earliest Hub takes 30 s while anybody is subscribed.
  for (const deadline = performance.now() + 45_000; performance.now() < deadline; await sleep(25)) {
    const found = await discoverHub(home);
    if (found.kind === 'none' || (found.kind === 'live' && found.hub.status.pid !== pid)) return;
    if (found.kind === 'stale' && !isLockHeld(hubLockPath(home))) return;
  }
  throw new HubError('hubUnavailable', `The Hub (pid ${pid}) was asked to stop but is still running.`);
}

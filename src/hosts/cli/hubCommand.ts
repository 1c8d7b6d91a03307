import os from 'node:os';
import { gatherAlerts } from '../../hub/alerts';
import { defaultHubTiming } from '../../hub/context';
import { Hub } from '../../hub/hub';
import type { Alert } from '../../system/alerts';
import { sharedEnvironment } from '../../system/process/environment';
import { knownWorkspaces } from '../../system/fs/knownWorkspaces';
import { fileLog, logLine } from '../../system/logging/logFile';
import { freePort } from '../../system/loopback';
import { hubLockPath, hubLogPath, isFile, workspaceLockPath } from '../../system/fs/paths';
import { withArgs } from '../../system/process/programs';
import { pruneServerCopies } from '../../system/install/serverCopy';
import { command } from './command';
import { IDLE_FLAG, idleMsFrom, onStopSignal, self } from './self';

export const hub = command({ summary: 'Run the Hub in the foreground', flags: IDLE_FLAG, run: runHub });

async function runHub(flags: { 'idle-seconds'?: string }): Promise<number> {
  const [home, idleMs] = [os.homedir(), idleMsFrom(flags)];
  const toFile = fileLog(hubLogPath(home));
  const log = (message: string): void => {
    toFile(message);
    if (process.stderr.isTTY) process.stderr.write(logLine(message));
  };
  const hub = new Hub({
    home,
    env: sharedEnvironment(process.env),
    appServer: withArgs(self, 'app-server', '--idle-seconds', String(idleMs / 1000)),
    reaper: self,
    freePort,
    timing: { ...defaultHubTiming, idleMs },
    log,
  });
  const show = async (alert: Alert): Promise<void> =>
    (await import('../../system/alerts')).showAlert(alert, { home, env: process.env, log });
  hub.on(
    'unseen',
    gatherAlerts(alert => void show(alert)),
  );
  process.on('uncaughtExceptionMonitor', error => toFile(`The Hub crashed: ${error.stack}`));
  onStopSignal(signal => void hub.stop(`it received ${signal}`));
  const outcome = await hub.start();
  if (outcome === 'held') throw new Error(`${hubLockPath(home)} is held by a Hub that does not answer.`);
  if (outcome === 'answering') {
    console.log('A Hub is already running.');
    return 0;
  }
  // An AppServer that has outlived its Hub may run any of them.
  if (!knownWorkspaces(home).some(path => isFile(workspaceLockPath(path)))) pruneServerCopies(home, __filename);
  await hub.stopped;
  return 0;
}

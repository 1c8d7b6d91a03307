import os from 'node:os';
import { FolderConnection } from '../../client/connection/folderConnection';
import { discoverHub, isBundled, type LiveHub } from '../../client/hub/hubDiscovery';
import { findOrLaunchHub, shutDownHub } from '../../client/hub/hubLauncher';
import { HubSession } from '../../client/hub/hubSession';
import type { ConnectionState } from '../../client/connection/runtimeConnection';
import { defaultTiming } from '../../client/timing';
import { isExternal, recordPath, workspaceLock, type AppServerRecord, type HubStatus } from '../../protocol/hub';
import { withDeadline } from '../../system/async';
import { knownWorkspaces } from '../../system/fs/knownWorkspaces';
import { forgetLocation, noteLocation } from '../../system/fs/movedWorkspaces';
import { isWorkspace } from '../../system/fs/workspace';
import { isLockHeld, readLock } from '../../system/locks/lockFile';
import { canonicalPath, isFolder, samePath, workspaceLockPath } from '../../system/fs/paths';
import { command, JSON_FLAG } from './command';
import { clientInfo, launchSettings } from './startWorkspace';

const CONNECT_DEADLINE_MS = 90_000;

/** Endpoints are left out, because they hold tokens. */
function publicFields(record: AppServerRecord): object {
  const { pid, state, serverVersion, startedByHub, exitCode } = record;
  return { workspacePath: recordPath(record), pid, state, version: serverVersion, startedByHub, exitCode };
}

function explain(state: ConnectionState, folder: string): string {
  switch (state.kind) {
    case 'setup':
      return samePath(folder, os.homedir())
        ? 'The home folder is not a workspace by itself. Pass --init to connect it.'
        : `${folder} has no .craft folder. Pass --init to set it up.`;
    case 'failed':
      return `${state.error.message} (${state.error.code})`;
    case 'exited':
    case 'unhealthy':
      return [state.record.lastError ?? `The AppServer is ${state.kind}.`, state.record.recentStderr].join('\n').trim();
    case 'starting':
      return 'The AppServer is still starting. Try again.';
    case 'reconnecting':
      return `The AppServer could not be reached. ${state.reason ?? ''}`;
    default:
      return 'The AppServer was stopped while it started.';
  }
}

const log = (): void => {};

/** Finds or launches the Hub, and has it start the folder's AppServer. */
export async function reachThroughHub(folder: string, init = false): Promise<[HubStatus, AppServerRecord]> {
  const home = os.homedir();
  if (!isFolder(folder)) throw new Error(`There is no folder at ${folder}.`);
  const session = new HubSession(launchSettings, defaultTiming);
  const greeting = { clientInfo };
  const connection = new FolderConnection({
    folder,
    home,
    session,
    greeting,
    timing: defaultTiming,
    log,
    isTrusted: () => true,
    runtimeTools: () => undefined,
  });
  const arrived = new Promise<void>(resolve =>
    connection.on('state', ({ kind }) => kind !== 'starting' && kind !== 'reconnecting' && resolve()),
  );
  const started = init ? connection.setUp() : connection.start();
  await withDeadline(
    Promise.all([started, arrived]),
    CONNECT_DEADLINE_MS,
    () => new Error(explain(connection.state, folder)),
  );
  const { state } = connection;
  if (state.kind !== 'connected' || !state.record || !session.hub) throw new Error(explain(state, folder));
  const { status } = session.hub;
  connection.dispose();
  session.dispose();
  return [status, state.record];
}

/** An AppServer brings a moved folder's data along as it starts, so one that is running is stopped. */
async function noteMove(from: string, folder: string): Promise<void> {
  await (await import('./terminal/runningWorkspaces')).refuseInAgentsTree('connect --from');
  if (isWorkspace(from)) throw new Error(`${from} is still a workspace, and keeps its threads.`);
  const { threadsFolder } = await import('../../runtime/history/threadStore');
  if (!isFolder(threadsFolder(os.homedir(), from))) throw new Error(`No threads are stored for ${from}.`);
  noteLocation(os.homedir(), from, folder);
  forgetLocation(os.homedir(), folder);
  if (isWorkspace(folder))
    await (await runningHub())?.client.call('POST /v1/appservers/stop', { workspacePath: folder });
}

export const connect = command({
  summary: "Find or launch the Hub, and connect to the folder's AppServer",
  operands: { folder: 'optional' },
  flags: {
    init: { help: 'Set the folder up first.' },
    from: { value: 'PATH', help: 'Bring the threads from where the folder used to be. This restarts its AppServer.' },
    ...JSON_FLAG,
  },
  async run({ folder: path = '.', ...flags }) {
    const folder = canonicalPath(path);
    if (flags.from) await noteMove(canonicalPath(flags.from), folder);
    const [status, record] = await reachThroughHub(folder, flags.init);
    const hub = { pid: status.pid, version: status.hubVersion, kind: isBundled(status) ? 'bundled' : 'dotcraft' };
    const summary = `Connected to ${folder}\n  AppServer ${record.serverVersion}, pid ${record.pid}\n  Hub ${hub.version} (${hub.kind}), pid ${hub.pid}`;
    console.log(flags.json ? JSON.stringify({ hub, appServer: publicFields(record) }) : summary);
    return 0;
  },
});

async function runningHub(): Promise<LiveHub | undefined> {
  const found = await discoverHub(os.homedir());
  if (found.kind === 'silent') throw new Error(`The Hub (pid ${found.pid}) does not answer.`);
  if (found.kind === 'live') return found.hub;
  // It takes a Hub to list or stop the AppServers that have outlived theirs.
  const hasSurvivor = knownWorkspaces(os.homedir())
    .map(workspaceLockPath)
    .some(file => workspaceLock.safeParse(readLock(file)).data?.handover && isLockHeld(file));
  return hasSurvivor ? findOrLaunchHub({ ...launchSettings(), kind: 'bundled' }) : undefined;
}

const NO_HUB = 'No Hub is running.';

export const list = command({
  summary: "List the Hub's AppServers",
  flags: JSON_FLAG,
  async run(flags) {
    const hub = await runningHub();
    const records = (await hub?.client.call('GET /v1/appservers', {})) ?? [];
    const lines = records.map(
      record =>
        `${record.state.padEnd(10)}${String(record.pid ?? '-').padEnd(9)}${recordPath(record)}${isExternal(record) ? ' (external)' : ''}`,
    );
    console.log(
      flags.json
        ? JSON.stringify(records.map(publicFields))
        : lines.join('\n') || (hub ? 'The Hub has no AppServers.' : NO_HUB),
    );
    return 0;
  },
});

export const stop = command({
  summary: "Stop the folder's AppServer",
  operands: { folder: 'optional' },
  async run({ folder: path = '.' }) {
    const workspacePath = canonicalPath(path);
    const record = await (await runningHub())?.client.call('POST /v1/appservers/stop', { workspacePath });
    if (record && isExternal(record))
      throw new Error(
        `The AppServer of ${workspacePath} (pid ${record.pid}) was not started by the Hub. Stop it where it was started.`,
      );
    console.log(record ? `The AppServer of ${workspacePath} is stopped.` : NO_HUB);
    return 0;
  },
});

export const shutdown = command({
  summary: 'Stop the Hub and everything that it started',
  async run() {
    const hub = await runningHub();
    if (hub) await shutDownHub(os.homedir(), hub);
    console.log(hub ? `The Hub (pid ${hub.status.pid}) has stopped.` : NO_HUB);
    return 0;
  },
});

import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import type { Duplex } from 'node:stream';
import { reachOwner } from '../../client/connection/workspaceOwner';
import { alertOf } from '../../hub/alerts';
import { EDITOR_LINK_PATH } from '../../protocol/editorLink';
import { PROBE_CLIENT_NAME, SUPERVISOR_LINK, workspaceLock, type HubNotification } from '../../protocol/hub';
import { MAX_CLIENT_MESSAGE_BYTES } from '../../protocol/rpcErrors';
import { AcpAgents } from '../../runtime/agents/acp/acpAgents';
import { changesFolder } from '../../runtime/changes/store/layout';
import { Runtime } from '../../runtime/runtime';
import { threadsFolder, ThreadStore } from '../../runtime/history/threadStore';
import { ClientConnection } from '../../server/clientConnection';
import type { Handlers } from '../../server/handlers/handler';
import { runtimeHandlers } from '../../server/serverOptions';
import { deferred, watchIdle } from '../../system/async';
import { attempt, errorMessage } from '../../system/errors';
import { build } from '../../system/install/build';
import { loginEnvironment } from '../../system/process/environment';
import { findGit, Git } from '../../system/process/git';
import { acquireLock, readLock, type HeldLock } from '../../system/locks/lockFile';
import { fileLog, type Log } from '../../system/logging/logFile';
import { forgetLocation, formerPaths, isLocationKnown, noteLocation } from '../../system/fs/movedWorkspaces';
import { canonicalPath, hubLogPath, workspaceLockPath } from '../../system/fs/paths';
import { listenPrivately, newSocketName } from '../../system/privateSocket';
import type { Environment } from '../../system/process/programs';
import { redact } from '../../system/logging/secrets';
import { hideLockFromGit, requireWorkspace } from '../../system/fs/workspace';
import { jsonLinesTransport } from '../../transport/jsonLines';
import type { Transport } from '../../transport/transport';
import { command } from './command';
import { announceEvents, tellHub } from './hubNotifications';
import { listeningFrom, type Listening } from './listenOptions';
import { IDLE_FLAG, idleMsFrom, onStopSignal, self } from './self';
import { Supervision } from './supervision';
import { recordUnseen } from './unseenRecord';
import { listenForWebSockets } from './webSocketListener';

const LIMITS = { maxWaitingRequests: 128, maxUnsentBytes: 8 * 1024 * 1024 };
/** An editor sends each open document whole. */
const MAX_EDITOR_MESSAGE_BYTES = 128 * 1024 * 1024;
const EDITOR_ANSWER_MS = 10_000;
/** Short, so that an agent that has just been installed is found. */
const LOGIN_ENVIRONMENT_MS = 60_000;
const LOCK_WAIT_MS = 2000;
/** A turn may be over by the time that the loss of the lock is noticed. */
const RETAKE_WITHIN_MS = 5000;

function cachedLoginEnvironment(): (fresh: boolean) => Promise<Environment> {
  let cached: { at: number; env: Promise<Environment> } | undefined;
  return fresh => {
    if (fresh || !cached || Date.now() - cached.at > LOGIN_ENVIRONMENT_MS)
      cached = { at: Date.now(), env: loginEnvironment(process.env) };
    return cached.env;
  };
}

async function lockWorkspace(
  workspacePath: string,
  { hub, marker, ahead }: Listening,
  { url, socket }: { url?: string; socket?: string },
  owner: { hasWork: () => boolean; onLost: () => void },
): Promise<HeldLock> {
  const file = workspaceLockPath(workspacePath);
  const content = {
    pid: process.pid,
    workspacePath,
    managedByHub: !!(hub ?? ahead),
    hubApiBaseUrl: hub?.apiBaseUrl ?? null,
    startedAt: new Date().toISOString(),
    version: build.version,
    endpoints: { appServerWebSocket: url },
    socket,
    handover: marker && { build: build.id, marker },
  };
  const ownerAnswers = async (found: unknown): Promise<boolean> => {
    const other = await reachOwner(found, workspacePath, () => false);
    other?.client.close();
    return other !== undefined;
  };
  const hideLock = (): void => hideLockFromGit(workspacePath, findGit(process.env, os.homedir()));
  // `git clean` takes the lock, and with it the rule that keeps it out of commits.
  const retakes = (): boolean => {
    if (!owner.hasWork()) return false;
    hideLock();
    return true;
  };
  hideLock();
  const lock = await acquireLock({ file, content, ownerAnswers, waitMs: LOCK_WAIT_MS, retakes, onLost: owner.onLost });
  if (typeof lock !== 'string') return lock;
  throw new Error(
    `Another AppServer (pid ${workspaceLock.safeParse(readLock(file)).data?.pid ?? 'unknown'}) already serves ${workspacePath}.`,
  );
}

/** It needs the lock, which moves with the folder, so that no AppServer still writes under a former path. */
async function followMoves(home: string, workspace: string, log: Log): Promise<void> {
  if (isLocationKnown(home, workspace)) return;
  for (const from of formerPaths(home, workspace)) {
    const program = findGit(process.env, home);
    const git = program ? Git.forUser(program, workspace, process.env) : undefined;
    await (await import('../../runtime/relocate')).relocate({ home, from, to: workspace, git, log });
    forgetLocation(home, from);
    log(`Brought along what was stored for ${from}.`);
  }
  noteLocation(home, workspace);
}

/** Resolves with the exit code. A Hub reads 0 as "stopped", and anything else as a crash. */
async function runAppServer(flags: { listen?: string; token?: string; idleMs: number }): Promise<number> {
  const [home, workspace] = [os.homedir(), canonicalPath(process.cwd())];
  const listening = listeningFrom(flags, process.env);
  requireWorkspace(workspace);
  const exit = deferred<number>();
  const isManaged = !!(listening.hub ?? listening.ahead);
  const environment = cachedLoginEnvironment();
  if (listening.ahead?.needsAgent) void environment(false);
  // Only a Hub that is its parent reads stderr.
  const toHubsLog: Log = message => fileLog(hubLogPath(home))(`[${path.basename(workspace)}] ${message}`);
  let writeLog: Log = listening.ahead ? toHubsLog : message => console.error(redact(message));
  const log: Log = message => writeLog(message);
  process.stderr.on('error', () => {});
  const stop = (code: number, reason: string): void => {
    log(`Stopping, because ${reason}.`);
    exit.resolve(code);
  };
  const listener = listening.webSocket && (await listenForWebSockets(listening.webSocket));
  const socket = listener && newSocketName();
  const addresses = { url: listener?.url, socket };
  const lock = await lockWorkspace(workspace, listening, addresses, {
    hasWork: () => supervision.hasWorkedWithin(RETAKE_WITHIN_MS),
    onLost: () => stop(1, 'its workspace lock was removed or replaced'),
  });
  // The very last thing, so that a successor never runs beside this process.
  process.on('exit', () => lock.release());
  // One agent's stray failure must not end the turns of all the others.
  process.on('unhandledRejection', error => log(`Unhandled: ${(error as Error | undefined)?.stack ?? String(error)}`));
  process.on('uncaughtExceptionMonitor', error => writeLog === toHubsLog && log(`Crashed: ${error.stack}`));
  onStopSignal((signal, code) => stop(code, `it received ${signal}`));
  await followMoves(home, workspace, log).catch((error: unknown) =>
    log(`The folder's location was not brought up to date: ${errorMessage(error)}`),
  );

  const agents = new AcpAgents({ home, folder: () => runtime.checkouts.folder, environment, reaper: self, log });
  const runtime: Runtime = new Runtime({
    workspace,
    store: new ThreadStore(threadsFolder(home, workspace), log),
    agents,
    changes: {
      folder: changesFolder(home, workspace),
      home,
      env: process.env,
      loginEnvironment: () => environment(false),
    },
    reaper: self,
    log,
  });
  const supervision = new Supervision(listening.hub, {
    runtime,
    home,
    marker: listening.marker,
    stop: reason => stop(0, reason),
    onHubGone: () => (writeLog = toHubsLog),
    log,
  });

  const clients = new Set<ClientConnection>();
  const isClient = ({ clientName }: ClientConnection): boolean =>
    clientName !== undefined && clientName !== PROBE_CLIENT_NAME;
  const idle = watchIdle(
    flags.idleMs,
    () => supervision.mustStay || [...clients].some(isClient),
    () => stop(0, 'it has been idle'),
  );
  runtime.on('event', event => ['turnEnded', 'jobsChanged'].includes(event.type) && idle.touch());
  const deliver = async (notification: HubNotification): Promise<void> => {
    if (supervision.hub) return tellHub(supervision.hub, notification);
    if ([...clients].some(isClient)) return;
    (await import('../../system/alerts')).showAlert(alertOf(notification), { home, env: process.env, log });
  };
  // The user's command runs whoever is watching, since a window can have the focus with nobody in front of it.
  const runCommand = async (notification: HubNotification): Promise<void> => {
    const { runAlertCommand } = await import('../../system/alertCommand');
    await runAlertCommand(alertOf(notification), { home, environment: () => environment(false), log });
  };
  announceEvents(runtime, isManaged ? [deliver, runCommand] : [runCommand], log);
  recordUnseen(runtime, home, log);
  const serve = (transport: Transport, supervisorHandlers?: Handlers): ClientConnection => {
    const isSupervisor = !!supervisorHandlers;
    const connection = new ClientConnection(transport, {
      runtime,
      handlers: { ...runtimeHandlers, ...supervisorHandlers },
      version: build.version,
      hasEditorLink: !!listener,
      getsEvents: !isSupervisor,
      limits: LIMITS,
      log,
    });
    if (!isSupervisor) clients.add(connection);
    void connection.closed.then(() => {
      if (clients.delete(connection) && isClient(connection)) idle.touch();
    });
    return connection;
  };

  listener?.open({
    '/ws': { accept: transport => serve(transport) },
    ...(listening.marker && {
      [SUPERVISOR_LINK.path]: {
        pingMs: SUPERVISOR_LINK.pingMs,
        accept: (transport: Transport) => supervision.accept(handlers => serve(transport, handlers), 'successor'),
      },
    }),
    [EDITOR_LINK_PATH]: {
      maxMessageBytes: MAX_EDITOR_MESSAGE_BYTES,
      accept: transport =>
        void import('../../server/editorLink').then(
          ({ EditorLink }) =>
            new EditorLink(transport, runtime.checkouts.folder.files, EDITOR_ANSWER_MS, (file, text) =>
              runtime.checkouts.noteSaved(file, text),
            ),
        ),
    },
  });
  const acceptCommand = (link: Duplex): void => void serve(jsonLinesTransport(link, link, MAX_CLIENT_MESSAGE_BYTES));
  const closeSocket = socket ? attempt(() => listenPrivately(home, socket, acceptCommand)) : undefined;
  if (listener && !isManaged)
    log(`Listening on ${listener.url.split('?')[0]}. The full address is in ${workspaceLockPath(workspace)}.`);
  if (listening.stdio) {
    const transport = jsonLinesTransport(process.stdin, process.stdout, MAX_CLIENT_MESSAGE_BYTES);
    supervision.accept(handlers => serve(transport, listening.hub && handlers), 'parent');
  }
  if (listening.ahead) {
    supervision.awaitHub();
    // The command waits for this.
    attempt(() => fs.writeSync(1, '\n'));
  }

  const code = await exit.promise;
  // The listener goes first, so that no new Hub adopts a server that is leaving.
  listener?.close();
  closeSocket?.();
  for (const connection of clients) connection.close();
  await runtime.close();
  return code;
}

export const appServer = command({
  summary: 'Run an AppServer for the current folder',
  flags: {
    listen: { value: 'URL', help: 'Serve ws://HOST:PORT, or ws+stdio://HOST:PORT.' },
    token: { value: 'T', help: 'Ask clients for this token.' },
    ...IDLE_FLAG,
  },
  run: flags => runAppServer({ ...flags, idleMs: idleMsFrom(flags) }),
});

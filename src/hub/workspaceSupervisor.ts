import fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import type { AppServerClient } from '../client/connection/appServerClient';
import { reachOwner } from '../client/connection/workspaceOwner';
import { endpointOf, workspaceLock, type RuntimeTools, type WorkspaceLock } from '../protocol/hub';
import { HubError } from '../protocol/hubErrors';
import { settlesWithin } from '../system/async';
import { build } from '../system/install/build';
import { errorMessage } from '../system/errors';
import { isLockHeld, readLock } from '../system/locks/lockFile';
import { workspaceLockPath } from '../system/fs/paths';
import type { Environment } from '../system/process/programs';
import { AppServerLink } from './appServerLink';
import { endingOf, spawnAppServer, whenReady } from './appServerProcess';
import { allocatePort, refuseWhileStopping, type HubContext } from './context';
import { externalRecord, keptRecord, stoppedRecord, type ServerRecord } from './records';
import { runtimeToolVariables } from './runtimeTools';

const PORT_ATTEMPTS = 3;
/** How often an AppServer of another build is asked whether it is idle yet. */
const RENEW_EVERY_MS = 500;

/** Keeps one workspace's AppServer. Its operations run in order, whether or not their callers stay. */
export class WorkspaceSupervisor {
  record: ServerRecord;
  listed = false;
  private readonly queue = pLimit(1);
  private process?: AppServerLink;
  /** A link to an AppServer that somebody else started. Its end is how we learn that the server has gone. */
  private external?: AppServerClient;
  private nextLook?: NodeJS.Timeout;
  private restarting?: Promise<ServerRecord>;
  private toolVariables: Environment = {};

  constructor(
    private readonly hub: HubContext,
    private readonly path: string,
  ) {
    this.record = stoppedRecord(path);
  }

  get busy(): boolean {
    return this.process !== undefined || this.queue.activeCount > 0;
  }

  async inspect(): Promise<ServerRecord> {
    if (!this.busy && !this.external && fs.existsSync(workspaceLockPath(this.path)))
      await this.queue(() => this.adopt());
    return this.record;
  }

  /** A holder of the lock that does not answer may be starting or frozen, and no event says when that is over. */
  private lookAgainLater(): void {
    if (this.nextLook || this.hub.stopping.aborted) return;
    this.nextLook = setTimeout(() => {
      this.nextLook = undefined;
      this.inspect().catch((error: unknown) => this.hub.log(errorMessage(error)));
    }, this.hub.timing.healthMs).unref();
  }

  /** False while the workspace has only been looked at, and nothing was found. */
  get worthKeeping(): boolean {
    return this.listed || this.busy || this.nextLook !== undefined;
  }

  ensure(tools?: RuntimeTools | null): Promise<ServerRecord> {
    return this.queue(() => this.ensureNow(tools));
  }

  stop(): Promise<ServerRecord> {
    // A restart asked for after this stop must not join one from before it.
    this.restarting = undefined;
    return this.queue(async () => {
      await this.stopNow({ stopped: true });
      if (this.record.state === 'exited') this.ended({ state: 'stopped', pid: null }, { stopped: true });
      return this.record;
    });
  }

  /** Restarts that overlap are one restart. */
  restart(tools?: RuntimeTools | null): Promise<ServerRecord> {
    const restart: Promise<ServerRecord> = (this.restarting ??= this.queue(async () => {
      await this.stopNow({ stopped: true, restarting: true });
      return this.ensureNow(tools);
    }).finally(() => {
      if (this.restarting === restart) this.restarting = undefined;
    }));
    return restart;
  }

  /** For the Hub's own end. It does not wait for a start that hangs. With `handOver`, a server that has work goes on. */
  async shutDown(handOver: boolean): Promise<void> {
    if (this.record.state === 'starting') void this.process?.end(0);
    await this.queue(async () => {
      if (!handOver || (await this.stopsIfIdle())) return this.stopNow({ hubStopping: true });
      this.process?.release();
      this.process = undefined;
    });
    this.external?.close();
    clearTimeout(this.nextLook);
  }

  /** One that does not answer may have work. */
  private async stopsIfIdle({ hasSuccessor = false } = {}): Promise<boolean> {
    const asking = this.process?.askToStop(true, hasSuccessor);
    return !!asking && (await settlesWithin(asking, this.hub.timing.stopGraceMs)) && asking;
  }

  private async ensureNow(tools?: RuntimeTools | null): Promise<ServerRecord> {
    refuseWhileStopping(this.hub);
    Object.assign(this.toolVariables, runtimeToolVariables(tools));
    // Its descendants are still being ended.
    if (this.process?.tree.hasRootEnded) await this.process.tree.exited;
    if (this.record.state === 'unhealthy') {
      throw new HubError('appServerUnhealthy', `The AppServer of ${this.path} does not answer. Restart it.`, {
        workspacePath: this.path,
        pid: this.record.pid,
      });
    }
    if (this.process || this.external) return this.record;
    try {
      if (!(await this.adoptOrClear())) await this.start();
      return this.record;
    } catch (error) {
      if (this.record.state === 'starting')
        this.ended({ state: 'stopped' }, { stopped: true, error: errorMessage(error) });
      if (error instanceof HubError) throw error;
      const details = { workspacePath: this.path, error: errorMessage(error) };
      throw new HubError(
        'appServerStartFailed',
        `The AppServer of ${this.path} did not start. ${details.error}`,
        details,
      );
    }
  }

  /** True after adopting the lock's owner, false when the lock is free or stale. The new AppServer reclaims a stale one. */
  private async adoptOrClear(): Promise<boolean> {
    const lockPath = workspaceLockPath(this.path);
    // A holder that does not answer may be just starting, or leaving after its Hub died.
    for (const deadline = performance.now() + this.hub.timing.stopGraceMs; fs.existsSync(lockPath); await sleep(100)) {
      if (await this.adopt()) return true;
      if (!isLockHeld(lockPath)) break;
      if (performance.now() < deadline) continue;
      const pid = workspaceLock.safeParse(readLock(lockPath)).data?.pid ?? null;
      const message = `Another process (pid ${pid ?? 'unknown'}) holds the lock of ${this.path} and does not answer.`;
      throw new HubError('workspaceLocked', message, {
        workspacePath: this.path,
        lockPath,
        pid,
        reason: 'handshakeFailed',
      });
    }
    return false;
  }

  private async adopt(): Promise<boolean> {
    const lockPath = workspaceLockPath(this.path);
    const owner = await reachOwner(readLock(lockPath), this.path, () => isLockHeld(lockPath));
    if (!owner) {
      if (isLockHeld(lockPath)) this.lookAgainLater();
      return false;
    }
    const { lock, client } = owner;
    const serverVersion = client.server.serverInfo.version;
    this.listed = true;
    if (lock.handover && ((await this.takeOver(lock, serverVersion)) || client.closed)) {
      client.close();
      return !!this.process;
    }
    this.external = client.on('close', () => {
      this.external = undefined;
      this.ended({ state: 'stopped', pid: null }, { pid: lock.pid, external: true });
      this.lookAgainLater();
    });
    this.record = externalRecord(this.path, lock, serverVersion);
    this.hub.emit('appserver.running', this.path, { pid: lock.pid, endpoints: lock.endpoints, external: true });
    return true;
  }

  private async takeOver(lock: WorkspaceLock, serverVersion: string): Promise<boolean> {
    const survivor = await (await import('./takeOver')).takeOver(this.hub, this.path, lock);
    if (!survivor) return false;
    const url = endpointOf(lock, 'appServerWebSocket') ?? '';
    this.record = { ...keptRecord(this.path, lock.pid, url), state: 'running', serverVersion };
    this.keep((this.process = survivor));
    if (lock.handover?.build !== build.id) void this.renewOnceIdle(survivor);
    return true;
  }

  private async renewOnceIdle(outdated: AppServerLink): Promise<void> {
    const renew = async (): Promise<void> => {
      if (this.process !== outdated || this.record.state !== 'running') return;
      if (!(await this.stopsIfIdle({ hasSuccessor: true }))) return;
      await this.stopNow({ stopped: true, restarting: true });
      await this.ensureNow();
    };
    while (this.process === outdated && !this.hub.stopping.aborted) {
      await this.queue(renew).catch((error: unknown) => this.hub.log(errorMessage(error)));
      await sleep(RENEW_EVERY_MS, undefined, { ref: false });
    }
  }

  private async start(attempt = 1): Promise<void> {
    const port = await allocatePort(this.hub, 'appServerWebSocket', this.path);
    const { tree, url } = spawnAppServer(this.hub, this.path, port, this.toolVariables);
    const process = (this.process = new AppServerLink(tree, exit => endingOf(tree, exit)));
    const pid = tree.pid ?? null;
    this.listed = true;
    this.record = keptRecord(this.path, pid, url);
    this.hub.emit('appserver.starting', this.path, { endpoints: this.record.endpoints });
    try {
      process.client = await whenReady(tree, this.path, this.hub.timing.startDeadlineMs);
      this.record = { ...this.record, state: 'running', serverVersion: process.client.server.serverInfo.version };
    } catch (error) {
      const { exitCode } = await tree.end(0);
      const stderr = tree.stderr.text;
      this.process = undefined;
      // Another program can take the port between its allocation and the child's bind.
      if (stderr.includes('EADDRINUSE') && attempt < PORT_ATTEMPTS) return this.start(attempt + 1);
      // A command may have started one ahead of this Hub, which has been quicker to the lock.
      if (!this.hub.stopping.aborted && (await this.adopt())) return;
      this.ended(
        { state: 'exited', exitCode, lastError: errorMessage(error), recentStderr: stderr },
        { error: errorMessage(error), pid, exitCode, stderr },
      );
      throw error;
    }
    this.keep(process);
  }

  private keep(process: AppServerLink): void {
    const { pid, endpoints } = this.record;
    this.hub.emit('appserver.running', this.path, { pid, endpoints });
    process.watchHealth(this.hub.timing.healthMs, healthy => this.process === process && this.noteHealth(healthy));
    void process.tree.exited.then(exit => {
      if (this.record.state === 'stopping' || this.process !== process) return;
      this.process = undefined;
      const [{ exitCode }, { error, stderr }] = [exit, process.ending(exit)];
      if (!error) this.ended({ state: 'stopped', pid: null, exitCode }, { stopped: true, idle: true });
      else this.ended({ state: 'exited', exitCode, lastError: error, recentStderr: stderr }, { pid, exitCode, stderr });
    });
  }

  private noteHealth(healthy: boolean): void {
    const { state, pid, endpoints } = this.record;
    if (healthy && state === 'unhealthy') {
      this.record = { ...this.record, state: 'running', lastError: null };
      this.hub.emit('appserver.running', this.path, { pid, endpoints });
    } else if (!healthy && state === 'running') {
      const error = `The AppServer stopped answering at ${new Date().toISOString()}.`;
      this.record = { ...this.record, state: 'unhealthy', lastError: error };
      this.hub.emit('appserver.unhealthy', this.path, { pid, error });
    }
  }

  private async stopNow(data: { stopped?: true; restarting?: true; hubStopping?: true }): Promise<void> {
    if (!this.process) return;
    this.record = { ...this.record, state: 'stopping' };
    const { exitCode } = await this.process.end(this.hub.timing.stopGraceMs);
    this.process = undefined;
    // Other windows never see a restart as a stop.
    this.ended({ state: data.restarting ? 'starting' : 'stopped', pid: null, exitCode, lastError: null }, data);
  }

  private ended(fields: Partial<ServerRecord>, data: object): void {
    this.record = { ...this.record, endpoints: {}, serviceStatus: {}, ...fields };
    this.hub.emit('appserver.exited', this.path, data);
  }
}

import { EventEmitter } from 'node:events';
import http from 'node:http';
import { probeHub } from '../client/hub/hubDiscovery';
import {
  hubLock,
  MANAGED_SERVICE_IDS,
  PRODUCT_NAME,
  type HubEvent,
  type HubEventKind,
  type HubLock,
  type HubStatus,
} from '../protocol/hub';
import { deferred, watchIdle } from '../system/async';
import { build } from '../system/install/build';
import { acquireLock, type HeldLock } from '../system/locks/lockFile';
import { listen, LOOPBACK } from '../system/loopback';
import { hubLockPath, hubStateFolder, makePrivateFolder } from '../system/fs/paths';
import { newToken } from '../system/logging/secrets';
import type { HubContext, HubOptions } from './context';
import { EventStream } from './eventStream';
import { handleRequest } from './router';
import { routeHandlers } from './routes';
import { ServiceSupervisor } from './serviceSupervisor';
import { WakeUps } from './wakeUps';
import { Workspaces } from './workspaces';

/** The per-user coordinator: it owns `hub.lock`, and starts and watches AppServers and services. */
export class Hub extends EventEmitter<{ event: [HubEvent]; unseen: [HubEvent] }> {
  private readonly finished = deferred<void>();
  private readonly stopping = new AbortController();
  private readonly server = http.createServer();
  private readonly events: EventStream;
  private handsOver = false;

  constructor(private readonly options: HubOptions) {
    super();
    this.events = new EventStream(options.timing.keepAliveMs);
  }

  /** Settles when a started Hub has stopped everything and released its lock. */
  get stopped(): Promise<void> {
    return this.finished.promise;
  }

  /** Resolves with our lock, or says why another Hub keeps it. */
  async start(): Promise<HubLock | 'answering' | 'held'> {
    const { home, timing } = this.options;
    // Listening comes first, so that the lock never names an address that is not there yet.
    const apiBaseUrl = `http://${LOOPBACK}:${await listen(this.server)}`;
    const content = {
      pid: process.pid,
      apiBaseUrl,
      token: newToken(),
      startedAt: new Date().toISOString(),
      version: build.version,
      binaryPath: process.execPath,
    };
    makePrivateFolder(hubStateFolder(home));
    const lock = await acquireLock({
      file: hubLockPath(home),
      content,
      waitMs: timing.stopGraceMs * 2,
      ownerAnswers: async found => {
        const owner = hubLock.safeParse(found).data;
        return owner !== undefined && owner.apiBaseUrl !== apiBaseUrl && (await probeHub(owner)).kind === 'live';
      },
      onLost: () => void this.stop('its lock was removed or replaced', true),
    });
    if (typeof lock === 'string') {
      this.server.close();
      this.events.close();
      return lock;
    }
    this.serve(content, lock);
    return content;
  }

  /** With `handOver`, AppServers that have work go on, for the next Hub to take over. */
  stop(reason: string, handOver = false): Promise<void> {
    if (!this.stopping.signal.aborted) this.handsOver = handOver;
    this.stopping.abort(reason);
    return this.stopped;
  }

  private serve({ apiBaseUrl, token, pid, startedAt, binaryPath }: HubLock, lock: HeldLock): void {
    const { home, log, timing } = this.options;
    const hub: HubContext = {
      ...this.options,
      apiBaseUrl,
      token,
      stopping: this.stopping.signal,
      emit: (...event) => this.publish(...event),
    };
    const status: HubStatus = {
      hubVersion: build.version,
      pid,
      startedAt,
      statePath: hubStateFolder(home),
      apiBaseUrl,
      binaryPath,
      capabilities: {
        appServerManagement: true,
        managedServiceManagement: true,
        portManagement: true,
        events: true,
        notifications: true,
        tray: false,
        handover: true,
      },
      implementation: { name: PRODUCT_NAME, build: build.id },
    };
    const workspaces = new Workspaces(hub);
    const wakeUps = new WakeUps(hub, workspaces);
    const services = new Map(MANAGED_SERVICE_IDS.map(id => [id, new ServiceSupervisor(hub, id)]));
    const isBusy = (): boolean =>
      workspaces.busy ||
      wakeUps.busy ||
      this.events.subscriberCount > 0 ||
      [...services.values()].some(service => service.busy);
    const idle = watchIdle(timing.idleMs, isBusy, () => void this.stop('it has nothing to serve'));
    const router = {
      token,
      log,
      handlers: routeHandlers({
        hub,
        status,
        workspaces,
        services,
        takenUp: workspaces.takeUp(),
        shutDown: handOver => void this.stop('a client asked', handOver),
      }),
      subscribe: (response: http.ServerResponse) => this.events.subscribe(response.on('close', () => idle.touch())),
    };
    this.on('event', event => {
      const { kind, workspacePath } = event;
      idle.touch();
      wakeUps.observe(event);
      if (kind === 'appserver.running' && workspacePath) workspaces.remember(workspacePath);
    });
    this.server.on('request', (request, response) => {
      if (this.stopping.signal.aborted) response.destroy();
      else void handleRequest(router, request, response);
    });
    const windDown = async (): Promise<void> => {
      log(`Stopping, because ${String(this.stopping.signal.reason)}.`);
      this.publish('hub.stopping', null, { pid });
      this.events.close();
      await Promise.allSettled([
        workspaces.shutDown(this.handsOver),
        ...[...services.values()].map(service => service.stop()),
      ]);
      idle.stop();
      // The port outlasts the lock, so that no client takes this for a crash.
      lock.release();
      this.server.close().closeAllConnections();
      this.finished.resolve();
    };
    this.publish('hub.started', null, { apiBaseUrl, pid });
    if (this.stopping.signal.aborted) void windDown();
    else this.stopping.signal.addEventListener('abort', () => void windDown());
  }

  private publish(kind: HubEventKind, workspacePath: string | null, data: object): void {
    const event: HubEvent = { kind, at: new Date().toISOString(), workspacePath, data: { ...data } };
    // Notifications quote conversations, and stderr has been logged line by line.
    const logged =
      kind === 'notification.requested' ? '' : JSON.stringify({ ...data, endpoints: undefined, stderr: undefined });
    this.options.log([kind, workspacePath, logged].filter(Boolean).join(' '));
    this.events.publish(event);
    this.emit('event', event);
    if (this.events.subscriberCount === 0) this.emit('unseen', event);
  }
}

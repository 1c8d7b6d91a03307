import path from 'node:path';
import pLimit from 'p-limit';
import { openRequest } from '../client/hub/http';
import type { ProcessState, ServiceRecord } from '../protocol/hub';
import { HubError } from '../protocol/hubErrors';
import { withDeadline } from '../system/async';
import { errorMessage, parseJson } from '../system/errors';
import { LOOPBACK } from '../system/loopback';
import { OutputTail } from '../system/process/outputTail';
import { isFile } from '../system/fs/paths';
import { ProcessTree } from '../system/process/processTree';
import { newToken } from '../system/logging/secrets';
import { allocatePort, refuseWhileStopping, type HubContext } from './context';

const HEALTH_TIMEOUT_MS = 5000;
const READY_TYPE = 'dotcraft.managed-service.ready';

/** Keeps one registered service. It is never restarted unasked, and its credentials live in memory only. */
export class ServiceSupervisor {
  record!: ServiceRecord;
  private readonly queue = pLimit(1);
  private tree?: ProcessTree;

  constructor(
    private readonly hub: HubContext,
    private readonly serviceId: string,
  ) {
    this.set('stopped');
  }

  get busy(): boolean {
    return this.tree !== undefined || this.queue.activeCount > 0;
  }

  ensure(executable?: string | null): Promise<ServiceRecord> {
    return this.queue(() => (this.tree ? this.record : this.start(requireExecutable(executable))));
  }

  restart(executable?: string | null): Promise<ServiceRecord> {
    const command = requireExecutable(executable);
    return this.queue(async () => {
      await this.stopNow();
      return this.start(command);
    });
  }

  stop(): Promise<ServiceRecord> {
    if (this.hub.stopping.aborted && this.record.state === 'starting') void this.tree?.end(0);
    return this.queue(() => this.stopNow());
  }

  private set(state: ProcessState, fields: Partial<ServiceRecord> = {}): ServiceRecord {
    if (this.record && this.record.state !== state)
      this.hub.log(`Service ${this.serviceId} is ${state}. ${fields.lastError ?? ''}`);
    this.record = {
      serviceId: this.serviceId,
      state,
      pid: null,
      endpoint: null,
      accessToken: null,
      version: null,
      lastError: null,
      recentStderr: null,
      ...fields,
    };
    return this.record;
  }

  private async stopNow(): Promise<ServiceRecord> {
    const { tree } = this;
    this.tree = undefined;
    if (tree) this.set('stopping', { pid: tree.child.pid });
    await tree?.end(this.hub.timing.stopGraceMs, 'signal');
    return this.set('stopped');
  }

  private async start(command: string): Promise<ServiceRecord> {
    const { hub, serviceId } = this;
    refuseWhileStopping(hub);
    const endpoint = `http://${LOOPBACK}:${await allocatePort(hub, serviceId, null)}`;
    const accessToken = newToken();
    const env = {
      ...hub.env,
      DOTCRAFT_MANAGED_SERVICE_ID: serviceId,
      DOTCRAFT_MANAGED_SERVICE_URL: endpoint,
      DOTCRAFT_MANAGED_SERVICE_TOKEN: accessToken,
      DOTCRAFT_MANAGED_SERVICE_STATE_ROOT: path.join(hub.home, '.craft', serviceId),
      DOTCRAFT_HUB_PID: String(process.pid),
    };
    const tree = (this.tree = new ProcessTree({ command, args: [] }, { cwd: hub.home, env, reaper: hub.reaper }));
    const { pid } = tree.child;
    this.set('starting', { pid });
    try {
      const version = await withDeadline(
        this.readyVersion(tree, endpoint),
        hub.timing.startDeadlineMs,
        () => new Error('It did not report ready in time.'),
      );
      const health = await openRequest(`${endpoint}/health`, { signal: AbortSignal.timeout(HEALTH_TIMEOUT_MS) });
      health.destroy();
      if (Math.floor((health.statusCode ?? 0) / 100) !== 2)
        throw new Error(`Its health check answered HTTP ${health.statusCode}.`);
      this.set('running', { pid, endpoint, accessToken, version });
    } catch (error) {
      await tree.end(0);
      this.tree = undefined;
      const { lastError: reason, recentStderr } = this.set('unhealthy', {
        lastError: errorMessage(error),
        recentStderr: tree.stderr.text,
      });
      throw new HubError('managedServiceStartFailed', `The service ${serviceId} did not start. ${reason}`, {
        serviceId,
        reason,
        recentStderr,
      });
    }
    void tree.exited.then(({ exitCode }) => {
      if (this.tree !== tree) return;
      this.tree = undefined;
      this.set('exited', { pid, lastError: `It exited with code ${exitCode}.`, recentStderr: tree.stderr.text });
    });
    return this.record;
  }

  private readyVersion(tree: ProcessTree, endpoint: string): Promise<string | null> {
    return new Promise((resolve, reject) => {
      new OutputTail(tree.child.stdout, line => {
        const ready = parseJson(line) as Record<string, unknown> | undefined;
        if (ready?.type !== READY_TYPE) return;
        if (
          String(ready.serviceId).toLowerCase() !== this.serviceId ||
          String(ready.endpoint).replace(/\/$/, '') !== endpoint
        ) {
          reject(new Error('Its ready record names another service or endpoint.'));
        }
        resolve(typeof ready.version === 'string' ? ready.version : null);
      });
      void tree.exited.then(({ exitCode, error }) => reject(error ?? new Error(`It exited with code ${exitCode}.`)));
    });
  }
}

function requireExecutable(executable: string | null | undefined): string {
  if (!executable?.trim())
    throw new HubError('managedServiceExecutableRequired', 'Starting a service needs the path of its executable.');
  if (!path.isAbsolute(executable) || !isFile(executable)) {
    throw new HubError('managedServiceExecutableNotFound', `There is no file at the absolute path ${executable}.`, {
      executable,
    });
  }
  return executable;
}

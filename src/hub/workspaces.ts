import type { AppServerRecord } from '../protocol/hub';
import { HubError } from '../protocol/hubErrors';
import { settlesWithin } from '../system/async';
import { errorMessage } from '../system/errors';
import { knownWorkspaces, rememberWorkspace } from '../system/fs/knownWorkspaces';
import { canonicalPath, pathKey } from '../system/fs/paths';
import { requireWorkspace } from '../system/fs/workspace';
import type { HubContext } from './context';
import { WorkspaceSupervisor } from './workspaceSupervisor';

/** A list is not kept waiting for longer by a server that is frozen. */
const TAKE_UP_MS = 2000;

/** One supervisor for each folder, however its path is spelled. */
export class Workspaces {
  private readonly supervisors = new Map<string, WorkspaceSupervisor>();

  constructor(private readonly hub: HubContext) {}

  get busy(): boolean {
    return [...this.supervisors.values()].some(supervisor => supervisor.busy);
  }

  /** Lists what earlier Hubs served, and takes over the AppServers that have outlived them. */
  async takeUp(): Promise<void> {
    const looks = knownWorkspaces(this.hub.home).map(path =>
      this.use(path, 'manage', supervisor => {
        supervisor.listed = true;
        return supervisor.inspect();
      }).catch((error: unknown) => this.hub.log(errorMessage(error))),
    );
    await settlesWithin(Promise.all(looks), TAKE_UP_MS);
  }

  /** For the next Hub's sake. */
  remember(path: string): void {
    try {
      rememberWorkspace(this.hub.home, path);
    } catch (error) {
      this.hub.log(`${path} could not be noted: ${errorMessage(error)}`);
    }
  }

  list(): AppServerRecord[] {
    return [...this.supervisors]
      .sort(([a], [b]) => (a < b ? -1 : 1))
      .flatMap(([, { listed, record }]) => (listed ? [record] : []));
  }

  /** Only a start needs the folder to exist still, so that an AppServer can be stopped after its folder has gone. */
  async use(
    workspacePath: string | null | undefined,
    purpose: 'start' | 'manage',
    operation: (supervisor: WorkspaceSupervisor) => Promise<AppServerRecord>,
  ): Promise<AppServerRecord> {
    if (!workspacePath?.trim()) throw new HubError('workspaceNotFound', 'The workspace path is missing.', null, 400);
    const path = canonicalPath(workspacePath);
    const key = pathKey(path);
    if (purpose === 'start' || !this.supervisors.has(key)) requireWorkspace(path);
    const supervisor = this.supervisors.get(key) ?? new WorkspaceSupervisor(this.hub, path);
    this.supervisors.set(key, supervisor);
    try {
      return { ...(await operation(supervisor)), workspacePath };
    } finally {
      if (!supervisor.worthKeeping && this.supervisors.get(key) === supervisor) this.supervisors.delete(key);
    }
  }

  async shutDown(handOver: boolean): Promise<void> {
    await Promise.all([...this.supervisors.values()].map(supervisor => supervisor.shutDown(handOver)));
  }
}

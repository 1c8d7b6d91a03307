import { normalizeSeverity, type HubStatus } from '../protocol/hub';
import { HubError } from '../protocol/hubErrors';
import type { HubContext } from './context';
import type { RouteHandlers } from './router';
import type { ServiceSupervisor } from './serviceSupervisor';
import type { Workspaces } from './workspaces';

interface Parts {
  hub: HubContext;
  status: HubStatus;
  workspaces: Workspaces;
  services: Map<string, ServiceSupervisor>;
  /** Settles when `workspaces` holds what earlier Hubs left. */
  takenUp: Promise<void>;
  shutDown: (handOver: boolean) => void;
}

export function routeHandlers({ hub, status, workspaces, services, takenUp, shutDown }: Parts): RouteHandlers {
  const service = (serviceId: string | null | undefined): ServiceSupervisor => {
    const found = services.get(serviceId?.toLowerCase() ?? '');
    if (!found)
      throw new HubError('managedServiceNotRegistered', 'No service with this id is registered.', { serviceId });
    return found;
  };
  return {
    'GET /v1/status': () => status,
    'POST /v1/shutdown': ({ expectedPid, handOver }) => {
      if (expectedPid && expectedPid !== status.pid)
        throw new HubError('hubIdentityMismatch', `This Hub has pid ${status.pid}, not ${expectedPid}.`);
      setImmediate(shutDown, !!handOver);
      return { ok: true };
    },
    'GET /v1/appservers': () => takenUp.then(() => workspaces.list()),
    'GET /v1/appservers/by-workspace': ({ path }) => workspaces.use(path, 'manage', workspace => workspace.inspect()),
    'POST /v1/appservers/ensure': ({ workspacePath, startIfMissing, runtimeTools }) =>
      workspaces.use(workspacePath, 'start', workspace =>
        startIfMissing === false ? workspace.inspect() : workspace.ensure(runtimeTools),
      ),
    'POST /v1/appservers/stop': ({ workspacePath }) =>
      workspaces.use(workspacePath, 'manage', workspace => workspace.stop()),
    'POST /v1/appservers/restart': ({ workspacePath, runtimeTools }) =>
      workspaces.use(workspacePath, 'start', workspace => workspace.restart(runtimeTools)),
    'GET /v1/services/by-id': ({ id }) => service(id).record,
    'POST /v1/services/ensure': ({ serviceId, startIfMissing, executable }) =>
      startIfMissing === false ? service(serviceId).record : service(serviceId).ensure(executable),
    'POST /v1/services/stop': ({ serviceId }) => service(serviceId).stop(),
    'POST /v1/services/restart': ({ serviceId, executable }) => service(serviceId).restart(executable),
    'POST /v1/notifications/request': request => {
      if (!request.title?.trim()) throw new HubError('invalidNotification', 'A notification needs a title.');
      const absent = {
        workspacePath: null,
        body: null,
        source: null,
        threadId: null,
        actionUrl: null,
        openDesktopOnClick: null,
      };
      const notification = {
        ...absent,
        ...request,
        kind: request.kind?.trim() || 'notification',
        severity: normalizeSeverity(request.severity),
      };
      hub.emit('notification.requested', request.workspacePath || null, notification);
      return { accepted: true };
    },
  };
}

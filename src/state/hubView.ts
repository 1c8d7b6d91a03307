import { isDeliberateExit, type AppServerRecord, type HubEvent, type ServiceRecord } from '../protocol/hub';

const KEPT_EVENTS = 50;

export interface LifecycleEvent {
  kind: string;
  at?: string | null;
  workspacePath?: string | null;
  pid?: number;
  exitCode?: number;
  deliberate: boolean;
}

export type ServiceView = Omit<ServiceRecord, 'endpoint' | 'accessToken'>;

export interface HubView {
  servers: AppServerRecord[];
  services: ServiceView[];
  /** Newest first. */
  events: LifecycleEvent[];
}

export type HubViewAction =
  | { type: 'servers'; servers: AppServerRecord[] }
  | { type: 'services'; services: ServiceRecord[] }
  | { type: 'event'; event: HubEvent }
  | { type: 'hubGone' };

export const emptyHubView: HubView = { servers: [], services: [], events: [] };

export function reduceHubView(view: HubView, action: HubViewAction): HubView {
  switch (action.type) {
    case 'servers':
      return { ...view, servers: action.servers };
    // A service's endpoint and token are credentials, which nothing that is shown may hold.
    case 'services':
      return {
        ...view,
        services: action.services.map(({ serviceId, state, pid, version, lastError, recentStderr }) => ({
          serviceId,
          state,
          pid,
          version,
          lastError,
          recentStderr,
        })),
      };
    case 'hubGone':
      return { ...view, servers: [], services: [] };
    case 'event': {
      const { kind, at, workspacePath, data } = action.event;
      if (!/^(hub|appserver)\./.test(kind)) return view;
      const number = (value: unknown): number | undefined => (typeof value === 'number' ? value : undefined);
      const event = {
        kind,
        at,
        workspacePath,
        pid: number(data.pid),
        exitCode: number(data.exitCode),
        deliberate: isDeliberateExit(action.event),
      };
      return { ...view, events: [event, ...view.events].slice(0, KEPT_EVENTS) };
    }
  }
}

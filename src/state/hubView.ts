import { isDeliberateExit, type HubEvent, type ServiceRecord } from '../protocol/hub';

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

/** A service's endpoint and token are credentials, which nothing that is shown may hold. */
export function serviceViewOf({ serviceId, state, pid, version, lastError, recentStderr }: ServiceRecord): ServiceView {
  return { serviceId, state, pid, version, lastError, recentStderr };
}

/** Newest first. An event's data may hold endpoints, so only its numbers are kept. */
export function withEvent(events: LifecycleEvent[], event: HubEvent): LifecycleEvent[] {
  const { kind, at, workspacePath, data } = event;
  const number = (value: unknown): number | undefined => (typeof value === 'number' ? value : undefined);
  const [pid, exitCode] = [number(data.pid), number(data.exitCode)];
  return [{ kind, at, workspacePath, pid, exitCode, deliberate: isDeliberateExit(event) }, ...events].slice(
    0,
    KEPT_EVENTS,
  );
}

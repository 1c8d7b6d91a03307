// What the Hub says about an AppServer, by how it came by it.
import { endpointOf, type AppServerRecord, type ProcessState, type WorkspaceLock } from '../protocol/hub';

export type ServerRecord = AppServerRecord & { state: ProcessState };

export const stoppedRecord = (path: string): ServerRecord => ({
  workspacePath: path,
  canonicalWorkspacePath: path,
  state: 'stopped',
  pid: null,
  endpoints: {},
  serviceStatus: {},
  serverVersion: null,
  startedByHub: false,
  exitCode: null,
  lastError: null,
  recentStderr: null,
});

export const keptRecord = (path: string, pid: number | null, url: string): ServerRecord => ({
  ...stoppedRecord(path),
  state: 'starting',
  pid,
  endpoints: { appServerWebSocket: url },
  serviceStatus: {
    appServerWebSocket: { state: 'allocated', url, reason: null },
    dashboard: { state: 'disabled', url: null, reason: 'The bundled AppServer has no dashboard.' },
  },
  startedByHub: true,
});

export function externalRecord(path: string, lock: WorkspaceLock, serverVersion: string): ServerRecord {
  const statusOf = (name: 'appServerWebSocket' | 'dashboard'): { state: string; url: string | null; reason: null } => {
    const url = endpointOf(lock, name) ?? null;
    return { state: url ? 'external' : 'disabled', url, reason: null };
  };
  return {
    ...stoppedRecord(path),
    state: 'running',
    pid: lock.pid,
    endpoints: lock.endpoints,
    serviceStatus: { appServerWebSocket: statusOf('appServerWebSocket'), dashboard: statusOf('dashboard') },
    serverVersion,
  };
}

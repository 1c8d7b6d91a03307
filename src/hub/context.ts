import type { HubEventKind } from '../protocol/hub';
import { HubError } from '../protocol/hubErrors';
import { errorMessage } from '../system/errors';
import type { Log } from '../system/logging/logFile';
import type { Environment, Program } from '../system/process/programs';

export const defaultHubTiming = {
  /** Between health checks. Two unanswered ones make an AppServer unhealthy. */
  healthMs: 5000,
  startDeadlineMs: 30_000,
  stopGraceMs: 3000,
  keepAliveMs: 15_000,
  idleMs: 30 * 60_000,
};
export type HubTiming = typeof defaultHubTiming;

/** What the host gives a Hub. */
export interface HubOptions {
  home: string;
  /** The environment of everything that the Hub starts. */
  env: Environment;
  appServer: Program;
  reaper: Program;
  freePort(): Promise<number>;
  timing: HubTiming;
  log: Log;
}

/** What supervisors know of their Hub. */
export interface HubContext extends HubOptions {
  apiBaseUrl: string;
  token: string;
  stopping: AbortSignal;
  emit(kind: HubEventKind, workspacePath: string | null, data: object): void;
}

export async function allocatePort(hub: HubContext, service: string, workspacePath: string | null): Promise<number> {
  const port = await hub.freePort().catch((error: unknown) => {
    throw new HubError('portUnavailable', `No local port could be allocated: ${errorMessage(error)}`, { service });
  });
  refuseWhileStopping(hub);
  hub.emit('port.allocated', workspacePath, { service, port });
  return port;
}

export function refuseWhileStopping(hub: HubContext): void {
  if (hub.stopping.aborted) throw new HubError('hubStopping', 'The Hub is stopping.');
}

import fs from 'node:fs';
import { hubLock, PRODUCT_NAME, type HubCapability, type HubLock, type HubStatus } from '../../protocol/hub';
import { HubError } from '../../protocol/hubErrors';
import { readLock } from '../../system/locks/lockFile';
import { isLoopbackUrl } from '../../system/loopback';
import { hubLockPath } from '../../system/fs/paths';
import { isAlive } from '../../system/process/processTable';
import { HubClient } from './hubClient';

const PROBE_TIMEOUT_MS = 2000;

export interface LiveHub {
  client: HubClient;
  status: HubStatus;
}

export type Discovery =
  | { kind: 'live'; hub: LiveHub }
  /** No lock: there never was a Hub, or it left in good order. */
  | { kind: 'none' }
  /** A lock without a Hub behind it. */
  | { kind: 'stale'; pid?: number }
  /** The process lives and its port accepts, but it does not answer. */
  | { kind: 'silent'; pid: number };

export const isBundled = (status: HubStatus): boolean => status.implementation?.name === PRODUCT_NAME;
export const hasCapability = (status: HubStatus, name: HubCapability): boolean => status.capabilities?.[name] === true;
export const hubIdentity = (status: HubStatus): string => `${status.pid} ${status.apiBaseUrl} ${status.startedAt}`;

/** Asks, without the token, whether the Hub that a lock names is at its address. */
export async function probeHub(lock: HubLock): Promise<Discovery> {
  const stale: Discovery = { kind: 'stale', pid: lock.pid };
  if (!lock.apiBaseUrl.startsWith('http://') || !isLoopbackUrl(lock.apiBaseUrl)) return stale;
  try {
    const status = await new HubClient(lock.apiBaseUrl).call('GET /v1/status', {}, PROBE_TIMEOUT_MS);
    const matches = status.pid === lock.pid && new URL(status.apiBaseUrl).origin === new URL(lock.apiBaseUrl).origin;
    return matches ? { kind: 'live', hub: { client: new HubClient(lock.apiBaseUrl, lock.token), status } } : stale;
  } catch (error) {
    const unanswered =
      error instanceof HubError && error.code === 'hubUnavailable' && error.details?.cause !== 'ECONNREFUSED';
    return unanswered ? { kind: 'silent', pid: lock.pid } : stale;
  }
}

/** Reads and verifies `hub.lock`. It never changes the file or signals its pid. */
export async function discoverHub(home: string): Promise<Discovery> {
  const lock = hubLock.safeParse(readLock(hubLockPath(home))).data;
  if (!lock) return { kind: fs.existsSync(hubLockPath(home)) ? 'stale' : 'none' };
  return isAlive(lock.pid) ? probeHub(lock) : { kind: 'stale', pid: lock.pid };
}

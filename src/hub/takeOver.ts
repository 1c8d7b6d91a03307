// Takes over an AppServer that has outlived the Hub that started it.
import { once } from 'node:events';
import { AppServerClient } from '../client/connection/appServerClient';
import { probeGreeting } from '../client/connection/workspaceOwner';
import { endpointOf, SUPERVISOR_LINK, workspaceLock, type WorkspaceLock } from '../protocol/hub';
import { settlesWithin } from '../system/async';
import { readLock } from '../system/locks/lockFile';
import { workspaceLockPath } from '../system/fs/paths';
import { AdoptedTree } from '../system/process/processTree';
import { AppServerLink, type Ending } from './appServerLink';
import type { HubContext } from './context';

const ANSWER_MS = 5000;

/** Only a parent learns the exit code, but a server that ends in good order takes its lock along. */
function endingOf(workspacePath: string, pid: number): Ending {
  const hasCrashed = workspaceLock.safeParse(readLock(workspaceLockPath(workspacePath))).data?.pid === pid;
  return { error: hasCrashed ? 'The AppServer ended unexpectedly.' : undefined, stderr: '' };
}

/** Undefined when the lock's owner is not to be had: another Hub keeps it, or it is leaving. */
export async function takeOver(
  hub: HubContext,
  workspacePath: string,
  lock: WorkspaceLock,
): Promise<AppServerLink | undefined> {
  const marker = lock.handover?.marker;
  if (!marker || !AdoptedTree.isRoot(lock.pid, marker)) return undefined;
  const url = new URL(endpointOf(lock, 'appServerWebSocket') ?? '');
  url.pathname = SUPERVISOR_LINK.path;
  const dialing = { pingMs: SUPERVISOR_LINK.pingMs, timeoutMs: ANSWER_MS };
  const client = await AppServerClient.dial(url.href, probeGreeting, dialing).catch(() => undefined);
  if (!client) return undefined;
  const closed = once(client, 'close');
  const reply = client.request('supervisor/takeOver', { apiBaseUrl: hub.apiBaseUrl, token: hub.token }).catch(() => {});
  if ((await settlesWithin(reply, ANSWER_MS)) && (await reply)?.accepted) {
    const tree = new AdoptedTree(lock.pid, marker, hub.reaper, closed);
    return new AppServerLink(tree, () => endingOf(workspacePath, lock.pid), client);
  }
  client.close();
  return undefined;
}

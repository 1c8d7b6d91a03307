import { endpointOf, PROBE_CLIENT_NAME, workspaceLock, type WorkspaceLock } from '../../protocol/hub';
import { build } from '../../system/install/build';
import { isLoopbackUrl } from '../../system/loopback';
import { samePath } from '../../system/fs/paths';
import { connectPrivately } from '../../system/privateSocket';
import type { AppServerClient, Greeting } from './appServerClient';
import { defaultTiming } from '../timing';

const DIALING = { pingMs: defaultTiming.pingMs, timeoutMs: 3000 };

export const probeGreeting: Greeting = {
  clientInfo: { name: PROBE_CLIENT_NAME, version: build.version },
  capabilities: { approvalSupport: false, streamingSupport: false, configChange: false },
};

/**
 * Shakes hands with the AppServer that a workspace lock names. Undefined when there is none for this workspace.
 * Given the `home`, it prefers the private socket, which needs none of Node's web modules.
 */
export async function reachOwner(
  content: unknown,
  workspace: string,
  isHeld: () => boolean,
  greeting = probeGreeting,
  home?: string,
): Promise<{ lock: WorkspaceLock; client: AppServerClient } | undefined> {
  const lock = workspaceLock.safeParse(content).data;
  const url = lock && endpointOf(lock, 'appServerWebSocket');
  if (!url || !isLoopbackUrl(url)) return undefined;
  // A copied folder brings along a lock whose server is alive but serves the original.
  if (!samePath(lock.workspacePath ?? '/', workspace) && !isHeld()) return undefined;
  try {
    const { AppServerClient } = await import('./appServerClient');
    const socket = home && lock.socket && (await connectPrivately(home, lock.socket));
    const opening = socket
      ? AppServerClient.over(socket, greeting, DIALING)
      : AppServerClient.dial(url, greeting, DIALING);
    return { lock, client: await opening };
  } catch {
    return undefined;
  }
}

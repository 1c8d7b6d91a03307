// Starts one AppServer process, which is supervised over its stdio.
import path from 'node:path';
import type { AppServerClient } from '../client/connection/appServerClient';
import { probeGreeting } from '../client/connection/workspaceOwner';
import { workspaceLock } from '../protocol/hub';
import { HubError } from '../protocol/hubErrors';
import { OutcomeUnknownError } from '../protocol/rpcErrors';
import { settlesWithin } from '../system/async';
import { errorMessage } from '../system/errors';
import { readLock } from '../system/locks/lockFile';
import { LOOPBACK } from '../system/loopback';
import { workspaceLockPath } from '../system/fs/paths';
import { ProcessTree, type Exit } from '../system/process/processTree';
import type { Environment } from '../system/process/programs';
import { newToken } from '../system/logging/secrets';
import type { Ending } from './appServerLink';
import type { HubContext } from './context';

const MAX_LINE_BYTES = 16 * 1024 * 1024;

export function spawnAppServer(
  hub: HubContext,
  workspacePath: string,
  port: number,
  toolVariables: Environment,
): { tree: ProcessTree; url: string } {
  const token = newToken();
  const tree = new ProcessTree(hub.appServer, {
    cwd: workspacePath,
    reaper: hub.reaper,
    mayOutliveUs: true,
    env: {
      ...hub.env,
      ...toolVariables,
      DOTCRAFT_MANAGED_APP_SERVER: '1',
      DOTCRAFT_HUB_API_BASE_URL: hub.apiBaseUrl,
      DOTCRAFT_HUB_TOKEN: hub.token,
      DOTCRAFT_MANAGED_APPSERVER_WS_HOST: LOOPBACK,
      DOTCRAFT_MANAGED_APPSERVER_WS_PORT: String(port),
      DOTCRAFT_MANAGED_APPSERVER_WS_TOKEN: token,
    },
    onStderrLine: line => hub.log(`[${path.basename(workspacePath)}] ${line}`),
  });
  return { tree, url: `ws://${LOOPBACK}:${port}/ws?token=${token}` };
}

export function endingOf({ child, stderr }: ProcessTree, { exitCode }: Exit): Ending {
  // With its link cut it exits with 0, which it otherwise does only when it has been idle.
  if (child.stdout.destroyed && !child.stdout.readableEnded)
    return { error: 'The AppServer ended, because its link to the Hub was lost.', stderr: stderr.text };
  return { error: exitCode === 0 ? undefined : `The AppServer exited with code ${exitCode}.`, stderr: stderr.text };
}

/** Resolves once it answers and owns the workspace lock. */
export async function whenReady(
  tree: ProcessTree,
  workspacePath: string,
  deadlineMs: number,
): Promise<AppServerClient> {
  // Loaded while the child starts, so that a Hub with no AppServer never pays for them.
  const [{ AppServerClient }, { jsonLinesTransport }] = await Promise.all([
    import('../client/connection/appServerClient'),
    import('../transport/jsonLines'),
  ]);
  const deadline = AbortSignal.timeout(deadlineMs);
  const gone = new AbortController();
  void tree.exited.then(() => gone.abort());
  deadline.addEventListener('abort', () => gone.abort());
  const transport = jsonLinesTransport(tree.child.stdout, tree.child.stdin, MAX_LINE_BYTES);
  const client = await AppServerClient.open(transport, probeGreeting, gone.signal).catch(async (cause: unknown) => {
    const endedByItself =
      !deadline.aborted && cause instanceof OutcomeUnknownError && (await settlesWithin(tree.exited, 2000));
    const { exitCode, error } = await tree.end(0);
    const reason = error?.message ?? (endedByItself ? `It exited with code ${exitCode}.` : errorMessage(cause));
    throw new HubError('appServerStartFailed', `The AppServer of ${workspacePath} did not start. ${reason}`, {
      workspacePath,
      error: reason,
      exitCode,
      recentStderr: tree.stderr.text,
    });
  });
  const lockPath = workspaceLockPath(workspacePath);
  const lock = workspaceLock.safeParse(readLock(lockPath)).data;
  if (lock?.pid !== tree.pid || !lock?.managedByHub) {
    throw new HubError('appServerUnhealthy', `The AppServer answered, but does not own ${lockPath}.`, {
      workspacePath,
      expectedPid: tree.pid,
      lockPath,
    });
  }
  return client;
}

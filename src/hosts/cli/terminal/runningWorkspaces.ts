import os from 'node:os';
import { recordPath, workspaceLock } from '../../../protocol/hub';
import { knownWorkspaces } from '../../../system/fs/knownWorkspaces';
import { isLockHeld, readLock } from '../../../system/locks/lockFile';
import { canonicalPath, workspaceLockPath } from '../../../system/fs/paths';
import { lineage } from '../../../system/process/processTable';

/** Those that the Hub lists, and those whose AppServers have outlived one. */
export async function runningWorkspaces(): Promise<string[]> {
  const { discoverHub } = await import('../../../client/hub/hubDiscovery');
  const found = await discoverHub(os.homedir());
  const records = found.kind === 'live' ? await found.hub.client.call('GET /v1/appservers', {}) : [];
  const listed = records.filter(({ state }) => state === 'running').map(record => canonicalPath(recordPath(record)));
  const survivors = knownWorkspaces(os.homedir()).filter(
    root => !listed.includes(root) && isLockHeld(workspaceLockPath(root)),
  );
  return [...new Set([...listed, ...survivors])];
}

/** Whether this process descends from the AppServer of one of these workspaces, or from anything that our Hub started. */
export async function isInAgentsTree(roots: string[]): Promise<boolean> {
  if (Object.keys(process.env).some(name => name.startsWith('DOTCRAFT_TREE_'))) return true;
  const servers = roots.map(root => workspaceLock.safeParse(readLock(workspaceLockPath(root))).data?.pid);
  return (await lineage(process.pid)).some(
    ({ pid, environment = '' }) => servers.includes(pid) || /(^|[\0 ])DOTCRAFT_TREE_\w{32}=/.test(environment),
  );
}

/** For what only the user may grant. */
export async function refuseInAgentsTree(what: string): Promise<void> {
  if (await isInAgentsTree(await runningWorkspaces()))
    throw new Error(`${what} does not run within an agent's processes, because an approval is for its user to give.`);
}

import type { AppServerClient } from '../../../client/connection/appServerClient';
import { serverAddress } from '../../../state/serverAddress';
import { command, JSON_FLAG, UsageError } from '../command';
import { harmlessLine } from './harmless';
import { shortId } from './ids';
import { err, out } from './output';
import { openWorkspace, requireBundled } from './workspaceLink';

export async function mentionServers(client: AppServerClient, threadId: string): Promise<void> {
  if (!client.capabilities.surroundings) return;
  for (const server of (await client.request('server/list', { threadId })).servers)
    err.line(
      `Still running: ${server.ports.map(serverAddress).join(' ')}. To stop it: dotcraft-hub servers --stop ${server.ports[0]}`,
      'dim',
    );
}

export const servers = command({
  summary: 'List the servers that threads have left running',
  flags: { stop: { value: 'PORT', help: 'Stop the one that has this port.' }, ...JSON_FLAG },
  details: 'A server also ends when its thread is archived or discarded.',
  async run({ stop, json }) {
    if (stop !== undefined && !/^\d{1,5}$/.test(stop)) throw new UsageError('--stop takes the number of a port.');
    const { client } = await openWorkspace();
    requireBundled(client);
    if (stop && !(await client.request('server/stop', { port: Number(stop) })).stopped)
      throw new Error(`No thread of this folder has a server on port ${stop}.`);
    const { servers: all } = await client.request('server/list', {});
    if (json) out.json(all.map(server => ({ ...server, urls: server.ports.map(serverAddress) })));
    else if (stop) out.line(`Stopped the server on port ${stop}.`);
    else if (all.length === 0) out.line('No thread has left a server running.');
    else
      for (const server of all)
        out.line(
          `${server.threadIds.map(shortId).join(',')}  ${server.ports.map(serverAddress).join(' ')}  ${harmlessLine(server.command)}`,
        );
    return 0;
  },
});

import type { McpCapabilities, McpServer } from '@agentclientprotocol/sdk';
import { findProgram, searchFolders } from '../../../../system/process/programs';
import type { Launched } from '../../catalog/launch';

const pairs = (map: Record<string, string> = {}): { name: string; value: string }[] =>
  Object.entries(map).map(([name, value]) => ({ name, value }));

/** The user's MCP servers that this agent can take, and a notice for each of the others. */
export function mcpServersFor(
  { provider, env, home }: Launched,
  can?: McpCapabilities,
): { servers: McpServer[]; notices: string[] } {
  const all = provider.mcpServers.map((server): McpServer | string => {
    const { name } = server;
    const leftOut = (reason: string): string => `The MCP server "${name}" is left out, because ${reason}.`;
    if ('url' in server) {
      const type = server.type === 'sse' ? 'sse' : 'http';
      return can?.[type]
        ? { type, name, url: server.url, headers: pairs(server.headers) }
        : leftOut(`${provider.displayName} takes no ${type} servers`);
    }
    // The agent would look for a bare name in the workspace too.
    const command = findProgram(server.command, searchFolders({ ...env, ...server.env }), home);
    return command
      ? { name, command, args: server.args ?? [], env: pairs(server.env) }
      : leftOut(`its command "${server.command}" was not found`);
  });
  return { servers: all.filter(one => typeof one !== 'string'), notices: all.filter(one => typeof one === 'string') };
}

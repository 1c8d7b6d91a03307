// The agents file's MCP servers as every agent is to get them, so that no field depends on the agent.
import { isSecretName, rememberSecret } from '../../../system/logging/secrets';
import { findProgram, searchFolders, type Environment } from '../../../system/process/programs';
import type { McpServerEntry } from './agentsFile';
import type { Provider } from './providers';

type Pairs = { name: string; value: string }[];
export type ReadyServer = { name: string } & (
  { type: 'http' | 'sse'; url: string; headers: Pairs } | { command: string; args: string[]; env: Pairs }
);

export interface McpSetUp {
  servers: ReadyServer[];
  /** The same with no value moved into a variable. */
  asGiven: ReadyServer[];
  notices: string[];
  /** What the agent needs in its environment for them. */
  env: Record<string, string>;
}

const VARIABLE = /\$\{(?:env:)?(\w+)(?::-([^}]*))?\}/g;
const COMMON_FIELDS = ['type', 'disabled', 'enabled'];

export const leftOut = (name: string, reason: string): string =>
  `The MCP server "${name}" is left out, because ${reason}.`;

/** Gives the reason where it cannot be started. */
function ready(name: string, entry: McpServerEntry, env: Environment, home: string): ReadyServer | string {
  const missing = new Set<string>();
  const expand = (text: string): string =>
    text.replace(VARIABLE, (_, variable: string, fallback?: string) => {
      const value = env[variable] || fallback;
      if (env[variable] && isSecretName(variable)) rememberSecret(env[variable]);
      if (value === undefined) missing.add(variable);
      return value ?? '';
    });
  const pairs = (map: Record<string, string> = {}): Pairs =>
    Object.entries(map).map(([key, text]) => ({
      name: key,
      value: isSecretName(key) ? rememberSecret(expand(text)) : expand(text),
    }));
  const server: ReadyServer =
    entry.command === undefined
      ? {
          name,
          type: entry.type === 'sse' ? 'sse' : 'http',
          url: expand(entry.url ?? ''),
          headers: pairs(entry.headers),
        }
      : { name, command: expand(entry.command), args: (entry.args ?? []).map(expand), env: pairs(entry.env) };
  if (missing.size > 0) return `it needs the variable ${[...missing].join(' and ')}, which is not set`;
  if ('url' in server) return server;
  // The agent would look for a bare name in the workspace too.
  const own = Object.fromEntries(server.env.map(pair => [pair.name, pair.value]));
  const command = findProgram(server.command, searchFolders({ ...env, ...own }), home);
  return command ? { ...server, command } : `its command "${entry.command}" was not found`;
}

/** Moves each value into a variable, where other users' `ps` does not show it. */
function hidden(server: ReadyServer, env: Record<string, string>): ReadyServer {
  const hide = (value: string): string => {
    const variable = `DOTCRAFT_MCP_${Object.keys(env).length + 1}`;
    if (value) env[variable] = value;
    return value && `\${${variable}}`;
  };
  const pairs = (all: Pairs): Pairs => all.map(({ name, value }) => ({ name, value: hide(value) }));
  return 'url' in server
    ? { ...server, url: hide(server.url), headers: pairs(server.headers) }
    : { ...server, args: server.args.map(hide), env: pairs(server.env) };
}

export function setUpMcpServers({ mcpServers, quirks }: Provider, env: Environment, home: string): McpSetUp {
  const setUp: McpSetUp = { servers: [], asGiven: [], notices: [], env: {} };
  for (const { name, entry } of mcpServers) {
    if (entry.disabled === true || entry.enabled === false) continue;
    const server = ready(name, entry, env, home);
    if (typeof server === 'string') {
      setUp.notices.push(leftOut(name, server));
      continue;
    }
    const unknown = Object.keys(entry).filter(field => !(field in server) && !COMMON_FIELDS.includes(field));
    if (unknown.length > 0)
      setUp.notices.push(
        `The MCP server "${name}" has fields that are unknown here, and do nothing: ${unknown.join(', ')}.`,
      );
    setUp.asGiven.push(server);
    setUp.servers.push(quirks?.exposesMcpServers ? hidden(server, setUp.env) : server);
  }
  return setUp;
}

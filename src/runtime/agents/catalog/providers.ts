import path from 'node:path';
import { ownPath } from '../../../system/fs/paths';
import { findProgram, searchFolders, type Environment } from '../../../system/process/programs';
import type { AgentsFileContent, McpServerEntry } from './agentsFile';
import { recognize, wellKnownAgents } from '../acp/quirks';
import type { Quirks } from '../acp/quirks/quirks';

export interface Provider {
  id: string;
  displayName: string;
  command: string;
  args: string[];
  env: Record<string, string>;
  mcpServers: (McpServerEntry & { name: string })[];
  quirks?: Quirks;
}

/** Where Install puts a well-known agent. */
export const installFolder = (home: string, { id }: Quirks): string => ownPath(home, 'agents', id);

/** The configured agents, then the well-known ones that they do not replace. `keys` has variables by agent. */
export function listProviders(
  file: AgentsFileContent,
  keys: Record<string, Record<string, string>>,
  env: Environment,
  home: string,
): Provider[] {
  const mcpServers = Object.entries(file.mcpServers ?? {}).map(([name, server]) => ({ ...server, name }));
  const locate = (quirks: Quirks): string | undefined =>
    findProgram(quirks.command, searchFolders(env), home)
      ? quirks.command
      : findProgram(quirks.command, [path.join(installFolder(home, quirks), 'node_modules', '.bin')], home);
  const configured = Object.entries(file.agents ?? {}).map(([id, { command, args = [], env: own }]): Provider => {
    const quirks = recognize(
      [command.split(/[\\/]/).slice(-1)[0], ...args.filter(arg => !arg.startsWith('-')).slice(0, 1)].join(' '),
    );
    return {
      id,
      displayName: quirks?.id === id ? quirks.displayName : id,
      command: (quirks?.command === command && locate(quirks)) || command,
      args,
      env: { ...own, ...keys[id] },
      mcpServers,
      quirks,
    };
  });
  const found = wellKnownAgents.flatMap((quirks): Provider[] => {
    const { id, displayName, args } = quirks;
    const command = configured.some(other => other.id === id) ? undefined : locate(quirks);
    return command ? [{ id, displayName, command, args, env: { ...keys[id] }, mcpServers, quirks }] : [];
  });
  return [...configured, ...found];
}

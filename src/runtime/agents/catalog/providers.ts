import fs from 'node:fs';
import path from 'node:path';
import { isFile, ownPath } from '../../../system/fs/paths';
import { findProgram, searchFolders, type Environment } from '../../../system/process/programs';
import type { FolderTrust } from '../agent';
import type { AgentsFileContent, McpServerEntry } from './agentsFile';
import { keysInForce, type TypedKeys } from './keys';
import { recognize, wellKnownAgents } from '../acp/quirks';
import type { Quirks } from '../acp/quirks/quirks';

export interface Provider {
  id: string;
  displayName: string;
  command: string;
  args: string[];
  env: Record<string, string>;
  /** The agents file's own, without a key that was typed. */
  fileEnv: Record<string, string>;
  mcpServers: { name: string; entry: McpServerEntry }[];
  quirks?: Quirks;
  /** Where the agent keeps such a thing. */
  folderTrust?: FolderTrust;
}

/** A stand-in only prints that the install script was not run. */
const MAX_STUB_BYTES = 4096;

/** Where Install puts a well-known agent. */
export const installFolder = (home: string, { id }: Quirks): string => ownPath(home, 'agents', id);

const isStub = (file: string): boolean =>
  isFile(file) &&
  fs.statSync(file).size < MAX_STUB_BYTES &&
  /postinstall script was not run/.test(fs.readFileSync(file, 'utf8'));

/** Its program in our folder, unless that is missing or was never built. */
export function installedProgram(home: string, quirks: Quirks): string | undefined {
  const modules = path.join(installFolder(home, quirks), 'node_modules');
  if (quirks.builtProgram && isStub(path.join(modules, quirks.builtProgram))) return undefined;
  return findProgram(quirks.command, [path.join(modules, '.bin')], home);
}

/** The configured agents, then the well-known ones that they do not replace. */
export function listProviders(
  file: AgentsFileContent,
  keys: TypedKeys,
  { env, home, folder }: { env: Environment; home: string; folder: string },
): Provider[] {
  const mcpServers = Object.entries(file.mcpServers ?? {}).map(([name, entry]) => ({ name, entry }));
  const locate = (quirks: Quirks): string | undefined => {
    const onPath = findProgram(quirks.command, searchFolders(env), home);
    return onPath && !(quirks.builtProgram && isStub(onPath)) ? quirks.command : installedProgram(home, quirks);
  };
  const completed = (
    entry: Pick<Provider, 'id' | 'displayName' | 'command' | 'args' | 'quirks'>,
    fileEnv = {},
  ): Provider => {
    const own = { ...fileEnv, ...keysInForce(keys, entry.id, fileEnv) };
    const folderTrust = entry.quirks?.trust?.stateOf({ ...env, ...own }, folder);
    return { ...entry, env: own, fileEnv, mcpServers, folderTrust };
  };
  const configured = Object.entries(file.agents ?? {}).map(([id, { command, args = [], env: own }]): Provider => {
    const quirks = recognize(
      [command.split(/[\\/]/).slice(-1)[0], ...args.filter(arg => !arg.startsWith('-')).slice(0, 1)].join(' '),
    );
    const displayName = quirks?.id === id ? quirks.displayName : id;
    return completed(
      { id, displayName, command: (quirks?.command === command && locate(quirks)) || command, args, quirks },
      own,
    );
  });
  const found = wellKnownAgents.flatMap((quirks): Provider[] => {
    const { id, displayName, args } = quirks;
    const command = configured.some(other => other.id === id) ? undefined : locate(quirks);
    return command ? [completed({ id, displayName, command, args, quirks })] : [];
  });
  return [...configured, ...found];
}

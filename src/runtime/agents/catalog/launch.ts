import type { Log } from '../../../system/logging/logFile';
import { ProcessTree, runBriefly } from '../../../system/process/processTree';
import { findProgram, searchFolders, type Environment, type Program } from '../../../system/process/programs';
import { isSecretName, newToken, rememberSecret } from '../../../system/logging/secrets';
import { TurnFailure } from '../../errors';
import type { WorkspaceFiles } from '../../checkouts/files/workspaceFiles';
import type { AgentPlace } from '../agent';
import { setUpMcpServers, type ReadyServer } from './mcpServers';
import type { Provider } from './providers';
import { distrustNotices, ownEnv } from './trust';
import type { Launch, Quirks } from '../acp/quirks/quirks';

export interface Launched extends Launch {
  provider: Provider;
  tree: ProcessTree;
  command: string;
  home: string;
  /** The checkout that it works in. */
  cwd: string;
  files: WorkspaceFiles;
  mcpServers: ReadyServer[];
  /** For each of its threads. */
  notices: string[];
  approvalWarning?: string;
  /** Of the project's variables that it has. */
  stamp?: string;
}

interface LaunchOptions {
  home: string;
  folder: () => { root: string };
  reaper: Program;
  log: Log;
}

export function programOf({ command, displayName, env }: Provider, loginEnv: Environment, home: string): string {
  const program = findProgram(command, searchFolders({ ...loginEnv, ...env }), home);
  if (program) return program;
  throw new TurnFailure(
    'noAgent',
    `The command "${command}" of ${displayName} was not found. Install it, or give its absolute path in the agents file.`,
  );
}

/** Its arguments without those that make it speak ACP. */
export const ownArgs = ({ args }: Provider, quirks?: Quirks): string[] =>
  args.filter(arg => !quirks?.args.includes(arg));

/** Starts an agent's process, set to ask where that takes more than a mode. */
export async function launch(
  provider: Provider,
  loginEnv: Environment,
  { root: cwd, files, surroundings }: AgentPlace,
  { home, folder, reaper, log }: LaunchOptions,
): Promise<Launched> {
  const { args, displayName, quirks } = provider;
  for (const [name, value] of Object.entries(provider.env)) if (isSecretName(name)) rememberSecret(value);
  const { variables, stamp, notices: missing } = await surroundings.addTo(loginEnv);
  // OpenCode serves an open HTTP API unless it has a password, and a wrapper script may hide that this is OpenCode.
  const base = {
    ...loginEnv,
    ...variables,
    OPENCODE_SERVER_PASSWORD: newToken(),
    ...ownEnv(provider, cwd, folder().root),
  };
  const command = programOf(provider, loginEnv, home);
  const run = async (other: string[]): Promise<string | undefined> =>
    (await runBriefly({ command, args: other }, { cwd, env: base, reaper })).output;
  const asking = await quirks?.makeAsk?.({ args, env: base, run });
  const mcp = setUpMcpServers(provider, base, home);
  const env = { ...base, ...asking?.env, ...mcp.env, [surroundings.marker]: '1' };
  const notices = [...missing, ...distrustNotices(provider, cwd), ...mcp.notices];
  const tree = new ProcessTree({ command, args }, { cwd, env, reaper });
  log(`Started ${displayName} (pid ${tree.child.pid}).`);
  const { approvalWarning } = asking ?? {};
  return {
    provider,
    tree,
    command,
    args,
    run,
    env,
    home,
    cwd,
    files,
    mcpServers: mcp.servers,
    notices,
    approvalWarning,
    stamp,
  };
}

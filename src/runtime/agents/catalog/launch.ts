import type { Log } from '../../../system/logging/logFile';
import { ProcessTree, runBriefly } from '../../../system/process/processTree';
import { findProgram, searchFolders, type Environment, type Program } from '../../../system/process/programs';
import { isSecretName, newToken, rememberSecret } from '../../../system/logging/secrets';
import { TurnFailure } from '../../errors';
import type { WorkspaceFiles } from '../../checkouts/files/workspaceFiles';
import type { Additions } from '../../checkouts/surroundings';
import type { OnBlocked, Sandbox } from '../../sandbox/model';
import type { AgentPlace } from '../agent';
import { AgentHomes } from './confinement';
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
  /** Of the project's variables and the grants that it has. */
  stamp?: string;
  homes: AgentHomes;
  sandbox?: Sandbox;
}

interface LaunchOptions {
  home: string;
  folder: () => { root: string };
  reaper: Program;
  log: Log;
  onBlocked: OnBlocked;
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

export const stampOf = ({ root, sandboxes, isSandboxed }: AgentPlace, { stamp }: Additions): string | undefined =>
  isSandboxed ? `${stamp} ${sandboxes.stampOf(root)}` : stamp;

/** Starts an agent's process, set to ask where that takes more than a mode. */
export async function launch(
  provider: Provider,
  loginEnv: Environment,
  place: AgentPlace,
  { home, folder, reaper, log, onBlocked }: LaunchOptions,
): Promise<Launched> {
  const { root: cwd, files, surroundings, sandboxes, isSandboxed } = place;
  const { id: agentId, args, displayName, quirks } = provider;
  for (const [name, value] of Object.entries(provider.env)) if (isSecretName(name)) rememberSecret(value);
  const additions = await surroundings.addTo(loginEnv);
  const stamp = stampOf(place, additions);
  // OpenCode serves an open HTTP API unless it has a password, and a wrapper script may hide that this is OpenCode.
  const usual = {
    ...loginEnv,
    ...additions.variables,
    OPENCODE_SERVER_PASSWORD: newToken(),
    ...ownEnv(provider, !isSandboxed && cwd === folder().root),
  };
  const command = programOf(provider, loginEnv, home);
  const mcp = setUpMcpServers(provider, usual, home);
  const homes = new AgentHomes(provider, usual, { home, privateHome: sandboxes.homeOf(agentId), cwd });
  const port = await surroundings.port();
  const sandbox = isSandboxed
    ? await sandboxes.open({ ...homes.occupant(command, mcp.asGiven), root: cwd, port, agentId, onBlocked })
    : undefined;
  const base = sandbox?.env ?? usual;
  const options = { cwd, reaper, confinement: sandbox?.enclosure };
  const run = async (other: string[]): Promise<string | undefined> =>
    (await runBriefly({ command, args: other }, { ...options, env: base })).output;
  const asking = await quirks?.makeAsk?.({ args, env: base, run });
  const env = { ...base, ...asking?.env, ...mcp.env, [surroundings.marker]: '1' };
  const tree = new ProcessTree({ command, args }, { ...options, env });
  log(`Started ${displayName} (pid ${tree.child.pid})${sandbox ? ' in the sandbox' : ''}.`);
  void tree.exited.then(() => sandbox?.close());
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
    notices: [...additions.notices, ...distrustNotices(provider, cwd), ...mcp.notices],
    approvalWarning: sandbox ? undefined : asking?.approvalWarning,
    stamp,
    homes,
    sandbox,
  };
}

import { text } from 'node:stream/consumers';
import { settlesWithin } from '../../../system/async';
import type { Log } from '../../../system/logging/logFile';
import { ProcessTree } from '../../../system/process/processTree';
import { findProgram, searchFolders, type Environment, type Program } from '../../../system/process/programs';
import { isSecretName, newToken, rememberSecret } from '../../../system/logging/secrets';
import { TurnFailure } from '../../errors';
import type { WorkspaceFiles } from '../../checkouts/files/workspaceFiles';
import { setUpMcpServers, type ReadyServer } from './mcpServers';
import type { Provider } from './providers';
import { distrustNotices, ownEnv } from './trust';
import type { Launch, Quirks } from '../acp/quirks/quirks';

const HELPER_DEADLINE_MS = 30_000;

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
}

interface LaunchOptions {
  home: string;
  cwd: string;
  files: WorkspaceFiles;
  folder: () => { root: string };
  reaper: Program;
  log: Log;
}

/** A short run of a program. Undefined if it fails or hangs. */
export async function outputOf(
  program: Program,
  options: { cwd: string; env: Environment; reaper?: Program },
): Promise<string | undefined> {
  const tree = new ProcessTree(program, options);
  const output = text(tree.child.stdout).catch(() => undefined);
  tree.child.stdin.end();
  await settlesWithin(tree.exited, HELPER_DEADLINE_MS);
  return (await tree.end(0)).exitCode === 0 ? output : undefined;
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
  { home, cwd, files, folder, reaper, log }: LaunchOptions,
): Promise<Launched> {
  const { args, displayName, quirks } = provider;
  for (const [name, value] of Object.entries(provider.env)) if (isSecretName(name)) rememberSecret(value);
  // OpenCode serves an open HTTP API unless it has a password, and a wrapper script may hide that this is OpenCode.
  const base = { ...loginEnv, OPENCODE_SERVER_PASSWORD: newToken(), ...ownEnv(provider, cwd, folder().root) };
  const command = programOf(provider, loginEnv, home);
  const run = (other: string[]): Promise<string | undefined> =>
    outputOf({ command, args: other }, { cwd, env: base, reaper });
  const asking = await quirks?.makeAsk?.({ args, env: base, run });
  const mcp = setUpMcpServers(provider, base, home);
  const env = { ...base, ...asking?.env, ...mcp.env };
  const notices = [...distrustNotices(provider, cwd), ...mcp.notices];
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
  };
}

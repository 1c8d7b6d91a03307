import { findProgram, searchFolders, type Environment } from '../../system/programs';
import type { AgentSettings } from './agentsFile';
import { recognize, wellKnownAgents, type WellKnownAgent } from './wellKnown';

export interface Provider {
  id: string;
  displayName: string;
  command: string;
  args: string[];
  env: Environment;
  known?: WellKnownAgent;
}

/** The configured agents, then the well-known ones on `PATH` that they do not replace. */
export function listProviders(settings: AgentSettings, env: Environment, home: string): Provider[] {
  const configured = Object.entries(settings.agents ?? {}).map(([id, { command, args = [], env = {} }]): Provider => {
    const known = recognize(
      [command.split(/[\\/]/).slice(-1)[0], ...args.filter(arg => !arg.startsWith('-')).slice(0, 1)].join(' '),
    );
    return { id, displayName: known?.id === id ? known.displayName : id, command, args, env, known };
  });
  const found = wellKnownAgents
    .filter(
      known => !configured.some(({ id }) => id === known.id) && findProgram(known.command, searchFolders(env), home),
    )
    .map((known): Provider => ({
      id: known.id,
      displayName: known.displayName,
      command: known.command,
      args: known.args,
      env: {},
      known,
    }));
  return [...configured, ...found];
}

import { makePrivateFolder } from '../../../system/fs/paths';
import { findProgram, searchFolders, type Environment } from '../../../system/process/programs';
import type { TerminalCommand } from '../agent';
import { Refusal } from '../../errors';
import { outputOf } from './launch';
import { installFolder } from './providers';
import { wellKnownAgents } from '../acp/quirks';

/** The npm command that puts the tested version of a well-known agent into our private folder. */
export async function installCommand(
  providerId: string,
  home: string,
  env: Environment,
): Promise<TerminalCommand & { packages: string[] }> {
  const quirks = wellKnownAgents.find(({ id }) => id === providerId);
  if (!quirks) throw new Refusal('invalid', `"${providerId}" is not a well-known agent.`);
  const { displayName, nodeMajor, packages } = quirks;
  const [npm, node] = ['npm', 'node'].map(name => findProgram(name, searchFolders(env), home));
  const needs = `${displayName} needs Node.js ${nodeMajor} or newer, with npm`;
  if (!npm || !node)
    throw new Refusal(
      'unsupported',
      `${needs}, and ${node ? 'npm' : 'Node.js'} is not on your PATH. Install it, then try again.`,
    );
  const version = (await outputOf({ command: node, args: ['--version'] }, { cwd: home, env }))?.trim() ?? '';
  if (!(Number.parseInt(version.slice(1)) >= nodeMajor))
    throw new Refusal('unsupported', `${needs}, and ${node} is ${version || 'broken'}. Update it, then try again.`);
  const prefix = makePrivateFolder(installFolder(home, quirks));
  return {
    command: npm,
    args: ['install', '--prefix', prefix, '--no-audit', '--no-fund', ...packages],
    env: { PATH: env.PATH ?? '' },
    packages,
  };
}

import fs from 'node:fs';
import path from 'node:path';
import { writeJsonFile } from '../../../system/fs/jsonFile';
import { makePrivateFolder } from '../../../system/fs/paths';
import { runBriefly } from '../../../system/process/processTree';
import { findProgram, searchFolders, type Environment } from '../../../system/process/programs';
import type { TerminalCommand } from '../agent';
import { Refusal } from '../../errors';
import { installedProgram, installFolder } from './providers';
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
  const version = (await runBriefly({ command: node, args: ['--version'] }, { cwd: home, env })).output?.trim() ?? '';
  if (!(Number.parseInt(version.slice(1)) >= nodeMajor))
    throw new Refusal('unsupported', `${needs}, and ${node} is ${version || 'broken'}. Update it, then try again.`);
  const prefix = makePrivateFolder(installFolder(home, quirks));
  // npm takes a package that is there, or that a lock file lists, for whole.
  const leftovers = installedProgram(home, quirks) ? ['node_modules/.package-lock.json'] : ['node_modules'];
  for (const name of [...leftovers, 'package-lock.json'])
    await fs.promises.rm(path.join(prefix, name), { recursive: true, force: true });
  // npm 12 runs only the install scripts that are allowed by name.
  const names = quirks.builtProgram ? packages.map(spec => spec.slice(0, spec.lastIndexOf('@'))) : [];
  writeJsonFile(path.join(prefix, 'package.json'), {
    allowScripts: Object.fromEntries(names.map(name => [name, true])),
  });
  return {
    command: npm,
    args: ['install', '--prefix', prefix, '--no-audit', '--no-fund', ...packages],
    env: { PATH: env.PATH ?? '' },
    packages,
  };
}

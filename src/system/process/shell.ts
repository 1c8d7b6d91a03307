import { findProgram, powerShell, searchFolders, type Environment, type Program } from './programs';

/** Runs a script of the user's, and stops at its first failure where the shell can. */
export function shellProgram(script: string, env: Environment, platform = process.platform): Program {
  if (platform === 'win32') return powerShell(script, env, '-ExecutionPolicy', 'Bypass');
  const bash = findProgram('bash', searchFolders(env), '');
  return bash
    ? { command: bash, args: ['-eo', 'pipefail', '-c', script] }
    : { command: '/bin/sh', args: ['-ec', script] };
}

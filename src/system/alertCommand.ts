// The user's own command for alerts, by which they can reach a phone.
import fs from 'node:fs';
import os from 'node:os';
import { alertVariables, areAlertsOn, type Alert } from './alerts';
import { settlesWithin } from './async';
import { ifExists } from './errors';
import { makePrivateFolder, ownPath } from './fs/paths';
import type { Log } from './logging/logFile';
import { ProcessTree } from './process/processTree';
import { windowsProgram, type Environment, type Program } from './process/programs';

const DEADLINE_MS = 30_000;

const commandFile = (home: string): string => ownPath(home, 'alert-command');

export const alertCommand = (home: string): string | undefined =>
  ifExists(() => fs.readFileSync(commandFile(home), 'utf8').replaceAll('\r\n', '\n').trim()) || undefined;

export function setAlertCommand(home: string, command: string): void {
  makePrivateFolder(ownPath(home));
  if (command.trim()) fs.writeFileSync(commandFile(home), `${command}\n`, { mode: 0o600 });
  else fs.rmSync(commandFile(home), { force: true });
}

/** Not cmd, which reads a variable's value as more of the script. */
const shellFor = (script: string, env: Environment): Program =>
  process.platform === 'win32'
    ? { command: windowsProgram('powershell', env), args: ['-NoProfile', '-NonInteractive', '-Command', script] }
    : { command: '/bin/sh', args: ['-c', script] };

/** The words travel as variables, and never as part of the script. False if the command has failed. */
export async function runAlertCommand(
  alert: Alert,
  { home, environment, log }: { home: string; environment: () => Promise<Environment>; log: Log },
): Promise<boolean> {
  const script = areAlertsOn(home) && alertCommand(home);
  if (!script) return true;
  const env = { ...(await environment()), ...alertVariables(alert) };
  const tree = new ProcessTree(shellFor(script, env), { cwd: os.homedir(), env });
  tree.child.stdin.end();
  tree.child.stdout.resume();
  await settlesWithin(tree.exited, DEADLINE_MS);
  // What it printed is left out, since such a command often holds a key.
  const { exitCode } = await tree.end(0);
  if (exitCode !== 0) log(`The alert command ended with exit code ${exitCode}.`);
  return exitCode === 0;
}

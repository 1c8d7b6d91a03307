// The user's own command for alerts, by which they can reach a phone.
import fs from 'node:fs';
import os from 'node:os';
import { alertVariables, areAlertsOn, type Alert } from './alerts';
import { readText, replaceFile } from './fs/jsonFile';
import { ownPath } from './fs/paths';
import type { Log } from './logging/logFile';
import { runBriefly } from './process/processTree';
import { powerShell, type Environment, type Program } from './process/programs';

const commandFile = (home: string): string => ownPath(home, 'alert-command');

export const alertCommand = (home: string): string | undefined =>
  readText(commandFile(home))?.replaceAll('\r\n', '\n').trim() || undefined;

export function setAlertCommand(home: string, command: string): void {
  if (command.trim()) replaceFile(commandFile(home), `${command}\n`);
  else fs.rmSync(commandFile(home), { force: true });
}

/** Not cmd, which reads a variable's value as more of the script. */
const shellFor = (script: string, env: Environment): Program =>
  process.platform === 'win32' ? powerShell(script, env) : { command: '/bin/sh', args: ['-c', script] };

/** The words travel as variables, and never as part of the script. False if the command has failed. */
export async function runAlertCommand(
  alert: Alert,
  { home, environment, log }: { home: string; environment: () => Promise<Environment>; log: Log },
): Promise<boolean> {
  const script = areAlertsOn(home) && alertCommand(home);
  if (!script) return true;
  const env = { ...(await environment()), ...alertVariables(alert) };
  // What it printed is left out, since such a command often holds a key.
  const { exitCode } = await runBriefly(shellFor(script, env), { cwd: os.homedir(), env });
  if (exitCode !== 0) log(`The alert command ended with exit code ${exitCode}.`);
  return exitCode === 0;
}

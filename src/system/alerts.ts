// Notifications on the desktop, through the platform's own program.
import { execFile } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import type { Log } from './logging/logFile';
import { replaceFile } from './fs/jsonFile';
import { ownPath } from './fs/paths';
import { findProgram, powerShell, searchFolders, type Environment, type Program } from './process/programs';

const MAX_LENGTH = 200;
const DEADLINE_MS = 15_000;
/** Windows shows a toast only for a registered application, and this one always is. */
const POWERSHELL_APP = String.raw`{1AC14E77-02E7-4E5D-B744-2EB1AE5198B7}\WindowsPowerShell\v1.0\powershell.exe`;
const TOAST_SCRIPT = [
  '$manager = [Windows.UI.Notifications.ToastNotificationManager, Windows.UI.Notifications, ContentType = WindowsRuntime]',
  '$xml = $manager::GetTemplateContent([Windows.UI.Notifications.ToastTemplateType]::ToastText02)',
  "$lines = $xml.GetElementsByTagName('text')",
  '$lines.Item(0).InnerText = $env:DOTCRAFT_ALERT_TITLE',
  '$lines.Item(1).InnerText = $env:DOTCRAFT_ALERT_BODY',
  `$manager::CreateToastNotifier('${POWERSHELL_APP}').Show([Windows.UI.Notifications.ToastNotification]::new($xml))`,
].join('; ');
const APPLE_SCRIPT = [
  'on run words_',
  'display notification (item 2 of words_) with title (item 1 of words_)',
  'end run',
];

export interface Alert {
  title: string;
  body: string;
}

/** One switch serves the Hub and every window. */
const offFile = (home: string): string => ownPath(home, 'alerts-off');

export const areAlertsOn = (home: string): boolean => !fs.existsSync(offFile(home));

export function setAlerts(home: string, on: boolean): void {
  if (on) fs.rmSync(offFile(home), { force: true });
  else replaceFile(offFile(home), '');
}

const oneLine = (text: string): string => [...text.replace(/\p{Cc}+/gu, ' ')].slice(0, MAX_LENGTH).join('');

export const alertVariables = ({ title, body }: Alert): Record<string, string> => ({
  DOTCRAFT_ALERT_TITLE: oneLine(title),
  DOTCRAFT_ALERT_BODY: oneLine(body),
});

/** The words travel as arguments or variables, and never as part of a script. */
export function alertProgram(alert: Alert, env: Environment, platform = process.platform): Program {
  const [title, body] = [oneLine(alert.title), oneLine(alert.body)];
  if (platform === 'win32') return { ...powerShell(TOAST_SCRIPT, env), env: alertVariables(alert) };
  if (platform === 'darwin')
    return { command: '/usr/bin/osascript', args: [...APPLE_SCRIPT.flatMap(line => ['-e', line]), '--', title, body] };
  // notify-send reads backslash escapes in the body, and the daemon then reads markup.
  const escapes: Record<string, string> = { '\\': '\\\\', '&': '&amp;', '<': '&lt;', '>': '&gt;' };
  const plainBody = body.replace(/[\\&<>]/g, character => escapes[character] ?? '');
  return { command: 'notify-send', args: ['--app-name=DotCraft', '--', title, plainBody] };
}

export function showAlert(alert: Alert, { home, env, log }: { home: string; env: Environment; log: Log }): void {
  if (!areAlertsOn(home)) return;
  const program = alertProgram(alert, env);
  const command = findProgram(program.command, searchFolders(env), home);
  if (!command) return log(`No alert was shown, because ${program.command} was not found.`);
  const options = { cwd: os.tmpdir(), env: { ...env, ...program.env }, timeout: DEADLINE_MS, windowsHide: true };
  execFile(command, program.args, options, (error, _, stderr) => {
    if (error) log(`No alert was shown: ${stderr.trim() || `${program.command} ended with ${error.code}`}`);
  });
}

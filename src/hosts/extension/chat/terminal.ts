import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { setTimeout } from 'node:timers/promises';
import * as vscode from 'vscode';
import { ifExists } from '../../../system/errors';
import type { Program } from '../../../system/process/programs';
import { hangUp, terminalShell } from '../../../system/process/terminalShell';

const { t } = vscode.l10n;
const POLL_MS = 200;

/** Runs a program where the user can watch and answer it, and gives its exit code. A task would save all files first. */
export async function runInTerminal(
  name: string,
  program: Program,
  cwd: string,
  signal?: AbortSignal,
): Promise<number | undefined> {
  const file = path.join(os.tmpdir(), `dotcraft-exit-${randomUUID()}`);
  const shell = terminalShell(program, file, code => t('Exit code {0}. Press Enter to close the terminal.', code));
  // VS Code would store any other terminal's variables, which hold keys, and run it again after a restart.
  const terminal = vscode.window.createTerminal({ ...shell, name, cwd, env: program.env, isTransient: true });
  terminal.show();
  const readCode = (): string | undefined => ifExists(() => fs.readFileSync(file, 'utf8'));
  // A remote window that reloads calls the terminal closed, but leaves its program running unseen. That ends with us.
  const isOpen = (): boolean =>
    !terminal.exitStatus || terminal.exitStatus.reason === vscode.TerminalExitReason.Shutdown;
  let pid: number | undefined;
  void terminal.processId.then(id => (pid = id));
  const end = (): void => void (pid && hangUp(pid));
  process.once('exit', end);
  while (isOpen() && !readCode()) {
    if (signal?.aborted) terminal.dispose();
    await setTimeout(POLL_MS);
  }
  process.off('exit', end);
  const code = readCode();
  fs.rmSync(file, { force: true });
  return code ? Number(code) : undefined;
}

/** Types a command without running it. */
export async function insertInTerminal(code: string, cwd: string): Promise<void> {
  // Any of these could stand for Enter.
  const text = code
    .trim()
    .replace(/[^\P{Cc}\n]/gu, ' ')
    .replace(/^\$ /gm, '')
    .replace(/ *\\\n\s*/g, ' ');
  const terminal = vscode.window.activeTerminal ?? vscode.window.createTerminal({ cwd });
  terminal.show();
  if (!text.includes('\n')) return terminal.sendText(text, false);
  // Only a paste holds several lines back, or asks first where the shell cannot.
  const { clipboard } = vscode.env;
  const kept = await clipboard.readText();
  await terminal.processId;
  await clipboard.writeText(text);
  await vscode.commands.executeCommand('workbench.action.terminal.paste');
  await clipboard.writeText(kept);
}

import { randomUUID } from 'node:crypto';
import * as vscode from 'vscode';
import type { Folder } from '../folder';

/** Runs a program where the user can watch and answer it, and gives its exit code. As a task, its output stays. */
export async function runInTerminal(
  { workspaceFolder }: Folder,
  name: string,
  { command, args, env }: { command: string; args: string[]; env: Record<string, string> },
  cwd: string,
): Promise<number | undefined> {
  const definition = { type: 'dotcraft', id: randomUUID() };
  const execution = new vscode.ProcessExecution(command, args, { env, cwd });
  const task = new vscode.Task(definition, workspaceFolder, name, 'DotCraft', execution);
  task.presentationOptions = { focus: true, clear: true, showReuseMessage: false };
  const isOurs = ({ task }: vscode.TaskExecution): boolean => task.definition.id === definition.id;
  const listeners: vscode.Disposable[] = [];
  return new Promise<number | undefined>((resolve, reject) => {
    listeners.push(
      vscode.tasks.onDidEndTaskProcess(event => isOurs(event.execution) && resolve(event.exitCode)),
      vscode.tasks.onDidEndTask(event => isOurs(event.execution) && resolve(undefined)),
    );
    vscode.tasks.executeTask(task).then(undefined, reject);
  }).finally(() => listeners.forEach(listener => void listener.dispose()));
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

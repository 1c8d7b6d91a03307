import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { HubError } from '../../protocol/hubErrors';
import { attempt, errorMessage } from '../errors';
import { readText } from './jsonFile';
import { craftFolder, isFile, isFolder, workspaceLockPath } from './paths';

/** The lock holds a token, and so does its short-lived draft. */
const IGNORE_RULE = 'appserver.lock*';

export const isWorkspace = (folder: string): boolean => isFolder(craftFolder(folder));

export function requireWorkspace(workspacePath: string): void {
  if (!isFolder(workspacePath))
    throw new HubError('workspaceNotFound', `There is no folder at ${workspacePath}.`, { workspacePath });
  if (!isWorkspace(workspacePath)) {
    throw new HubError('workspaceNotFound', `${workspacePath} has no .craft folder.`, {
      workspacePath,
      craftPath: craftFolder(workspacePath),
    });
  }
}

const ignoreFileOf = (workspace: string): string => path.join(craftFolder(workspace), '.gitignore');
const hasRule = (file: string, rule: string): boolean => !!readText(file)?.split(/\r?\n/).includes(rule);

function addRule(file: string, rule: string): void {
  if (hasRule(file, rule)) return;
  const rules = readText(file) ?? '';
  const newline = rules.includes('\r\n') ? '\r\n' : '\n';
  fs.mkdirSync(path.dirname(file), { recursive: true });
  fs.appendFileSync(file, `${rules && !rules.endsWith('\n') ? newline : ''}${rule}${newline}`);
}

/** Makes an existing folder a workspace whose lock git ignores. */
export function setUpWorkspace(folder: string): void {
  try {
    if (!isWorkspace(folder)) fs.mkdirSync(craftFolder(folder));
    // A file of our own making ignores itself too, so that Set Up adds nothing to Source Control.
    if (!isFile(ignoreFileOf(folder))) addRule(ignoreFileOf(folder), '.gitignore');
    addRule(ignoreFileOf(folder), IGNORE_RULE);
  } catch (error) {
    throw new HubError('setUpFailed', `${folder} could not be set up: ${errorMessage(error)}`, {
      workspacePath: folder,
    });
  }
}

/** Puts the rule into the repository's unshared list. False where git would see the lock all the same. */
function excludeLock(folder: string, git: string): boolean {
  const ask = (...args: string[]): string | undefined =>
    spawnSync(git, args, { cwd: folder, encoding: 'utf8', windowsHide: true }).stdout?.trim();
  const excludeFile = ask('rev-parse', '--git-path', 'info/exclude');
  if (excludeFile) addRule(path.resolve(folder, excludeFile), `**/.craft/${IGNORE_RULE}`);
  return !!ask('check-ignore', '--no-index', workspaceLockPath(folder));
}

/** For a folder that may never have been set up. Its ignore file may be committed, so changing that is the last resort. */
export function hideLockFromGit(folder: string, git: string | undefined): void {
  if (hasRule(ignoreFileOf(folder), IGNORE_RULE)) return;
  if (!git || !isFile(ignoreFileOf(folder)) || !attempt(() => excludeLock(folder, git))) setUpWorkspace(folder);
}

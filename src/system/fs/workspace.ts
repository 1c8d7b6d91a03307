import fs from 'node:fs';
import path from 'node:path';
import { HubError } from '../../protocol/hubErrors';
import { errorMessage, ifExists } from '../errors';
import { craftFolder, isFolder } from './paths';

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

/** Makes an existing folder a workspace whose lock git ignores. */
export function setUpWorkspace(folder: string): void {
  try {
    if (!isWorkspace(folder)) fs.mkdirSync(craftFolder(folder));
    const ignoreFile = path.join(craftFolder(folder), '.gitignore');
    const rules = ifExists(() => new TextDecoder().decode(fs.readFileSync(ignoreFile)));
    // A file of our own making ignores itself too, so that Set Up adds nothing to Source Control.
    if (rules === undefined) return fs.writeFileSync(ignoreFile, `.gitignore\n${IGNORE_RULE}\n`);
    if (rules.split(/\r?\n/).includes(IGNORE_RULE)) return;
    const newline = rules.includes('\r\n') ? '\r\n' : '\n';
    fs.appendFileSync(ignoreFile, `${rules && !rules.endsWith('\n') ? newline : ''}${IGNORE_RULE}${newline}`);
  } catch (error) {
    throw new HubError('setUpFailed', `${folder} could not be set up: ${errorMessage(error)}`, {
      workspacePath: folder,
    });
  }
}

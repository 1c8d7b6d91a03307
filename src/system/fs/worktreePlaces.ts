// New worktrees lie outside their project, because test runners and watchers crawl nested ones.
import fs from 'node:fs';
import path from 'node:path';
import { ifExists } from '../errors';
import { canonicalPath, isFile, ownPath, relativeInside } from './paths';

export const worktreesFolder = (home: string): string => canonicalPath(ownPath(home, 'worktrees'));

/** Beside each of them lies a file that names the workspace that it belongs to. */
export const ownerFileOf = (worktree: string): string => `${worktree}.workspace`;

/** The workspace that made the worktree around `folder`, if there is such a worktree. */
export function workspaceOfWorktree(home: string, folder: string): string | undefined {
  const [name] = relativeInside(worktreesFolder(home), folder)?.split(path.sep) ?? [];
  if (name) return ifExists(() => fs.readFileSync(ownerFileOf(path.join(worktreesFolder(home), name)), 'utf8'));
  const [outside, inside] = folder.split(path.join(path.sep, '.craft', 'worktrees', path.sep));
  return inside === undefined ? undefined : outside;
}

/** Whether `folder` lies in a git worktree that is nested within `workspace`, and so is another copy of a project. */
export function isInNestedWorktree(workspace: string, folder: string): boolean {
  if (!relativeInside(workspace, folder)) return false;
  const link = path.join(folder, '.git');
  const isWorktree = isFile(link) && /[\\/]worktrees[\\/][^\\/]+$/.test(fs.readFileSync(link, 'utf8').trim());
  return isWorktree || isInNestedWorktree(workspace, path.dirname(folder));
}

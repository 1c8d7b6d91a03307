// What we store of a workspace is filed under its path. These records tell where a folder was before it was moved.
import fs from 'node:fs';
import path from 'node:path';
import * as z from 'zod/mini';
import { ifExists } from '../errors';
import { entriesOf, jsonFilesIn, readStored, readText, writeJsonFile } from './jsonFile';
import { ownPath, workspaceKey } from './paths';
import { isWorkspace } from './workspace';
import { workspaceOfWorktree } from './worktreePlaces';

const stored = z.object({
  version: z.literal(1),
  workspace: z.string(),
  identity: z.optional(z.string()),
  /** The user has said so. */
  movedTo: z.optional(z.string()),
});
type Location = z.infer<typeof stored>;

const fileOf = (home: string, workspace: string): string =>
  ownPath(home, 'locations', `${workspaceKey(workspace)}.json`);

const locations = (home: string): Location[] =>
  jsonFilesIn(ownPath(home, 'locations')).flatMap(file => readStored(file, stored).value ?? []);

/** A move within a disk keeps it, and a copy has another. Without a time of birth, an inode may be a deleted folder's. */
function identityOf(folder: string): string | undefined {
  const stat = ifExists(() => fs.statSync(folder, { bigint: true }));
  return stat?.birthtimeNs ? `${stat.dev} ${stat.ino} ${stat.birthtimeNs}` : undefined;
}

export function noteLocation(home: string, workspace: string, movedTo?: string): void {
  writeJsonFile(fileOf(home, workspace), { version: 1, workspace, identity: identityOf(workspace), movedTo });
}

export const forgetLocation = (home: string, workspace: string): void =>
  fs.rmSync(fileOf(home, workspace), { force: true });

export function isLocationKnown(home: string, workspace: string): boolean {
  const location = readStored(fileOf(home, workspace), stored).value;
  return !!location && location.identity === identityOf(workspace);
}

/** The paths that this very folder is known to have had. */
export function formerPaths(home: string, workspace: string): string[] {
  const own = identityOf(workspace);
  return locations(home)
    .filter(({ identity, movedTo }) => movedTo === workspace || (!!own && identity === own))
    .map(location => location.workspace)
    .filter(former => former !== workspace && (!own || identityOf(former) !== own));
}

/** Where a folder may have been, without proof: a workspace that is gone, and owned its worktrees or had its name. */
export function likelyFormerPath(home: string, workspace: string): string | undefined {
  let top = workspace;
  while (!fs.existsSync(path.join(top, '.git')) && top !== path.dirname(top)) top = path.dirname(top);
  const owners = entriesOf(path.join(top, '.git', 'worktrees'))
    .flatMap(notes => readText(path.join(notes, 'gitdir')) ?? [])
    .flatMap(gitFile => workspaceOfWorktree(home, path.resolve(gitFile.trim(), '..')) ?? []);
  const namesakes = locations(home)
    .map(location => location.workspace)
    .filter(other => path.basename(other) === path.basename(workspace));
  return [...owners, ...namesakes].find(other => !isWorkspace(other));
}

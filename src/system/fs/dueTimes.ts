// When each workspace's next scheduled work is due. Its AppServer writes that down, for a Hub to read once it has ended.
import fs from 'node:fs';
import * as z from 'zod/mini';
import { jsonFilesIn, readStored, writeJsonFile } from './jsonFile';
import { ownPath, workspaceKey } from './paths';

const stored = z.object({ version: z.literal(1), workspace: z.string(), dueAt: z.string() });

const fileOf = (home: string, workspace: string): string => ownPath(home, 'due', `${workspaceKey(workspace)}.json`);

export const readDueTime = (home: string, workspace: string): string | undefined =>
  readStored(fileOf(home, workspace), stored).value?.dueAt;

export function writeDueTime(home: string, workspace: string, dueAt: string | undefined): void {
  if (dueAt) writeJsonFile(fileOf(home, workspace), { version: 1, workspace, dueAt });
  else fs.rmSync(fileOf(home, workspace), { force: true });
}

export const workspacesWithDueTime = (home: string): string[] =>
  jsonFilesIn(ownPath(home, 'due')).flatMap(file => readStored(file, stored).value?.workspace ?? []);

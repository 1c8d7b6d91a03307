// Each workspace's unread threads, as they will stand once its AppServer has gone. Others read it then, and start nothing.
import fs from 'node:fs';
import * as z from 'zod/mini';
import type { ThreadSummary } from '../../protocol/threads';
import { jsonFilesIn, readStored, writeJsonFile } from './jsonFile';
import { ownPath, workspaceKey } from './paths';
import { isWorkspace } from './workspace';

/** Scripts never mark their threads as read, and each turn rewrites the file. */
const MAX_THREADS = 100;

const stored = z.object({
  version: z.literal(1),
  workspace: z.string(),
  threads: z.array(z.looseObject({ id: z.string(), status: z.string() })),
});

const fileOf = (home: string, workspace: string): string => ownPath(home, 'unseen', `${workspaceKey(workspace)}.json`);

export const readUnseen = (home: string, workspace: string): ThreadSummary[] =>
  readStored(fileOf(home, workspace), stored).value?.threads ?? [];

/** `threads` has the latest first. */
export function writeUnseen(home: string, workspace: string, threads: ThreadSummary[]): void {
  if (threads.length > 0)
    writeJsonFile(fileOf(home, workspace), { version: 1, workspace, threads: threads.slice(0, MAX_THREADS) });
  else fs.rmSync(fileOf(home, workspace), { force: true });
}

export const workspacesWithUnseen = (home: string): string[] =>
  jsonFilesIn(ownPath(home, 'unseen'))
    .flatMap(file => readStored(file, stored).value?.workspace ?? [])
    .filter(isWorkspace);

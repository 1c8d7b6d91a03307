// Where a workspace's snapshots live, and the parts of that place that say whether work was cut off.
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import * as z from 'zod/mini';
import { jsonFilesIn, readStored } from '../../../system/fs/jsonFile';
import { ownPath, pathKey } from '../../../system/fs/paths';

const digest = (text: string, length: number): string =>
  createHash('sha256').update(text).digest('hex').slice(0, length);

export const changesFolder = (home: string, workspace: string): string =>
  ownPath(home, 'changes', digest(pathKey(workspace), 24));

export const recorderFolder = (store: string, root: string): string => path.join(store, 'checkouts', digest(root, 16));

export const journalFile = (store: string, root: string): string =>
  path.join(store, 'journals', `${digest(root, 16)}.json`);

export const runningTurnFile = (store: string, turnId: string): string => path.join(store, 'running', `${turnId}.json`);

export const runningTurnFiles = (store: string): string[] => jsonFilesIn(path.join(store, 'running'));

export const rootNamedIn = (file: string): string | undefined =>
  readStored(file, z.object({ root: z.string() })).value?.root;

/** The checkouts in which a turn or an undo was cut off. */
export function unfinishedRoots(store: string): Set<string> {
  // The first format kept one journal for all checkouts.
  const shared = path.join(store, 'journal.json');
  const root = rootNamedIn(shared);
  if (root) {
    fs.mkdirSync(path.join(store, 'journals'), { recursive: true });
    fs.renameSync(shared, journalFile(store, root));
  }
  const files = [...jsonFilesIn(path.join(store, 'journals')), ...runningTurnFiles(store)];
  return new Set(files.flatMap(file => rootNamedIn(file) ?? []));
}

// Where a workspace's snapshots live, and the parts of that place that say whether work was cut off.
import { createHash } from 'node:crypto';
import path from 'node:path';
import * as z from 'zod/mini';
import { entriesOf, jsonFilesIn, readStored } from '../../../system/fs/jsonFile';
import { ownPath, workspaceKey } from '../../../system/fs/paths';

const digest = (text: string): string => createHash('sha256').update(text).digest('hex').slice(0, 16);

export const changesFolder = (home: string, workspace: string): string =>
  ownPath(home, 'changes', workspaceKey(workspace));

export const recorderFolder = (store: string, root: string): string => path.join(store, 'checkouts', digest(root));
export const recorderFolders = (store: string): string[] => entriesOf(path.join(store, 'checkouts'));
/** Holds the id of the recorder's last tree, which makes its next snapshot quick. */
export const lastTreeFile = (recorder: string): string => path.join(recorder, 'tree');
/** While it is there, the recorder's index may name content that is gone. */
export const staleMarker = (recorder: string): string => path.join(recorder, 'stale');

export const timelineFile = (store: string, root: string): string =>
  path.join(store, 'timelines', `${digest(root)}.jsonl`);
export const timelineFiles = (store: string): string[] =>
  entriesOf(path.join(store, 'timelines')).filter(file => file.endsWith('.jsonl'));

export const journalFile = (store: string, root: string): string =>
  path.join(store, 'journals', `${digest(root)}.json`);
/** The first format kept one journal for all checkouts. */
export const sharedJournalFile = (store: string): string => path.join(store, 'journal.json');

export const runningTurnFile = (store: string, turnId: string): string => path.join(store, 'running', `${turnId}.json`);
export const runningTurnFiles = (store: string): string[] => jsonFilesIn(path.join(store, 'running'));

export const automationsFile = (folder: string): string => path.join(folder, 'automations.json');
export const checkLogsFolder = (folder: string): string => path.join(folder, 'check-logs');
/** A file for each step in the user's repository that is under way. */
export const unfinishedFolder = (store: string): string => path.join(store, 'unfinished');

export const copiesFolder = (store: string): string => path.join(store, 'replaced');

export const rootNamedIn = (file: string): string | undefined =>
  readStored(file, z.object({ root: z.string() })).value?.root;

/** The checkouts in which a turn or an undo was cut off. */
export function unfinishedRoots(store: string): Set<string> {
  const files = [sharedJournalFile(store), ...jsonFilesIn(path.join(store, 'journals')), ...runningTurnFiles(store)];
  return new Set(files.flatMap(file => rootNamedIn(file) ?? []));
}

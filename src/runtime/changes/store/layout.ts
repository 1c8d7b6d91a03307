// Where a workspace's snapshots live, and the parts of that place that say whether work was cut off.
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { ifExists } from '../../../system/errors';
import { ownPath, pathKey } from '../../../system/fs/paths';

export const changesFolder = (home: string, workspace: string): string =>
  ownPath(home, 'changes', createHash('sha256').update(pathKey(workspace)).digest('hex').slice(0, 24));

export const journalFile = (store: string): string => path.join(store, 'journal.json');

export const openSpanFile = (store: string, turnId: string): string => path.join(store, 'running', `${turnId}.json`);

export function openSpanFiles(store: string): string[] {
  const names = ifExists(() => fs.readdirSync(path.join(store, 'running'))) ?? [];
  return names.filter(name => name.endsWith('.json')).map(name => path.join(store, 'running', name));
}

export const hasUnfinishedWork = (store: string): boolean =>
  fs.existsSync(journalFile(store)) || openSpanFiles(store).length > 0;

import fs from 'node:fs';
import path from 'node:path';
import type { Build } from './build';
import { ifExists } from '../errors';
import { entriesOf, replaceFile } from '../fs/jsonFile';
import { isFile, ownPath } from '../fs/paths';

/** A newer copy may be one that another window is about to launch. */
const KEEP_UNUSED_MS = 24 * 60 * 60 * 1000;

/** Copies the server to where an extension update cannot delete it, and returns the copy's path. */
export function installServerCopy(home: string, serverPath: string, build: Build): string {
  const copy = ownPath(home, 'server', `${build.version}-${build.id}.cjs`);
  if (isFile(copy)) fs.utimesSync(copy, new Date(), new Date());
  else replaceFile(copy, fs.readFileSync(serverPath));
  return copy;
}

export function pruneServerCopies(home: string, inUse: string): void {
  removeOldFiles(ownPath(home, 'server'), KEEP_UNUSED_MS, path.basename(inUse));
}

export function removeOldFiles(folder: string, maxAgeMs: number, except?: string): void {
  for (const file of entriesOf(folder)) {
    const changedAt = ifExists(() => fs.statSync(file).mtimeMs) ?? Infinity;
    if (path.basename(file) !== except && Date.now() - changedAt > maxAgeMs)
      fs.rmSync(file, { force: true, recursive: true });
  }
}

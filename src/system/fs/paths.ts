import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { attempt } from '../errors';

export const hubStateFolder = (home: string): string => path.join(home, '.craft', 'hub');
export const hubLockPath = (home: string): string => path.join(hubStateFolder(home), 'hub.lock');
export const agentsFilePath = (home: string): string => path.join(home, '.craft', 'acp-agents.json');
export const craftFolder = (workspace: string): string => path.join(workspace, '.craft');
export const workspaceLockPath = (workspace: string): string => path.join(craftFolder(workspace), 'appserver.lock');

/** A place in the folder that holds everything of ours, apart from DotCraft's files. */
export const ownPath = (home: string, ...parts: string[]): string =>
  path.join(home, '.craft', 'dotcraft-hub', ...parts);
export const hubLogPath = (home: string): string => ownPath(home, 'logs', 'hub.log');

export function makePrivateFolder(folder: string): string {
  fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
  return folder;
}

const statOf = (file: string): fs.Stats | undefined => attempt(() => fs.statSync(file));
export const isFolder = (file: string): boolean => statOf(file)?.isDirectory() ?? false;
export const isFile = (file: string): boolean => statOf(file)?.isFile() ?? false;

/** The absolute path with links resolved, as far as it exists. */
export function canonicalPath(file: string): string {
  const absolute = path.resolve(file);
  try {
    return fs.realpathSync.native(absolute);
  } catch {
    const parent = path.dirname(absolute);
    return parent === absolute ? absolute : path.join(canonicalPath(parent), path.basename(absolute));
  }
}

/** Equal for two canonical paths that name the same place. */
export const pathKey = (canonical: string, platform = process.platform): string =>
  platform === 'win32' ? path.win32.resolve(canonical).toLowerCase() : canonical;

/** The name under which a workspace's data is stored. */
export const workspaceKey = (workspace: string): string =>
  createHash('sha256').update(pathKey(workspace)).digest('hex').slice(0, 24);

export const samePath = (a: string, b: string): boolean => pathKey(canonicalPath(a)) === pathKey(canonicalPath(b));

/** `file` relative to `root` if its spelling lies within it, else undefined. Links are not followed. */
export function relativeInside(root: string, file: string): string | undefined {
  const relative = path.relative(root, file);
  return relative.split(path.sep)[0] === '..' || path.isAbsolute(relative) ? undefined : relative;
}

/** `text` with `to` wherever it names the folder `from`, and not merely one whose name begins so. */
export const withPathMoved = (text: string, from: string, to: string): string =>
  text.replaceAll(from, (_, at: number) => (/[\w.-]/.test(text.charAt(at + from.length)) ? from : to));

/** The canonical form of `file` if it lies within `root`, else undefined. */
export function resolveInside(root: string, file: string): string | undefined {
  const resolved = canonicalPath(path.resolve(root, file));
  if (relativeInside(canonicalPath(root), resolved) === undefined) return undefined;
  // A link that is left is dangling, and writing through it could create a file anywhere.
  return !statOf(resolved) && isLink(resolved) ? undefined : resolved;
}

function isLink(file: string): boolean {
  try {
    return fs.lstatSync(file).isSymbolicLink();
  } catch {
    const parent = path.dirname(file);
    return parent !== file && isLink(parent);
  }
}

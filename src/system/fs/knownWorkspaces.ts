// The folders that a bundled Hub has served lately. The next Hub lists them, and looks there for AppServers to take over.
import { writeJsonFile } from './jsonFile';
import { readLock } from '../locks/lockFile';
import { ownPath } from './paths';
import { isWorkspace } from './workspace';

const REMEMBER_MS = 7 * 24 * 3600_000;

const fileIn = (home: string): string => ownPath(home, 'workspaces.json');

function read(home: string): [path: string, at: number][] {
  const stored = readLock(fileIn(home)) as { version?: number; servedAt?: Record<string, number> } | undefined;
  const entries = stored?.version === 1 ? Object.entries(stored.servedAt ?? {}) : [];
  return entries.filter(([path, at]) => Date.now() - at < REMEMBER_MS && isWorkspace(path));
}

export const knownWorkspaces = (home: string): string[] => read(home).map(([path]) => path);

export function rememberWorkspace(home: string, path: string): void {
  writeJsonFile(fileIn(home), { version: 1, servedAt: Object.fromEntries([...read(home), [path, Date.now()]]) });
}

// The folders that a bundled Hub has served lately. The next Hub lists them, and looks there for AppServers to take over.
import * as z from 'zod/mini';
import { readStored, writeJsonFile } from './jsonFile';
import { ownPath } from './paths';
import { isWorkspace } from './workspace';

const REMEMBER_MS = 7 * 24 * 3600_000;
const stored = z.object({ version: z.literal(1), servedAt: z.record(z.string(), z.number()) });

const fileIn = (home: string): string => ownPath(home, 'workspaces.json');

function read(home: string): [path: string, at: number][] {
  const entries = Object.entries(readStored(fileIn(home), stored).value?.servedAt ?? {});
  return entries.filter(([path, at]) => Date.now() - at < REMEMBER_MS && isWorkspace(path));
}

export const knownWorkspaces = (home: string): string[] => read(home).map(([path]) => path);

export function rememberWorkspace(home: string, path: string): void {
  writeJsonFile(fileIn(home), { version: 1, servedAt: Object.fromEntries([...read(home), [path, Date.now()]]) });
}

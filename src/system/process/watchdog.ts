// A process that waits on our pipe, and ends a tree of ours if we die first.
import { spawn, type ChildProcess } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { MarkedDescendants, SightedDescendants } from './descendants';
import { ifExists, parseJson } from '../errors';
import { makePrivateFolder, ownPath } from '../fs/paths';
import { isAlive } from './processTable';
import type { Program } from './programs';
import type { Sighting } from './windowsProcesses';

const isWindows = process.platform === 'win32';
/** Our death closes the child's stdin, and it gets this long to end in good order. */
const ORPHAN_GRACE_SECONDS = 2;

export const MARKER_VARIABLE = 'DOTCRAFT_OWN_TREE';
export const newMarker = (): string => `DOTCRAFT_TREE_${randomUUID().replaceAll('-', '')}`;

/** `reaper` is our own program. A shell does the waiting where there is one, since it takes far less memory. */
export function startWatchdog(reaper: Program, pid: number, marker: string): ChildProcess {
  const reap = [...reaper.args, 'reap', String(pid), marker];
  const [command, args] = isWindows
    ? [reaper.command, reap]
    : ['/bin/sh', ['-c', `read _; sleep ${ORPHAN_GRACE_SECONDS}; exec "$@"`, 'sh', reaper.command, ...reap]];
  const watchdog = spawn(command, args, {
    cwd: path.parse(process.execPath).root,
    detached: true,
    windowsHide: true,
    env: { ...process.env, ...reaper.env },
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  watchdog.stdin?.on('error', () => {});
  return watchdog.on('error', () => {});
}

const sparedFolder = (home: string): string => ownPath(home, 'working');
const sparedFile = (home: string, pid: number, marker: string): string =>
  path.join(sparedFolder(home), `${pid}-${marker}`);

/** A tree's root says this in advance, so that being slow just when its parent dies costs it nothing. */
export function askToBeSpared(home: string, marker: string, spared: boolean): void {
  const file = sparedFile(home, process.pid, marker);
  if (!spared) return fs.rmSync(file, { force: true });
  for (const name of ifExists(() => fs.readdirSync(sparedFolder(home))) ?? [])
    if (!isAlive(parseInt(name))) fs.rmSync(path.join(sparedFolder(home), name), { force: true });
  makePrivateFolder(sparedFolder(home));
  fs.writeFileSync(file, '');
}

/** The watchdog's own work. On Windows it is told each sighting of the tree, until its pipe closes. */
export async function reap(pid: number, marker: string): Promise<void> {
  if (!isWindows) {
    if (!isAlive(pid) || !fs.existsSync(sparedFile(os.homedir(), pid, marker)))
      await new MarkedDescendants(pid, marker).kill();
    return;
  }
  let known: Sighting[] = [];
  const { createInterface } = await import('node:readline');
  for await (const line of createInterface({ input: process.stdin }))
    known = (parseJson(line) as Sighting[] | undefined) ?? known;
  const descendants = new SightedDescendants(known);
  await Promise.all([descendants.note(), sleep(ORPHAN_GRACE_SECONDS * 1000)]);
  await descendants.kill();
}

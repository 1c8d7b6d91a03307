import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { attempt, errorCode } from '../errors';
import type { WindowsProcess } from './windowsProcesses';

export interface ProcessEntry {
  pid: number;
  parent: number;
  group: number;
  /** Text that includes the process's environment, where that can be read. */
  environment: string;
}

const readProc = (pid: number, name: string): string =>
  attempt(() => fs.readFileSync(`/proc/${pid}/${name}`, 'utf8')) ?? '';

/** State, parent and group follow the name, which may itself hold spaces and brackets. */
function statFields(pid: number): string[] {
  const stat = readProc(pid, 'stat');
  return stat.slice(stat.lastIndexOf(')') + 2).split(' ');
}

export function isAlive(pid: number): boolean {
  if (!Number.isInteger(pid) || pid <= 0) return false;
  try {
    process.kill(pid, 0);
  } catch (error) {
    return errorCode(error) === 'EPERM';
  }
  // Containers often have no init that collects the dead.
  return process.platform !== 'linux' || statFields(pid)[0] !== 'Z';
}

export function parsePsTable(output: string): ProcessEntry[] {
  return [...output.matchAll(/^\s*(\d+)\s+(\d+)\s+(\d+)\s+(.*)$/gm)].map(
    ([, pid, parent, group, environment = '']) => ({
      pid: Number(pid),
      parent: Number(parent),
      group: Number(group),
      environment,
    }),
  );
}

/** The living processes of a POSIX system. Given `wanted`, it may leave out the others. */
export function listProcesses(wanted?: number): ProcessEntry[] {
  if (process.platform !== 'linux') {
    const ps = spawnSync('/bin/ps', ['-axwwE', '-o', 'pid=,ppid=,pgid=,command='], {
      encoding: 'latin1',
      maxBuffer: Infinity,
    });
    return parsePsTable(ps.stdout ?? '');
  }
  return fs
    .readdirSync('/proc')
    .map(Number)
    .filter(pid => pid && pid === (wanted ?? pid))
    .flatMap(pid => {
      const [state, parent, group] = statFields(pid);
      return !state || state === 'Z'
        ? []
        : [{ pid, parent: Number(parent), group: Number(group), environment: readProc(pid, 'environ') }];
    });
}

const windowsTable = async (): Promise<WindowsProcess[]> => (await import('./windowsProcesses')).listWindowsProcesses();

/** A process and its ancestors, nearest first. */
export async function lineage(pid: number): Promise<{ pid: number; environment?: string }[]> {
  const entries: (ProcessEntry | WindowsProcess)[] =
    process.platform === 'win32' ? await windowsTable() : listProcesses();
  const table = new Map(entries.map(entry => [entry.pid, { startedAt: 0, ...entry }]));
  const found = new Map<number, { pid: number }>();
  let entry = table.get(pid);
  while (entry && !found.has(entry.pid)) {
    found.set(entry.pid, entry);
    const parent = table.get(entry.parent);
    // On Windows a parent's pid may since have gone to a younger process.
    entry = parent && parent.startedAt > entry.startedAt ? undefined : parent;
  }
  return [...found.values()];
}

const outputOf = (program: string, ...args: string[]): string =>
  spawnSync(program, args, { encoding: 'utf8', timeout: 5000 }).stdout ?? '';

/** Empty where it cannot be read. */
export async function commandLineOf(pid: number): Promise<string> {
  if (process.platform === 'linux') return readProc(pid, 'cmdline').replaceAll('\0', ' ');
  if (process.platform !== 'win32') return outputOf('/bin/ps', '-ww', '-o', 'command=', '-p', String(pid));
  return (await windowsTable()).find(entry => entry.pid === pid)?.commandLine ?? '';
}

/** Undefined on Windows, which does not tell. */
export function hasOpen(pid: number, file: string): boolean | undefined {
  if (process.platform === 'win32') return undefined;
  if (process.platform !== 'linux')
    return outputOf('/usr/sbin/lsof', '-t', '--', file).split('\n').includes(String(pid));
  const identity = (name: string): string | undefined => {
    const stat = fs.statSync(name, { bigint: true, throwIfNoEntry: false });
    return stat && `${stat.dev} ${stat.ino}`;
  };
  const wanted = attempt(() => identity(file)) ?? '';
  return !!attempt(() => fs.readdirSync(`/proc/${pid}/fd`).some(fd => identity(`/proc/${pid}/fd/${fd}`) === wanted));
}

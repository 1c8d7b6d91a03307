import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { errorCode } from './errors';

export interface ProcessEntry {
  pid: number;
  parent: number;
  group: number;
  /** Text that includes the process's environment, where that can be read. */
  environment: string;
}

function readProc(pid: number, name: string): string {
  try {
    return fs.readFileSync(`/proc/${pid}/${name}`, 'utf8');
  } catch {
    return '';
  }
}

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

/** The living processes of a POSIX system. */
export function listProcesses(): ProcessEntry[] {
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
    .filter(Boolean)
    .flatMap(pid => {
      const [state, parent, group] = statFields(pid);
      return !state || state === 'Z'
        ? []
        : [{ pid, parent: Number(parent), group: Number(group), environment: readProc(pid, 'environ') }];
    });
}

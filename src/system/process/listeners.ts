// Finds the servers among the processes that carry a marker variable.
import { execFile } from 'node:child_process';
import fs from 'node:fs';
import { attempt } from '../errors';
import { entriesOf } from '../fs/jsonFile';
import { canEndMarked } from './descendants';
import { commandLineOf, listProcesses, type ProcessEntry } from './processTable';

/** Of the process that starts a program for us in a sandbox. */
export const RELAY_TITLE = 'dotcraft-relay';

type Listener = [pid: number, port: number];
type Marked = Omit<ProcessEntry, 'environment'> & { command: string };

export interface ServerProcess {
  /** Of the command that began it, such as `npm run dev`. Ending only the listener would let a watcher start another. */
  pid: number;
  ports: number[];
  command: string;
}

/** Reads `/proc/net/tcp`, and gives the port of each listening socket, by what a descriptor's link says. */
export function parseSockets(table: string): [socket: string, port: number][] {
  return [...table.matchAll(/^ *\d+: \w+:(\w+) \S+ 0A(?: +\S+){5} +(\d+)/gm)].map(([, port = '', inode]) => [
    `socket:[${inode}]`,
    parseInt(port, 16),
  ]);
}

export const networkOf = (pid: number): string | undefined => attempt(() => fs.readlinkSync(`/proc/${pid}/ns/net`));

/** Those of this process's network, which is its own in a sandbox. None on other systems than Linux. */
export const listeningSockets = (pid: number): ReturnType<typeof parseSockets> =>
  ['tcp', 'tcp6'].flatMap(name =>
    parseSockets(attempt(() => fs.readFileSync(`/proc/${pid}/net/${name}`, 'utf8')) ?? ''),
  );

function listenersOnLinux(pids: number[]): Listener[] {
  const oneInEachNetwork = new Map(pids.map(pid => [networkOf(pid), pid])).values();
  const ports = new Map([...oneInEachNetwork].flatMap(listeningSockets));
  return pids.flatMap(pid =>
    (attempt(() => entriesOf(`/proc/${pid}/fd`)) ?? []).flatMap((link): Listener[] => {
      const port = ports.get(attempt(() => fs.readlinkSync(link)) ?? '');
      return port ? [[pid, port]] : [];
    }),
  );
}

/** Reads `lsof -F pn`: a line for each process, then the address of each of its sockets. */
export const parseLsofListeners = (output: string): Listener[] =>
  output
    .split(/^p/m)
    .flatMap(block =>
      [...block.matchAll(/^n.*:(\d+)$/gm)].map(([, port]): Listener => [parseInt(block), Number(port)]),
    );

const listenersByLsof = (pids: number[]): Promise<Listener[]> =>
  new Promise(resolve => {
    const args = ['-nPbw', '-F', 'pn', '-a', '-iTCP', '-sTCP:LISTEN', '-p', pids.join(',')];
    execFile('/usr/sbin/lsof', args, { timeout: 5000 }, (_, output) => resolve(parseLsofListeners(output)));
  });

/**
 * Gives each process the first of its line, by pid. What the `launchers` run is left out with its helpers, since an agent may
 * listen too. A helper is in its parent's process group, or speaks with it over stdio, as OpenCode's server does.
 */
export function commandRoots(entries: Marked[], ...launchers: number[]): Map<number, number> {
  const marked = new Map(entries.map(entry => [entry.pid, entry]));
  const isOurs = ({ parent, group, command }: Marked): boolean => {
    const above = marked.get(parent);
    return above ? isOurs(above) && (above.group === group || / --stdio\b/.test(command)) : launchers.includes(parent);
  };
  const rootOf = (entry: Marked): number => {
    const above = marked.get(entry.parent);
    return above && !isOurs(above) ? rootOf(above) : entry.pid;
  };
  return new Map(entries.filter(entry => !isOurs(entry)).map(entry => [entry.pid, rootOf(entry)]));
}

/** None on Windows, which does not show a process's variables. */
export async function findServers(marker: string): Promise<ServerProcess[]> {
  const table = canEndMarked ? listProcesses().filter(({ environment }) => environment.includes(`${marker}=`)) : [];
  const marked = await Promise.all(table.map(async entry => ({ ...entry, command: await commandLineOf(entry.pid) })));
  const relays: number[] = [];
  for (const parent of new Set(marked.map(entry => entry.parent)))
    if (process.platform === 'linux' && (await commandLineOf(parent)).startsWith(RELAY_TITLE)) relays.push(parent);
  const roots = commandRoots(marked, process.pid, ...relays);
  if (roots.size === 0) return [];
  const pids = [...roots.keys()];
  const servers = new Map<number, ServerProcess>();
  for (const [listener, port] of process.platform === 'linux' ? listenersOnLinux(pids) : await listenersByLsof(pids)) {
    const pid = roots.get(listener) ?? listener;
    const command = marked.find(entry => entry.pid === listener)?.command.trim() ?? '';
    const server = servers.get(pid) ?? { pid, ports: [], command };
    servers.set(pid, { ...server, ports: [...new Set([...server.ports, port])].sort((a, b) => a - b) });
  }
  return [...servers.values()];
}

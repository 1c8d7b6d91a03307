// Windows has no process groups, and hides a process's environment, so a tree is known only by who started whom.
import { execFile } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { powerShell, windowsProgram, type Program } from './programs';

const LIST_DEADLINE_MS = 8000;

export interface WindowsProcess {
  pid: number;
  /** It may have ended, and its pid may be another's by now. */
  parent: number;
  startedAt?: number;
  commandLine: string;
}

/** A process that was alive at `seenAt`. Whoever takes its pid over must have started later. */
export interface Sighting {
  pid: number;
  startedAt?: number;
  seenAt: number;
}

const JSCRIPT = String.raw`
var all = new ActiveXObject('WbemScripting.SWbemLocator').ConnectServer('.', 'root\\cimv2').ExecQuery('select * from Win32_Process');
function read(entry, name) {
  try { return encodeURIComponent(entry.Properties_.Item(name).Value || ''); } catch (error) { return ''; }
}
var lines = [];
for (var index = 0, count = all.Count; index < count; index++) {
  var entry = all.ItemIndex(index);
  lines.push([read(entry, 'ProcessId'), read(entry, 'ParentProcessId'), read(entry, 'CreationDate'), read(entry, 'CommandLine')].join(' '));
}
WScript.Echo(lines.join('\n'));`;

const POWERSHELL = `Get-WmiObject Win32_Process | ForEach-Object {
  ($_.ProcessId, $_.ParentProcessId, $_.CreationDate, $_.CommandLine | ForEach-Object { [Uri]::EscapeDataString([string]$_) }) -join ' ' }`;

/** WMI writes local time, and then the zone in minutes: `20260102030405.678000+060`. */
function parseWmiTime(text: string): number | undefined {
  const [, local, zone] = /^(\d{14}\.\d{3})\d*([+-]\d+)$/.exec(text) ?? [];
  const iso = local?.replace(/^(....)(..)(..)(..)(..)/, '$1-$2-$3T$4:$5:');
  return iso ? Date.parse(`${iso}Z`) - Number(zone) * 60_000 : undefined;
}

export function parseWindowsTable(output: string): WindowsProcess[] {
  return [...output.matchAll(/^(\d+) (\d*) (\S*) (\S*)\r?$/gm)].map(([, pid, parent, time = '', commandLine = '']) => ({
    pid: Number(pid),
    parent: Number(parent),
    startedAt: parseWmiTime(decodeURIComponent(time)),
    commandLine: decodeURIComponent(commandLine),
  }));
}

function tableFrom({ command, args }: Program): Promise<WindowsProcess[]> {
  const options = { cwd: os.tmpdir(), timeout: LIST_DEADLINE_MS, maxBuffer: Infinity, windowsHide: true };
  return new Promise(resolve => {
    execFile(command, args, options, (_, output) => resolve(parseWindowsTable(output)));
  });
}

async function tableFromScriptHost(): Promise<WindowsProcess[]> {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'dotcraft-hub-'));
  const script = path.join(folder, 'processes.js');
  try {
    fs.writeFileSync(script, JSCRIPT);
    return await tableFrom({ command: windowsProgram('cscript', process.env), args: ['//nologo', script] });
  } finally {
    await fs.promises.rm(folder, { recursive: true, force: true, maxRetries: 3 });
  }
}

/** The script host starts far sooner than PowerShell, but may be switched off. Empty when neither answers. */
export async function listWindowsProcesses(): Promise<WindowsProcess[]> {
  const table = await tableFromScriptHost().catch(() => []);
  if (table.length > 0) return table;
  return tableFrom(powerShell(POWERSHELL, process.env)).catch(() => []);
}

const isBefore = (time: number | undefined, other: number | undefined): boolean =>
  time !== undefined && other !== undefined && time < other;

/** Those of `known` that live, and the descendants of all of them, also of the dead. */
export function descendantsIn(table: WindowsProcess[], known: Sighting[], now: number): Sighting[] {
  const members = new Set<WindowsProcess>();
  const addChildren = ({ pid, startedAt }: Omit<Sighting, 'seenAt'>, reusedAt?: number): void => {
    for (const entry of table) {
      const isOthers = isBefore(entry.startedAt, startedAt) || isBefore(reusedAt, entry.startedAt);
      if (entry.parent === pid && !isOthers) members.add(entry);
    }
  };
  for (const sighting of known) {
    const holder = table.find(({ pid }) => pid === sighting.pid);
    if (holder && !isBefore(sighting.seenAt, holder.startedAt)) members.add(holder);
    else addChildren(sighting, holder?.startedAt);
  }
  for (const member of members) addChildren(member);
  return [...members].map(({ pid, startedAt }) => ({ pid, startedAt, seenAt: now }));
}

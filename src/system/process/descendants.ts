// Finds and ends what a process has started.
import { spawnSync } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import { attempt } from '../errors';
import { isAlive, listProcesses } from './processTable';
import { windowsProgram } from './programs';
import type { Sighting } from './windowsProcesses';

const KILL_ROUNDS = 50;
/** A round takes far longer on Windows. */
const WINDOWS_KILL_ROUNDS = 5;
const TASKKILL_DEADLINE_MS = 5000;
const GRACE_ROUNDS = 60;
const GRACE_ROUND_MS = 50;

export interface Descendants {
  /** Some can be traced only while their parents live, so this notes them while they can. */
  note(): Promise<void> | void;
  /** Ends them and the root. */
  kill(): Promise<void>;
}

/** It may have ended by itself. */
export const killProcess = (pid: number, signal: NodeJS.Signals = 'SIGKILL'): void =>
  void attempt(() => process.kill(pid, signal));

/** The root's group, whoever carries the tree's marker variable, and the descendants of both. */
export class MarkedDescendants implements Descendants {
  constructor(
    private readonly rootPid: number,
    private readonly marker: string | undefined,
    private known: number[] = [],
  ) {}

  note(): void {
    const { rootPid, marker, known } = this;
    const table = listProcesses().filter(entry => entry.pid !== process.pid);
    const members = new Set(
      table
        .filter(
          entry =>
            entry.group === rootPid ||
            known.includes(entry.pid) ||
            (marker && entry.environment.includes(marker.includes('=') ? marker : `${marker}=`)),
        )
        .map(entry => entry.pid),
    );
    for (const pid of members) for (const entry of table) if (entry.parent === pid) members.add(entry.pid);
    this.known = [...members];
  }

  async kill(): Promise<void> {
    for (let round = 0; round < KILL_ROUNDS; round++) {
      this.note();
      if (this.known.length === 0) return;
      for (const pid of this.known) killProcess(pid);
      await sleep(10);
    }
  }

  /** Lets them end in good order first, so that git drops its locks. Gives whether there were any. */
  async end(): Promise<boolean> {
    this.note();
    if (this.known.length === 0) return false;
    for (const pid of this.known) killProcess(pid, 'SIGTERM');
    for (let round = 0; round < GRACE_ROUNDS && this.known.some(isAlive); round++) await sleep(GRACE_ROUND_MS);
    await this.kill();
    return true;
  }
}

/** Windows does not show a process's variables. */
export const canEndMarked = process.platform !== 'win32';

/** Ends whatever has this variable, or this `NAME=value`, also if an earlier process started it. Gives whether anything had. */
export const endMarked = async (variable: string): Promise<boolean> =>
  canEndMarked && new MarkedDescendants(NaN, variable).end();

/** Ends a process of a POSIX system, with its group and its descendants. */
export const endCommand = (pid: number): Promise<boolean> => new MarkedDescendants(pid, undefined, [pid]).end();

/** On Windows: whatever was seen to descend from the root. */
export class SightedDescendants implements Descendants {
  private readonly queue = pLimit(1);
  private couldList = true;

  constructor(
    private known: Sighting[],
    private readonly onNoted?: (known: Sighting[]) => void,
  ) {}

  /** The pid of one that has ended may soon be another's, so its children must be looked for now. */
  get hasLostAny(): boolean {
    return this.known.some(({ pid }) => !isAlive(pid));
  }

  get isNoting(): boolean {
    return this.queue.activeCount > 0;
  }

  note(): Promise<void> {
    return this.queue(async () => {
      const { descendantsIn, listWindowsProcesses } = await import('./windowsProcesses');
      const table = await listWindowsProcesses();
      this.couldList = table.length > 0;
      this.known = this.couldList
        ? descendantsIn(table, this.known, Date.now())
        : this.known.filter(({ pid }) => isAlive(pid));
      this.onNoted?.(this.known);
    });
  }

  async kill(): Promise<void> {
    for (let round = 0; round < WINDOWS_KILL_ROUNDS; round++) {
      await this.note();
      const pids = this.known.map(({ pid }) => pid);
      if (pids.length === 0) return;
      if (!this.couldList) {
        const args = [...pids.flatMap(pid => ['/PID', String(pid)]), '/T', '/F'];
        spawnSync(windowsProgram('taskkill', process.env), args, { windowsHide: true, timeout: TASKKILL_DEADLINE_MS });
      }
      for (const pid of pids) killProcess(pid);
      if (!this.couldList) return;
    }
  }
}

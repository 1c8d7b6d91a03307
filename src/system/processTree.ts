import { spawn, spawnSync, type ChildProcess, type ChildProcessWithoutNullStreams } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import os from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { settlesWithin } from './async';
import { OutputTail } from './outputTail';
import { isAlive, listProcesses } from './processTable';
import { spawnProgram, type Environment, type Program } from './programs';

const isWindows = process.platform === 'win32';
const KILL_ROUNDS = 50;
/** Our death closes the child's stdin, and it gets this long to end in good order. */
const ORPHAN_GRACE_SECONDS = 2;
/** A descendant may keep the pipes open, so their end is not awaited for long. */
const PIPE_DRAIN_MS = 250;

export interface Exit {
  /** 128 plus the signal's number when a signal ended it. Null when it never started. */
  exitCode: number | null;
  error?: Error;
}

interface TreeOptions {
  cwd: string;
  env: Environment;
  /** Our own program. When given, a watchdog runs its `reap` command if this process dies first. */
  reaper?: Program;
  onStderrLine?: (line: string) => void;
}

/** The root's group, whoever carries the tree's marker variable, and the descendants of both. */
function treeMembers(rootPid: number, marker: string, known: number[] = []): number[] {
  const table = listProcesses().filter(entry => entry.pid !== process.pid);
  const members = new Set(
    table
      .filter(entry => entry.group === rootPid || known.includes(entry.pid) || entry.environment.includes(`${marker}=`))
      .map(entry => entry.pid),
  );
  for (const pid of members) for (const entry of table) if (entry.parent === pid) members.add(entry.pid);
  return [...members];
}

export async function killTree(rootPid: number, marker: string, known: number[] = []): Promise<void> {
  if (isWindows) {
    if (isAlive(rootPid)) spawnSync('taskkill', ['/PID', String(rootPid), '/T', '/F'], { windowsHide: true });
    return;
  }
  for (let round = 0, members = known; round < KILL_ROUNDS; round++) {
    members = treeMembers(rootPid, marker, members);
    if (members.length === 0) return;
    for (const pid of members) {
      try {
        process.kill(pid, 'SIGKILL');
      } catch {
        // It has ended by itself.
      }
    }
    await sleep(10);
  }
}

/** A child process that never leaves descendants behind, however it ends. */
export class ProcessTree {
  readonly child: ChildProcessWithoutNullStreams;
  readonly stderr: OutputTail;
  /** Settles when the root and all its descendants are gone. */
  readonly exited: Promise<Exit>;
  private readonly marker = `DOTCRAFT_TREE_${randomUUID().replaceAll('-', '')}`;
  private seenMembers: number[] = [];
  private rootEnded = false;

  constructor(program: Program, { cwd, env, reaper, onStderrLine }: TreeOptions) {
    this.child = spawnProgram(program, {
      cwd,
      env: { ...env, [this.marker]: '1' },
      detached: !isWindows,
    }) as ChildProcessWithoutNullStreams;
    this.child.stdin.on('error', () => {});
    this.stderr = new OutputTail(this.child.stderr, onStderrLine);
    const watchdog = reaper && this.startWatchdog(reaper);
    const pipesClosed = new Promise(resolve => this.child.once('close', resolve));
    this.exited = new Promise<Exit>(resolve => {
      this.child.on('error', error => resolve({ exitCode: null, error }));
      this.child.once('exit', (code, signal) =>
        resolve({ exitCode: signal ? 128 + os.constants.signals[signal] : code }),
      );
    }).then(async exit => {
      this.rootEnded = true;
      if (this.child.pid) await killTree(this.child.pid, this.marker, this.seenMembers);
      watchdog?.kill('SIGKILL');
      await settlesWithin(pipesClosed, PIPE_DRAIN_MS);
      return exit;
    });
  }

  /** Asks it to end, and kills what is left after `graceMs`. */
  async end(graceMs: number, by: 'closingStdin' | 'signal' = 'closingStdin'): Promise<Exit> {
    const { pid } = this.child;
    if (!pid || this.rootEnded) return this.exited;
    // Descendants with a group and an environment of their own can be traced only while their parents live.
    if (!isWindows) this.seenMembers = treeMembers(pid, this.marker);
    this.child.stdin.end();
    // On Windows a signal kills the root alone, after which its descendants cannot be found.
    if (by === 'signal' && !isWindows) this.child.kill();
    if (!(await settlesWithin(this.exited, by === 'signal' && isWindows ? 0 : graceMs)))
      await killTree(pid, this.marker, this.seenMembers);
    return this.exited;
  }

  /** A shell that waits on our pipe. Windows needs none: Node's children share its kill-on-close job. */
  private startWatchdog(reaper: Program): ChildProcess | undefined {
    if (isWindows || !this.child.pid) return undefined;
    const reap = [reaper.command, ...reaper.args, 'reap', String(this.child.pid), this.marker];
    const options = { cwd: '/', detached: true, env: { ...process.env, ...reaper.env } };
    return spawn('/bin/sh', ['-c', `read _; sleep ${ORPHAN_GRACE_SECONDS}; exec "$@"`, 'sh', ...reap], {
      ...options,
      stdio: ['pipe', 'ignore', 'ignore'],
    }).on('error', () => {});
  }
}

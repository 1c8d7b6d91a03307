import type { ChildProcess, ChildProcessWithoutNullStreams } from 'node:child_process';
import type { Socket } from 'node:net';
import os from 'node:os';
import { PassThrough } from 'node:stream';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { deferred, settlesWithin } from '../async';
import { killProcess, MarkedDescendants, SightedDescendants, type Descendants } from './descendants';
import { OutputTail } from './outputTail';
import { isAlive, listProcesses } from './processTable';
import { spawnProgram, type Environment, type Program } from './programs';
import { MARKER_VARIABLE, newMarker, startWatchdog } from './watchdog';

const isWindows = process.platform === 'win32';
/** A descendant may keep the pipes open, so their end is not awaited for long. */
const PIPE_DRAIN_MS = 250;
/** A process that is stuck in the kernel survives a kill for as long as it is. */
const KILL_DEADLINE_MS = 10_000;
const SIGHTING_MS = 1000;
/** Windows dates a process by a clock that lags. */
const CLOCK_LAG_MS = 50;
const LOOK_FOR_EXIT_MS = 20;
const BRIEF_RUN_MS = 30_000;

export interface Exit {
  /** 128 plus the signal's number when a signal ended it. Null when it never started, or was not our child. */
  exitCode: number | null;
  error?: Error;
}

/** What is started in a program's place, with all of its variables. With `attach`, it gets a channel to us. */
export type Confined = Program & { attach?: (child: ChildProcess) => void };

export interface Confinement {
  confine(program: Program, cwd: string, env: Environment): Confined;
}

export interface TreeOptions {
  cwd: string;
  env: Environment;
  /** The sandbox in which it runs. */
  confinement?: Confinement;
  /** Our own program. When given, a watchdog runs its `reap` command if this process dies first. */
  reaper?: Program;
  /** It is a server of ours, which may choose to go on without us. `MARKER_VARIABLE` tells it its marker. */
  mayOutliveUs?: boolean;
  /** What it has started lives on once it has ended by itself, as a hook's background job does. */
  leavesDescendants?: boolean;
  onStderrLine?: (line: string) => void;
}

/** On Windows a server's children die with it, and its watchdogs must be left to end the rest. */
const rootAlone = (kill: () => void): Descendants => ({ note: () => {}, kill: () => Promise.resolve(kill()) });

/** A process that never leaves descendants behind, however it ends. */
export abstract class Tree {
  protected readonly ending = deferred<Exit>();
  protected descendants?: Descendants;
  protected watchdog?: ChildProcess;
  hasRootEnded = false;
  abstract readonly pid: number | undefined;

  /** Settles when the root and all its descendants are gone. */
  get exited(): Promise<Exit> {
    return this.ending.promise;
  }

  /** Calls `ask`, which asks it to end, and kills what is left after `graceMs`. */
  async endAfter(ask: () => void, graceMs: number): Promise<Exit> {
    if (!this.pid || this.hasRootEnded) return this.exited;
    await this.descendants?.note();
    ask();
    if (await settlesWithin(this.exited, graceMs)) return this.exited;
    await this.descendants?.kill();
    if (!(await settlesWithin(this.exited, KILL_DEADLINE_MS)))
      this.ending.resolve({ exitCode: null, error: new Error(`The process ${this.pid} could not be ended.`) });
    return this.exited;
  }

  protected async cleanUp(leavesDescendants = false): Promise<void> {
    this.hasRootEnded = true;
    if (!leavesDescendants) await this.descendants?.kill();
    this.watchdog?.kill('SIGKILL');
  }
}

export class ProcessTree extends Tree {
  readonly child: ChildProcessWithoutNullStreams;
  readonly stderr: OutputTail;
  readonly pid: number | undefined;
  private readonly pipesClosed: Promise<unknown>;

  constructor(program: Program, options: TreeOptions) {
    super();
    const { cwd, env, confinement, reaper, mayOutliveUs, leavesDescendants, onStderrLine } = options;
    const confined = confinement?.confine(program, cwd, env);
    const marker = newMarker();
    const startedAt = Date.now() - CLOCK_LAG_MS;
    const child = (this.child = spawnProgram(confined ?? program, {
      cwd,
      stdio: confined?.attach && ['pipe', 'pipe', 'pipe', 'ipc'],
      env: { ...(!confined && env), [marker]: '1', ...(mayOutliveUs && { [MARKER_VARIABLE]: marker }) },
      // On Windows, Node ends those of its children that are not detached when it ends itself.
      detached: !isWindows || mayOutliveUs,
    }) as ChildProcessWithoutNullStreams);
    // Out of file descriptors, a child has no pipes, and only its `error` event tells.
    child.stdin ??= new PassThrough();
    child.stdout ??= new PassThrough().end();
    child.stderr ??= new PassThrough().end();
    child.stdin.on('error', () => {});
    confined?.attach?.(child);
    this.stderr = new OutputTail(child.stderr, onStderrLine);
    const pid = (this.pid = child.pid);
    if (pid && isWindows && mayOutliveUs) this.descendants = rootAlone(() => child.kill());
    else if (pid) {
      this.watchdog = reaper && startWatchdog(reaper, pid, marker);
      this.descendants = isWindows ? this.keepInSight(pid, startedAt) : new MarkedDescendants(pid, marker);
    }
    this.pipesClosed = new Promise(resolve => child.once('close', resolve));
    void new Promise<Exit>(resolve => {
      child.on('error', error => resolve({ exitCode: null, error }));
      child.once('exit', (code, signal) => resolve({ exitCode: signal ? 128 + os.constants.signals[signal] : code }));
    }).then(async exit => {
      await this.cleanUp(leavesDescendants);
      await settlesWithin(this.pipesClosed, PIPE_DRAIN_MS);
      this.ending.resolve(exit);
    });
  }

  /** Asks it to end, and kills what is left after `graceMs`. */
  end(graceMs: number, by: 'closingStdin' | 'signal' = 'closingStdin'): Promise<Exit> {
    return this.endAfter(() => {
      this.child.stdin.end();
      if (by === 'signal') this.child.kill();
    }, graceMs);
  }

  /** As Ctrl-C in a terminal, so that a hook can put back what it has set aside. What is left after `graceMs` is killed. */
  async interrupt(graceMs: number): Promise<void> {
    await this.descendants?.note();
    if (this.pid && !isWindows) {
      killProcess(-this.pid, 'SIGINT');
      await settlesWithin(this.pipesClosed, graceMs);
    }
    await this.descendants?.kill();
  }

  /** Looking costs a process, so it is done only just after the root has spoken or a member has ended. */
  private keepInSight(pid: number, startedAt: number): Descendants {
    const tell = (known: object): void => void this.watchdog?.stdin?.write(`${JSON.stringify(known)}\n`);
    const root = [{ pid, startedAt, seenAt: Date.now() + CLOCK_LAG_MS }];
    const descendants = new SightedDescendants(root, tell);
    tell(root);
    let [heard, looksDue] = [-1, 0];
    const timer = setInterval(() => {
      const { bytesRead } = this.child.stdout as Socket;
      // A command starts a moment after the agent has announced it.
      if (bytesRead !== heard) [heard, looksDue] = [bytesRead, 3];
      if (this.hasRootEnded) clearInterval(timer);
      else if (!descendants.isNoting && (looksDue-- > 0 || descendants.hasLostAny)) void descendants.note();
    }, SIGHTING_MS).unref();
    return descendants;
  }
}

/** Runs a program to its end, or ends it if it hangs. There is no `output` unless it has succeeded. */
export async function runBriefly(program: Program, options: TreeOptions): Promise<Exit & { output?: string }> {
  const tree = new ProcessTree(program, options);
  const output = text(tree.child.stdout).catch(() => undefined);
  tree.child.stdin.end();
  await settlesWithin(tree.exited, BRIEF_RUN_MS);
  const exit = await tree.end(0);
  return exit.exitCode === 0 ? { ...exit, output: await output } : exit;
}

/** The tree of a server of ours that has outlived the process that started it. */
export class AdoptedTree extends Tree {
  /** `leaving` settles when the server is about to exit, or has. */
  constructor(
    readonly pid: number,
    marker: string,
    reaper: Program,
    leaving: Promise<unknown>,
  ) {
    super();
    const killRoot = (): void => void (this.hasRootEnded || killProcess(pid));
    this.descendants = isWindows ? rootAlone(killRoot) : new MarkedDescendants(pid, marker);
    if (!isWindows) this.watchdog = startWatchdog(reaper, pid, marker);
    void leaving.then(async () => {
      while (isAlive(pid)) await sleep(LOOK_FOR_EXIT_MS, undefined, { ref: false });
      await this.cleanUp();
      this.ending.resolve({ exitCode: null });
    });
  }

  /** A lock may have been written in a container, where the pid is another process's. */
  static isRoot(pid: number, marker: string): boolean {
    if (isWindows) return isAlive(pid);
    return listProcesses(pid).some(
      entry => entry.pid === pid && entry.environment.includes(`${MARKER_VARIABLE}=${marker}`),
    );
  }
}

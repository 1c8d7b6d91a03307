import { execFile, spawn, type ExecFileOptions, type SpawnOptions } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { HubLock, WorkspaceLock } from '../../src/protocol/hub';
import { inRoot, serverPath } from '../../scripts/project.mjs';

export const fake = (name: string) => inRoot('test/fakes', name);

export function readProc(pid: number, name: string) {
  try {
    return fs.readFileSync(`/proc/${pid}/${name}`, 'utf8');
  } catch {
    return '';
  }
}
function workingFolder(pid: number) {
  try {
    return fs.readlinkSync(`/proc/${pid}/cwd`);
  } catch {
    return undefined;
  }
}

const hasProc = process.platform === 'linux';

export function isRunning(pid: number) {
  if (hasProc) return /^State:\s+[^Z]/m.test(readProc(pid, 'status'));
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

function windowsVariables({ root, home, bin }: Pick<Sandbox, 'root' | 'home' | 'bin'>) {
  const { SystemRoot = '', ComSpec, PATHEXT } = process.env;
  const PATH = [bin, path.dirname(process.execPath), path.join(SystemRoot, 'System32')].join(';');
  return { USERPROFILE: home, TEMP: root, TMP: root, PATH, SystemRoot, ComSpec, PATHEXT };
}

export const environmentOf = (pid: number) =>
  Object.fromEntries(
    readProc(pid, 'environ')
      .split('\0')
      .map(entry => entry.split(/=(.*)/s, 2)),
  );

const MAX_PAUSE_MS = 250;

type Truthy<T> = Exclude<T, undefined | null | false | void | '' | 0>;

/** Resolves with the first truthy value of `probe`, for conditions that raise no event. */
export async function until<T>(probe: () => T, timeoutMs = 45_000, everyMs = 20): Promise<Truthy<Awaited<T>>> {
  const deadline = Date.now() + timeoutMs;
  let failure: unknown;
  while (Date.now() <= deadline) {
    const start = Date.now();
    try {
      const value = await probe();
      if (value) return value as Truthy<Awaited<T>>;
    } catch (error) {
      failure = error;
    }
    // A costly probe, such as one that runs the command, must leave the processor to what it waits for.
    await sleep(Math.max(everyMs, Math.min(Date.now() - start, MAX_PAUSE_MS)));
  }
  throw new Error(`Gave up waiting for ${probe}`, { cause: failure });
}

export type Files = Record<string, string | Uint8Array>;
type CliOptions = ExecFileOptions & { server?: string; input?: string };

/** A scratch home. Whatever is started with it is found by that home, and ended with the sandbox. */
export class Sandbox {
  root = fs.realpathSync.native(fs.mkdtempSync(path.join(os.tmpdir(), 'dotcraft-test-')));
  home = path.join(this.root, 'home');
  bin = path.join(this.root, 'bin');
  hubLockPath = path.join(this.home, '.craft/hub/hub.lock');
  env: Record<string, string | undefined> = {
    HOME: this.home,
    PATH: [this.bin, process.env.GIT_FOLDER ?? [], '/usr/bin', '/bin'].flat().join(path.delimiter),
    SHELL: '/bin/sh',
    LANG: 'C.UTF-8',
    ...(process.platform === 'win32' && windowsVariables(this)),
  };
  #cleanups: (() => unknown)[] = [];

  constructor() {
    for (const folder of [this.home, this.bin]) fs.mkdirSync(folder);
  }

  write(file: string, content: string | Uint8Array, options?: fs.WriteFileOptions) {
    const target = path.resolve(this.root, file);
    fs.mkdirSync(path.dirname(target), { recursive: true });
    fs.writeFileSync(target, content, options);
    return target;
  }

  folder(name: string, files: Files = {}) {
    fs.mkdirSync(path.join(this.root, name), { recursive: true });
    for (const [file, content] of Object.entries(files)) this.write(path.join(name, file), content);
    return path.join(this.root, name);
  }

  workspace(name = 'project', files: Files = {}) {
    this.folder(path.join(name, '.craft'));
    return this.folder(name, files);
  }

  /** Puts a Node script on the sandbox's PATH. */
  program(name: string, script: string, ...args: (string | number)[]) {
    const words = [process.execPath, script, ...args].map(word => `'${word}'`).join(' ');
    return this.write(path.join(this.bin, name), `#!/bin/sh\nexec ${words} "$@"\n`, { mode: 0o755 });
  }

  useAgents(agents: object) {
    return this.write(path.join(this.home, '.craft/acp-agents.json'), JSON.stringify({ agents }, null, 2));
  }

  useFakeAgent(env = {}) {
    return this.useAgents({ fake: { command: process.execPath, args: [fake('agent.mjs')], env } });
  }

  spawn(args: string[], options?: SpawnOptions) {
    return spawn(process.execPath, [serverPath, ...args], {
      cwd: this.home,
      stdio: 'ignore',
      ...options,
      env: { ...this.env, ...options?.env },
    });
  }

  cli(args: string[], { server = serverPath, input, ...options }: CliOptions = {}) {
    return new Promise<{ code: number | string; stdout: string; stderr: string }>(resolve => {
      execFile(
        process.execPath,
        [server, ...args],
        { cwd: this.home, ...options, env: { ...this.env, ...options.env }, encoding: 'utf8' },
        (error, stdout, stderr) => resolve({ code: error?.code ?? 0, stdout, stderr }),
      )
        .stdin?.on('error', () => {})
        .end(input);
    });
  }

  async connect(folder: string, options?: CliOptions) {
    const { code, stdout, stderr } = await this.cli(['connect', folder, '--json'], options);
    if (code !== 0) throw new Error(stderr);
    return JSON.parse(stdout);
  }

  hubLock(): HubLock {
    return JSON.parse(fs.readFileSync(this.hubLockPath, 'utf8'));
  }

  workspaceLock(folder: string): WorkspaceLock {
    return JSON.parse(fs.readFileSync(path.join(folder, '.craft/appserver.lock'), 'utf8'));
  }

  async hubCall(route: string, body?: object) {
    const { apiBaseUrl, token } = this.hubLock();
    const response = await fetch(`${apiBaseUrl}/v1/${route}`, {
      method: body ? 'POST' : 'GET',
      body: body && JSON.stringify(body),
      headers: { authorization: `Bearer ${token}`, 'content-type': 'application/json' },
    });
    return response.json();
  }

  /** This sandbox's living processes whose command line matches. */
  pids(pattern = /./) {
    if (!hasProc) throw new Error('NOT RUN: only Linux tells which processes have this home.');
    const all = fs.readdirSync('/proc').map(Number).filter(Boolean);
    return all.filter(
      pid =>
        readProc(pid, 'environ').split('\0').includes(`HOME=${this.home}`) &&
        pattern.test(readProc(pid, 'cmdline').replaceAll('\0', ' ')),
    );
  }

  hubs() {
    return this.pids(/ hub( |$)/);
  }

  /** Leaves out a program's child, which has its parent's command line between its fork and its exec. */
  programs(pattern: RegExp) {
    const all = this.pids(pattern);
    const parentOf = (pid: number) => Number(/^PPid:\s+(\d+)/m.exec(readProc(pid, 'status'))?.[1]);
    return all.filter(pid => !all.includes(parentOf(pid)) && isRunning(pid));
  }

  appServers(folder?: string) {
    return this.programs(/ app-server( |$)/).filter(pid => !folder || workingFolder(pid) === folder);
  }

  defer(cleanup: () => unknown) {
    this.#cleanups.unshift(cleanup);
  }

  async dispose() {
    for (const cleanup of this.#cleanups.splice(0)) await cleanup();
    if (hasProc) await until(() => this.pids().map(pid => signal(pid, 'SIGKILL')).length === 0);
    else if (fs.existsSync(this.hubLockPath)) await this.cli(['shutdown']);
    await fs.promises.rm(this.root, { recursive: true, force: true, maxRetries: 10 });
  }
}

export function signal(pid: number, name: NodeJS.Signals) {
  try {
    process.kill(pid, name);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ESRCH') throw error;
  }
}

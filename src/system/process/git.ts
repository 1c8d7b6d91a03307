import { spawn, spawnSync, type ChildProcessWithoutNullStreams } from 'node:child_process';
import { decodeNames, encodeNames } from '../fs/fileNames';
import { findProgram, searchFolders, type Environment, type Program } from './programs';

export class GitError extends Error {
  constructor(
    message: string,
    readonly exitCode: number | null,
  ) {
    super(message);
  }
}

interface RunOptions {
  /** A list is sent with a NUL after each entry, as `-z` expects. */
  input?: string | Buffer | string[];
  env?: Environment;
  signal?: AbortSignal;
  onOutput?: (chunk: Buffer) => void;
  onWarnings?: (text: string) => void;
}

interface Expected {
  expected?: number[];
}

/** The exit code with which git refuses, as outside a repository. */
export const GIT_FATAL = 128;

/** Windows has no executable bit, and git would report a change of it for every file. */
export const hasExecutableBit = process.platform !== 'win32';

export function findGit(env: Environment, home: string): string | undefined {
  const found = findProgram('git', searchFolders(env), home);
  // Without the developer tools, this one only opens a dialog that offers them.
  const isAppleStub =
    process.platform === 'darwin' &&
    found === '/usr/bin/git' &&
    spawnSync('/usr/bin/xcode-select', ['-p']).status !== 0;
  return isAppleStub ? undefined : found;
}

export const joinWithNul = (fields: string[]): string | Buffer =>
  encodeNames(fields.map(field => `${field}\0`).join(''));
const splitAtNul = (output: Buffer): string[] => decodeNames(output).split('\0').slice(0, -1);

const unless =
  (expected: number[]) =>
  (error: unknown): undefined => {
    if (!(error instanceof GitError && expected.includes(error.exitCode ?? NaN))) throw error;
  };

/** The `git` program, bound to a folder, an environment and some settings. */
export class Git {
  constructor(
    private readonly program: string,
    readonly cwd: string,
    readonly env: Environment,
    private readonly settings: string[] = [],
  ) {}

  /** Works on the repository around `cwd` with the user's own settings, and leaves its index unrefreshed. */
  static forUser(program: string, cwd: string, env: Environment): Git {
    const kept = Object.entries(env).filter(([name]) => !/^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR)$/i.test(name));
    const quiet = { GIT_OPTIONAL_LOCKS: '0', GIT_TERMINAL_PROMPT: '0' };
    return new Git(program, cwd, { ...Object.fromEntries(kept), ...quiet }, ['core.fsmonitor=', 'core.longpaths=true']);
  }

  with(cwd: string, env: Environment, settings: string[] = []): Git {
    return new Git(this.program, cwd, { ...this.env, ...env }, [...this.settings, ...settings]);
  }

  command(args: string[]): Program {
    return { command: this.program, args: [...this.settings.flatMap(setting => ['-c', setting]), ...args] };
  }

  start(args: string[], { input, env, signal }: RunOptions = {}): ChildProcessWithoutNullStreams {
    const child = spawn(this.program, this.command(args).args, {
      cwd: this.cwd,
      env: { ...this.env, ...env },
      signal,
      windowsHide: true,
    });
    // Out of file descriptors, a child has no pipes, and only its `error` event tells.
    child.stdin?.on('error', () => {}).end(Array.isArray(input) ? joinWithNul(input) : input);
    return child;
  }

  run(args: string[], options: RunOptions = {}): Promise<Buffer> {
    return new Promise((resolve, reject) => {
      const child = this.start(args, options).on('error', reject);
      const output: Buffer[] = [];
      let warnings = '';
      child.stdout?.on('data', options.onOutput ?? ((chunk: Buffer) => output.push(chunk)));
      child.stderr?.setEncoding('utf8').on('data', (text: string) => (warnings += text));
      child.on('close', exitCode => {
        options.onWarnings?.(warnings);
        if (exitCode === 0) resolve(Buffer.concat(output));
        else reject(new GitError(`git ${args[0]} failed: ${warnings.trim().slice(-500)}`, exitCode));
      });
    });
  }

  async text(args: string[], options?: RunOptions): Promise<string> {
    return (await this.run(args, options)).toString().replace(/\n$/, '');
  }

  /** The fields of a command that is given `-z`. There are none where git ends with one of the `expected` codes. */
  async list(args: string[], { expected = [], ...options }: RunOptions & Expected = {}): Promise<string[]> {
    const output = await this.run(args, options).catch(unless(expected));
    return output ? splitAtNul(output) : [];
  }

  /** Undefined where git ends with one of the `expected` codes. Any other failure throws. */
  tryRun(args: string[], { expected = [1], ...options }: RunOptions & Expected = {}): Promise<string | undefined> {
    return this.text(args, options).catch(unless(expected));
  }
}

import { randomUUID } from 'node:crypto';
import type { LimitFunction } from 'p-limit';
import { inQueue, unlessAborted } from '../../system/async';
import { redact, SecretFilter } from '../../system/logging/secrets';
import type { Program } from '../../system/process/programs';
import { Refusal } from '../errors';
import type { CommandEnd, CommandObserver } from '../model';
import { extend } from '../text';

/** A flood of output then costs clients a few tails a second. */
const UPDATE_EVERY_MS = 200;
const TAIL_LENGTH = 16 * 1024;

export type JobKind =
  'create' | 'setup' | 'check' | 'restore' | 'stage' | 'commit' | 'apply' | 'update' | 'merge' | 'publish' | 'discard';

export interface JobRequest {
  /** The caller's own, by which it can stop the job. */
  id?: string;
  threadId?: string;
  onUpdate?: (job: Job) => void;
}

const stoppedWaiting = (): Refusal => new Refusal('cancelled', 'It was stopped while it waited for other work.');

/** Work of our own, as a turn is an agent's. It can be watched and stopped. */
export class Job {
  readonly id: string;
  readonly threadId?: string;
  readonly startedAt = new Date().toISOString();
  state: 'waiting' | 'running' = 'running';
  /** The program that it runs, or ran last. */
  command?: { text: string; end?: CommandEnd };
  output = '';
  /** Of all that was written, of which `output` may lack the middle. */
  outputLength = 0;
  /** From 0 to 1, where that is known. */
  progress?: number;
  private readonly stopper = new AbortController();
  private updateTimer?: NodeJS.Timeout;

  constructor(
    readonly kind: JobKind,
    { id = randomUUID(), threadId }: JobRequest,
    /** Our own program, which ends the job's programs if this process dies. */
    readonly reaper: Program | undefined,
    private readonly onUpdate: () => void,
  ) {
    this.id = id;
    this.threadId = threadId;
  }

  get signal(): AbortSignal {
    return this.stopper.signal;
  }

  get outputTail(): string {
    return this.output.slice(-TAIL_LENGTH);
  }

  stop(reason: 'asked' | 'closing' = 'asked'): void {
    this.stopper.abort(reason);
  }

  /** Waits for other work, unless the job is stopped first. */
  async after(others: Promise<unknown>[]): Promise<void> {
    if (others.length > 0) this.enter('waiting');
    if (!(await unlessAborted(Promise.all(others), this.signal)) || this.signal.aborted) throw stoppedWaiting();
    this.enter('running');
  }

  /** Runs `work` once the queue has room, unless the job is stopped first. */
  async inQueue<T>(queue: LimitFunction, work: () => Promise<T>): Promise<T> {
    if (queue.activeCount >= queue.concurrency) this.enter('waiting');
    const done = await inQueue(queue, this.signal, async () => {
      this.enter('running');
      return { result: await work() };
    });
    if (!done) throw stoppedWaiting();
    return done.result;
  }

  setProgress(progress: number): void {
    this.progress = progress;
    this.updateSoon();
  }

  /** Makes this the job's command, and takes in its output. */
  observe(text: string): CommandObserver {
    const command: Job['command'] = (this.command = { text });
    const secrets = new SecretFilter();
    this.updateSoon();
    return {
      write: piece => this.append(secrets.push(piece)),
      end: end => {
        this.append(secrets.end());
        command.end = end;
      },
    };
  }

  /** A line of our own among its output. */
  note(line: string): void {
    this.append(`${line}\n`);
  }

  /** Sends an update that is due at once. */
  flush(): void {
    if (!this.updateTimer) return;
    clearTimeout(this.updateTimer);
    this.updateTimer = undefined;
    this.onUpdate();
  }

  private enter(state: Job['state']): void {
    if (state !== this.state) this.updateSoon();
    this.state = state;
  }

  private append(text: string): void {
    const clean = redact(text);
    this.output = extend(this.output, clean);
    this.outputLength += clean.length;
    if (clean) this.updateSoon();
  }

  private updateSoon(): void {
    this.updateTimer ??= setTimeout(() => this.flush(), UPDATE_EVERY_MS);
  }
}

import pLimit, { type LimitFunction } from 'p-limit';
import { unlessAborted } from '../../system/async';
import type { Program } from '../../system/process/programs';
import { Job, type JobKind, type JobRequest } from './job';

export type JobEvent = 'started' | 'updated' | 'ended';

interface Options {
  /** Whether a job concerns every thread of the checkout, as in a worktree, or only the one that it is for. */
  isShared: boolean;
  reaper?: Program;
  onEvent: (event: JobEvent, job: Job) => void;
}

/** One checkout's jobs. Those that concern the same thread run one after another, and no other waits for them. */
export class Jobs {
  private readonly active = new Map<Job, { queue: LimitFunction; ended: Promise<unknown> }>();

  constructor(private readonly options: Options) {}

  get all(): Job[] {
    return [...this.active.keys()];
  }

  /** Oldest first. */
  of(threadId: string | undefined): Job[] {
    return this.all.filter(job => this.options.isShared || job.threadId === threadId);
  }

  run<T>(kind: JobKind, request: JobRequest, work: (job: Job) => Promise<T>): Promise<T> {
    const { reaper, onEvent } = this.options;
    const job = new Job(kind, request, reaper, () => {
      request.onUpdate?.(job);
      onEvent('updated', job);
    });
    const [ahead] = this.of(request.threadId);
    const queue = (ahead && this.active.get(ahead)?.queue) ?? pLimit(1);
    const result = job
      .inQueue(queue, () => work(job))
      .finally(() => {
        job.flush();
        this.active.delete(job);
        onEvent('ended', job);
      });
    this.active.set(job, { queue, ended: result.catch(() => {}) });
    onEvent('started', job);
    return result;
  }

  /** Resolves once these have ended, however they do. */
  async ended(jobs: Job[]): Promise<void> {
    await Promise.all(jobs.flatMap(job => this.active.get(job)?.ended ?? []));
  }

  /** Resolves once no job concerns the thread, or `stop` aborts. */
  async idle(threadId: string | undefined, stop = new AbortController().signal): Promise<void> {
    while (this.of(threadId).length > 0 && !stop.aborted) await unlessAborted(this.ended(this.of(threadId)), stop);
  }

  stop(jobs: Job[], reason?: 'closing'): Promise<void> {
    for (const job of jobs) job.stop(reason);
    return this.ended(jobs);
  }
}

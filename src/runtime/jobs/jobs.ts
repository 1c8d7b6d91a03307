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
  /** Each with its end. */
  private readonly active = new Map<Job, Promise<unknown>>();

  constructor(private readonly options: Options) {}

  get all(): Job[] {
    return [...this.active.keys()];
  }

  /** Oldest first. */
  of(threadId: string | undefined): Job[] {
    return this.all.filter(job => this.options.isShared || job.threadId === threadId);
  }

  /** With `others`, it is a job of those checkouts too. It joins all the queues at once, so no two wait for each other. */
  run<T>(kind: JobKind, request: JobRequest, work: (job: Job) => Promise<T>, others: Jobs[] = []): Promise<T> {
    const all = [this, ...others];
    const tell = (event: JobEvent): void => all.forEach(({ options }) => options.onEvent(event, job));
    const job = new Job(kind, request, this.options.reaper, () => {
      request.onUpdate?.(job);
      tell('updated');
    });
    const ahead = all.flatMap(jobs => jobs.of(request.threadId).flatMap(other => jobs.active.get(other) ?? []));
    const result = job
      .after(ahead)
      .then(() => work(job))
      .finally(() => {
        job.flush();
        for (const jobs of all) jobs.active.delete(job);
        tell('ended');
      });
    const ended = result.catch(() => {});
    for (const jobs of all) jobs.active.set(job, ended);
    tell('started');
    return result;
  }

  /** Resolves once these have ended, however they do. */
  async ended(jobs: Job[]): Promise<void> {
    await Promise.all(jobs.flatMap(job => this.active.get(job) ?? []));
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

// Sends a thread's scheduled message when it is due. The message itself is in the thread's queue.
import { atTime } from '../../system/async';
import { errorMessage } from '../../system/errors';
import type { Log } from '../../system/logging/logFile';
import { scheduledTime, type RuntimeEvent } from '../history/model';
import type { Threads } from './threads';

/** Reading every thread's summary must not hold up the first client. */
const READ_AFTER_MS = 1000;

interface Options {
  threads: Threads;
  /** Brings the worktree of a thread that has not begun up to its base. */
  catchUp: (threadId: string) => Promise<void>;
  /** Is told the earliest time that is scheduled. */
  onNext: (sendAt: string | undefined) => void;
  log: Log;
}

export class Schedule {
  private readonly waiting = new Map<string, { sendAt: string; cancel: () => void }>();
  private readonly reading = setTimeout(() => this.readStored(), READ_AFTER_MS).unref();

  constructor(private readonly options: Options) {}

  get isEmpty(): boolean {
    return this.waiting.size === 0;
  }

  observe(event: RuntimeEvent): void {
    if (event.type === 'queue') this.set(event.threadId, scheduledTime(event.queue));
    if (event.type === 'deleted') this.set(event.threadId);
  }

  close(): void {
    clearTimeout(this.reading);
    for (const { cancel } of this.waiting.values()) cancel();
    this.waiting.clear();
  }

  private readStored(): void {
    try {
      for (const { id, sendAt } of this.options.threads.summaries()) if (sendAt) this.set(id, sendAt);
    } catch (error) {
      this.options.log(`Scheduled messages could not be read: ${errorMessage(error)}`);
    }
  }

  /** Without `sendAt`, the thread has nothing scheduled. */
  private set(threadId: string, sendAt?: string): void {
    const known = this.waiting.get(threadId);
    if (known?.sendAt === sendAt) return;
    known?.cancel();
    if (sendAt) this.waiting.set(threadId, { sendAt, cancel: atTime(sendAt, () => void this.send(threadId, sendAt)) });
    else this.waiting.delete(threadId);
    try {
      this.options.onNext([...this.waiting.values()].map(entry => entry.sendAt).sort()[0]);
    } catch (error) {
      this.options.log(`The time of the next message was not stored: ${errorMessage(error)}`);
    }
  }

  private async send(threadId: string, sendAt: string): Promise<void> {
    const { threads, catchUp, log } = this.options;
    const isStillWanted = (): boolean => this.waiting.get(threadId)?.sendAt === sendAt;
    if (threads.summaries().some(({ id, worktree, turnCount }) => id === threadId && worktree && turnCount === 0))
      await catchUp(threadId).catch((error: unknown) =>
        log(`A worktree stays behind its base: ${errorMessage(error)}`),
      );
    if (!isStillWanted()) return;
    await threads
      .operate(threadId, ({ runner }) => runner.sendScheduled())
      .catch((error: unknown) => log(`A scheduled message stays queued: ${errorMessage(error)}`));
    if (isStillWanted()) this.set(threadId);
  }
}

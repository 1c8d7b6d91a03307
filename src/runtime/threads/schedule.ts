// Sends a thread's scheduled message when it is due. The message itself is in the thread's queue.
import { errorMessage } from '../../system/errors';
import type { Log } from '../../system/logging/logFile';
import { isDue, scheduledTime, type RuntimeEvent } from '../history/model';
import type { Threads } from './threads';

/** A timer stands still while the machine sleeps, so the clock is read again this often. */
const LOOK_EVERY_MS = 30_000;
/** Reading every thread's summary must not hold up the first client. */
const READ_AFTER_MS = 1000;

export class Schedule {
  private readonly timers = new Map<string, NodeJS.Timeout>();
  private readonly reading = setTimeout(() => this.readStored(), READ_AFTER_MS).unref();

  constructor(
    private readonly threads: Threads,
    private readonly log: Log,
  ) {}

  get isEmpty(): boolean {
    return this.timers.size === 0;
  }

  observe(event: RuntimeEvent): void {
    if (event.type === 'queue') this.set(event.threadId, scheduledTime(event.queue));
    if (event.type === 'deleted') this.set(event.threadId);
  }

  close(): void {
    clearTimeout(this.reading);
    for (const threadId of this.timers.keys()) this.set(threadId);
  }

  private readStored(): void {
    try {
      for (const { id, sendAt } of this.threads.summaries()) if (sendAt) this.set(id, sendAt);
    } catch (error) {
      this.log(`Scheduled messages could not be read: ${errorMessage(error)}`);
    }
  }

  /** Without `sendAt`, the thread has nothing scheduled. */
  private set(threadId: string, sendAt?: string): void {
    clearTimeout(this.timers.get(threadId));
    this.timers.delete(threadId);
    if (!sendAt) return;
    const look = (): void => {
      if (!isDue({ sendAt })) return this.set(threadId, sendAt);
      this.timers.delete(threadId);
      this.threads
        .operate(threadId, ({ runner }) => runner.sendScheduled())
        .catch((error: unknown) => this.log(`A scheduled message stays queued: ${errorMessage(error)}`));
    };
    this.timers.set(threadId, setTimeout(look, Math.max(0, Math.min(LOOK_EVERY_MS, Date.parse(sendAt) - Date.now()))));
  }
}

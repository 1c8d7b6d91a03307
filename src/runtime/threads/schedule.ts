// Sends a thread's scheduled message when it is due. The message itself is in the thread's queue.
import { errorMessage } from '../../system/errors';
import type { Log } from '../../system/logging/logFile';
import { scheduledTime, type RuntimeEvent } from '../history/model';
import type { Clock } from '../jobs/clock';
import type { Threads } from './threads';

interface Options {
  threads: Threads;
  clock: Clock;
  /** Brings the worktree of a thread that has not begun up to its base. */
  catchUp: (threadId: string) => Promise<void>;
  log: Log;
}

export class Schedule {
  constructor(private readonly options: Options) {}

  get isEmpty(): boolean {
    return !this.options.clock.keys.some(key => key.startsWith('thread_'));
  }

  observe(event: RuntimeEvent): void {
    if (event.type === 'queue') this.set(event.threadId, scheduledTime(event.queue));
    if (event.type === 'deleted') this.set(event.threadId);
  }

  readStored(): void {
    try {
      for (const { id, sendAt } of this.options.threads.summaries()) if (sendAt) this.set(id, sendAt);
    } catch (error) {
      this.options.log(`Scheduled messages could not be read: ${errorMessage(error)}`);
    }
  }

  /** Without `sendAt`, the thread has nothing scheduled. */
  private set(threadId: string, sendAt?: string): void {
    const { clock } = this.options;
    if (clock.timeOf(threadId) !== sendAt) clock.set(threadId, sendAt, () => void this.send(threadId, sendAt));
  }

  private async send(threadId: string, sendAt?: string): Promise<void> {
    const { threads, clock, catchUp, log } = this.options;
    const isStillWanted = (): boolean => clock.timeOf(threadId) === sendAt;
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

// Wakes a thread when its scheduled message is due. The message itself is in the thread's queue.
import type { QueuedMessage } from '../model';

/** A timer stands still while the machine sleeps, so the clock is read again this often. */
const LOOK_EVERY_MS = 30_000;

export const scheduledTime = (queue: QueuedMessage[]): string | undefined => queue.find(({ sendAt }) => sendAt)?.sendAt;

export const isDue = ({ sendAt }: Pick<QueuedMessage, 'sendAt'>): boolean =>
  !sendAt || Date.parse(sendAt) <= Date.now();

export class Schedule {
  private readonly timers = new Map<string, NodeJS.Timeout>();

  constructor(private readonly wake: (threadId: string) => void) {}

  get isEmpty(): boolean {
    return this.timers.size === 0;
  }

  /** Without `sendAt`, the thread has nothing scheduled. */
  set(threadId: string, sendAt?: string): void {
    clearTimeout(this.timers.get(threadId));
    this.timers.delete(threadId);
    if (!sendAt) return;
    const look = (): void => {
      if (!isDue({ sendAt })) return this.set(threadId, sendAt);
      this.timers.delete(threadId);
      this.wake(threadId);
    };
    this.timers.set(threadId, setTimeout(look, Math.max(0, Math.min(LOOK_EVERY_MS, Date.parse(sendAt) - Date.now()))));
  }

  close(): void {
    for (const threadId of this.timers.keys()) this.set(threadId);
  }
}

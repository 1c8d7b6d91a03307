// Wakes a thread when its scheduled message is due. The message itself is in the thread's queue.
import { Refusal } from '../errors';
import type { Message, QueuedMessage } from '../model';

/** A timer stands still while the machine sleeps, so the clock is read again this often. */
const LOOK_EVERY_MS = 30_000;

export const scheduledTime = (queue: QueuedMessage[]): string | undefined => queue.find(({ sendAt }) => sendAt)?.sendAt;

export const isDue = ({ sendAt }: Pick<QueuedMessage, 'sendAt'>): boolean =>
  !sendAt || Date.parse(sendAt) <= Date.now();

/** The same message may be moved to another time. Any other would lose what was typed. */
export function requireReplaceable(queue: QueuedMessage[], { input }: Message): void {
  if (queue.some(other => other.sendAt && JSON.stringify(other.input) !== JSON.stringify(input)))
    throw new Refusal('invalid', 'This thread already has a scheduled message. Remove that from its queue first.');
}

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

import { atTime } from '../../system/async';
import { errorMessage } from '../../system/errors';
import type { Log } from '../../system/logging/logFile';

/** A workspace's one clock, for scheduled messages and automations. An alarm stays set after it has rung. */
export class Clock {
  private readonly alarms = new Map<string, { time: string; cancel: () => void }>();
  private isStopped = false;

  /** `onNext` is told the earliest time that is set. */
  constructor(
    private readonly onNext: (time: string | undefined) => void,
    private readonly log: Log,
  ) {}

  get keys(): string[] {
    return [...this.alarms.keys()];
  }

  timeOf(key: string): string | undefined {
    return this.alarms.get(key)?.time;
  }

  /** Without `time`, it is taken off. */
  set(key: string, time: string | undefined, onDue: () => void): void {
    if (this.isStopped || (!time && !this.alarms.has(key))) return;
    this.alarms.get(key)?.cancel();
    if (time) this.alarms.set(key, { time, cancel: atTime(time, onDue) });
    else this.alarms.delete(key);
    try {
      this.onNext([...this.alarms.values()].map(alarm => alarm.time).sort()[0]);
    } catch (error) {
      this.log(`The time of the next work was not stored: ${errorMessage(error)}`);
    }
  }

  /** What is stored of the next time stays. */
  stop(): void {
    this.isStopped = true;
    for (const { cancel } of this.alarms.values()) cancel();
    this.alarms.clear();
  }
}

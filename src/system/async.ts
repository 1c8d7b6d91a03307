import { setImmediate } from 'node:timers/promises';
import type { LimitFunction } from 'p-limit';

/** A long loop lets running streams have the event loop this often. */
const SLICE_MS = 8;

/** For a loop that would otherwise hold up everything else: `if (pace.isDue()) await pace.pause()`. */
export function pacer(): { isDue(): boolean; pause(): Promise<void> } {
  let sliceEnd = performance.now() + SLICE_MS;
  return {
    isDue: () => performance.now() > sliceEnd,
    async pause() {
      await setImmediate();
      sliceEnd = performance.now() + SLICE_MS;
    },
  };
}

/** Gives up waiting after `ms`. The work itself goes on. */
export function withDeadline<T>(work: Promise<T>, ms: number, makeError: () => Error): Promise<T> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => reject(makeError()), ms);
    work.finally(() => clearTimeout(timer)).then(resolve, reject);
  });
}

export const settlesWithin = (work: Promise<unknown>, ms: number): Promise<boolean> =>
  withDeadline(
    work.catch(() => {}),
    ms,
    () => new Error(),
  ).then(
    () => true,
    () => false,
  );

/** Undefined as soon as `signal` aborts. The work itself goes on. */
export function unlessAborted<T>(work: Promise<T>, signal: AbortSignal): Promise<T | undefined> {
  return new Promise((resolve, reject) => {
    const abort = (): void => resolve(undefined);
    if (signal.aborted) abort();
    signal.addEventListener('abort', abort);
    work
      .then(resolve, reject)
      .finally(() => signal.removeEventListener('abort', abort))
      .catch(() => {});
  });
}

/** A stop does not wait for the work that is ahead in the queue, but it does for this work once it has begun. */
export async function inQueue<T>(
  queue: LimitFunction,
  stop: AbortSignal,
  work: () => Promise<T>,
): Promise<T | undefined> {
  let running: Promise<T> | undefined;
  await unlessAborted(
    queue(() => (stop.aborted ? undefined : (running = work()))),
    stop,
  );
  return running;
}

/** A timer stands still while the machine sleeps, so the clock is read again this often. */
const READ_CLOCK_MS = 30_000;

/** Calls `onDue` at this time of the clock. Gives the function that cancels that. */
export function atTime(time: string, onDue: () => void): () => void {
  const wait = (): NodeJS.Timeout =>
    setTimeout(look, Math.max(0, Math.min(READ_CLOCK_MS, Date.parse(time) - Date.now())));
  const look = (): void => (Date.parse(time) > Date.now() ? void (timer = wait()) : onDue());
  let timer = wait();
  return () => clearTimeout(timer);
}

export function deferred<T>(): { promise: Promise<T>; resolve: (value: T) => void; reject: (error: Error) => void } {
  let resolve!: (value: T) => void;
  let reject!: (error: Error) => void;
  const promise = new Promise<T>((...settle) => ([resolve, reject] = settle));
  return { promise, resolve, reject };
}

/** Calls `onIdle` once `isBusy` has been false at every check for `idleMs`. Call `touch` for work too brief to be seen. */
export function watchIdle(idleMs: number, isBusy: () => boolean, onIdle: () => void): { touch(): void; stop(): void } {
  const timer = setTimeout(() => (isBusy() ? timer.refresh() : onIdle()), idleMs).unref();
  return { touch: () => timer.refresh(), stop: () => clearTimeout(timer) };
}

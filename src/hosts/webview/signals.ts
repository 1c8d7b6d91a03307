// News that goes straight to the few components that it concerns, without a redraw of the page.
import { signal } from '@preact/signals';
import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { ToPage } from '../../state/chatMessages';
import type { Transcript } from '../../state/transcript';

/** The text of unfinished items. */
export const live = signal<Transcript['live']>({});

/** Counts the messages from the box that go into the transcript, and not into the queue. */
export const sentCount = signal(0);

/** Only a component that `follows` is redrawn for a delta. */
export const useLive = (follows: boolean): Transcript['live'] => (follows ? live.value : live.peek());

/** The page's own listener was added first, so the page is already drawn for the message. */
export function useMessages(listener: (message: ToPage) => void): void {
  const latest = useRef(listener);
  latest.current = listener;
  useLayoutEffect(() => {
    const call = ({ data }: MessageEvent<ToPage>): void => latest.current(data);
    window.addEventListener('message', call);
    return () => window.removeEventListener('message', call);
  }, []);
}

/** The time, with a redraw this often. */
export function useNow(everyMs: number): number {
  const [now, setNow] = useState(Date.now);
  useEffect(() => {
    const timer = setInterval(() => setNow(Date.now()), everyMs);
    return () => clearInterval(timer);
  }, [everyMs]);
  return now;
}

// News that goes straight to the few components that it concerns, without a redraw of the page.
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { ToPage } from '../../state/chatMessages';
import type { Transcript } from '../../state/transcript';

type Live = Transcript['live'];

let live: Live = {};
const liveListeners = new Set<(live: Live) => void>();

export function publishLive(now: Live): void {
  if (now === live) return;
  live = now;
  for (const listener of liveListeners) listener(now);
}

/** The text of unfinished items. Only a component that `follows` is redrawn for a delta. */
export function useLive(follows: boolean): Live {
  const [, setSeen] = useState(live);
  useLayoutEffect(() => {
    if (follows) liveListeners.add(setSeen);
    return () => void liveListeners.delete(setSeen);
  }, [follows]);
  return live;
}

const messageListeners = new Set<(message: ToPage) => void>();

export const publishMessage = (message: ToPage): void => messageListeners.forEach(listener => listener(message));

export function useMessages(listener: (message: ToPage) => void): void {
  const latest = useRef(listener);
  latest.current = listener;
  useLayoutEffect(() => {
    const call = (message: ToPage): void => latest.current(message);
    messageListeners.add(call);
    return () => void messageListeners.delete(call);
  }, []);
}

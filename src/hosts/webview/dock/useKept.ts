// What the user has typed into a card. It outlasts paging to another request, a move to a tab and a reload.
import { useState } from 'preact/hooks';

const storageKey = (requestKey: string): string => `dotcraft card ${requestKey}`;
const inPage = new Map<string, unknown>();

export function forgetKept(requestKey: string): void {
  inPage.delete(requestKey);
  sessionStorage.removeItem(storageKey(requestKey));
}

/** `storable` leaves out what must stay in this page's memory. */
export function useKept<T>(
  requestKey: string,
  storable = (value: T): T => value,
): [T | undefined, (value?: T) => void] {
  const stored = (): unknown => JSON.parse(sessionStorage.getItem(storageKey(requestKey)) ?? 'null') ?? undefined;
  const [value, setValue] = useState(() => (inPage.get(requestKey) ?? stored()) as T | undefined);
  const keep = (next?: T): void => {
    setValue(next);
    if (next === undefined) return forgetKept(requestKey);
    inPage.set(requestKey, next);
    try {
      sessionStorage.setItem(storageKey(requestKey), JSON.stringify(storable(next)));
    } catch {
      // It is full, and the page still has the text.
    }
  };
  return [value, keep];
}

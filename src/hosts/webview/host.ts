import type { ChatCommand, FromPage, ChatAddress } from '../../state/chatMessages';
import { english, type Translate } from '../../state/translate';

declare function acquireVsCodeApi(): { postMessage(message: FromPage): void; setState(state: ChatAddress): void };

type Memory = ChatAddress & { text: string };

const api = acquireVsCodeApi();
/** A window's pages share their session storage. */
const MEMORY_KEY = `dotcraft chat ${document.body.dataset.tab}`;
let strings: Record<string, string> = {};
let place: ChatAddress | undefined;

export const post = (message: FromPage): void => api.postMessage(message);

export const runCommand = (command: ChatCommand): void => post({ type: 'command', command });

export const setStrings = (bundle: Record<string, string>): void => void (strings = bundle);

/** Translates with the extension's own bundle, as `vscode.l10n.t` does. */
export const t: Translate = (text, ...values) => english(strings[text] ?? text, ...values);

/** VS Code hands this back when it restores a tab. */
export function setPlace(now: ChatAddress): void {
  if (JSON.stringify(now) !== JSON.stringify(place)) api.setState(now);
  place = now;
}

/** Session storage is the one store that is a window's own, is written at once, and outlasts a reload. */
export function remember(text: string): void {
  try {
    if (place?.root) sessionStorage.setItem(MEMORY_KEY, JSON.stringify({ ...place, text }));
  } catch {
    // It is full. An older text must not stand in for the draft's file.
    sessionStorage.removeItem(MEMORY_KEY);
  }
}

export const recall = (): Memory | undefined =>
  (JSON.parse(sessionStorage.getItem(MEMORY_KEY) ?? 'null') as Memory | null) ?? undefined;

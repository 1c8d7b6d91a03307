import type { HubNotification } from '../protocol/hub';

export type ToastScope = 'workspace' | 'all' | 'off';

/** How well placed a window is to show a toast. */
export interface Standing {
  focused: boolean;
  /** Undefined when the toast concerns no folder. */
  hasFolder?: boolean;
}

const HEAD_START_MS = 250;
const threadKinds = new Set(['turnCompleted', 'turnFailed', 'approvalRequested', 'inputRequested', 'automationPaused']);

/** How long a window waits before it claims a toast, so that a better placed one wins. Undefined when it may not. */
export function claimDelay(scope: ToastScope, { focused, hasFolder }: Standing): number | undefined {
  if (scope === 'off' || (hasFolder === false && scope !== 'all')) return undefined;
  // The first step is left to a window that already shows the subject.
  return HEAD_START_MS * (1 + (focused ? 0 : 1) + (hasFolder === false ? 2 : 0));
}

/** A window that is connected to the folder learns the same from the AppServer, which also names the thread. */
export const isThreadTwin = ({ source, kind }: HubNotification): boolean =>
  source === 'appserver' && threadKinds.has(kind ?? '');

export const isOpenableUrl = (url: string | null | undefined): url is string =>
  /^(https?|dotcraft):\/\/\S+$/i.test(url ?? '');

/** VS Code makes links of `[a](b)` in messages, and icons of `$(a)` in labels. An invisible space keeps both as text. */
export const plain = (text: string): string => text.replace(/([\]$])\(/g, '$1\u200b(');

export const shorten = (text: string, length: number): string =>
  text.length > length ? `${text.slice(0, length - 1).replace(/[\ud800-\udbff]$/, '')}…` : text;

/** An identifier such as `autoEdit` or `accept-edits`, as words. A name that is written as one already stays as it is. */
export const asTitle = (name: string): string =>
  /^[a-z][\w-]*$/.test(name)
    ? name
        .replace(/([a-z])([A-Z])/g, '$1 $2')
        .replace(/[_-]+/g, ' ')
        .replace(/\b[a-z]/g, letter => letter.toUpperCase())
    : name;

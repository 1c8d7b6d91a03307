import type { SandboxGrant } from '../../protocol/sandbox';
import { t } from './host';

export const fileCount = (count: number): string => (count === 1 ? t('1 file') : t('{0} files', count));

export function duration(ms: number): string {
  const seconds = Math.max(0, Math.floor(ms / 1000));
  const minutes = Math.floor(seconds / 60);
  if (minutes === 0) return t('{0} s', seconds);
  return minutes < 60 ? t('{0} min', minutes) : t('{0} h {1} min', Math.floor(minutes / 60), minutes % 60);
}

/** Control and direction characters could make a command or a line look like another one. */
export const withHiddenShown = (text: string): string =>
  text.replace(/[^\P{C}\n\t]/gu, character => `\\u{${character.codePointAt(0)?.toString(16)}}`);

export const placeOf = ({ kind, value }: SandboxGrant): string =>
  withHiddenShown(kind === 'port' ? `localhost:${value}` : value);

export const isMac = navigator.userAgent.includes('Macintosh');

export const approvalKey = (letter: 'Y' | 'N'): string => `${isMac ? '⌃⌘' : 'Shift+Alt+'}${letter}`;

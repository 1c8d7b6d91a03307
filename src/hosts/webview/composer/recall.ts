import type { Transcript } from '../../../state/transcript';
import { typedTextOf } from '../../../state/userMessages';
import { box } from './box';

const MAX_REMEMBERED = 50;

/** What this page has sent to any thread, so that a new thread has something to recall too. */
let sent: string[] = [];

export function noteSent(text: string): void {
  sent = [...sent, text.trim()].slice(-MAX_REMEMBERED);
}

/** Newest first. */
function earlierMessages(transcript: Transcript | undefined): string[] {
  const own = (transcript?.chunks.flat() ?? []).flatMap(({ items: { userMessage } }) =>
    userMessage ? typedTextOf(userMessage) : [],
  );
  const queued =
    transcript?.thread.queuedInputs?.map(({ nativeInputParts }) => nativeInputParts?.[0]?.text ?? '') ?? [];
  return [...new Set([...sent, ...own, ...queued].reverse())].filter(Boolean);
}

/** Steps through earlier messages, but never over a text of the user's own or between its lines. True if it did. */
export function recallMessage(transcript: Transcript | undefined, direction: 'older' | 'newer'): boolean {
  const { text, beforeCaret } = box;
  const messages = ['', ...earlierMessages(transcript)];
  const at = messages.indexOf(text);
  const passed = direction === 'older' ? beforeCaret : text.slice(beforeCaret.length);
  const next = messages[at + (direction === 'older' ? 1 : -1)];
  if (at < 0 || next === undefined || passed.includes('\n')) return false;
  box.setText(next);
  return true;
}

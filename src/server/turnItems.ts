// How many of a turn's items go into one message.
import { Refusal } from '../runtime/errors';
import type { Item } from '../runtime/history/model';
import type { Thread } from '../runtime/threads/thread';

const MAX_WHOLE_BYTES = 32 * 1024 * 1024;
const MAX_ANNOUNCED_BYTES = 256 * 1024;

function* itemsOf(thread: Thread, turnId: string, descending = false): Generator<Item> {
  let from: number | undefined;
  do {
    const page = thread.items({ from, limit: 200, descending }, turnId);
    yield* page.entries;
    from = page.next;
  } while (from !== undefined);
}

/** The question and the final answer. */
export function summaryOfTurn(thread: Thread, turnId: string): Item[] {
  const [first] = itemsOf(thread, turnId);
  const question = first?.body.type === 'userMessage' ? [first] : [];
  for (const item of itemsOf(thread, turnId, true)) if (item.body.type === 'agentMessage') return [...question, item];
  return question;
}

export const wholeTurn = (thread: Thread, turnId: string): Item[] => [...itemsOf(thread, turnId)];

export function requireSendableWhole(thread: Thread, turnIds: string[]): void {
  if (thread.storedBytesOf(turnIds) > MAX_WHOLE_BYTES)
    throw new Refusal(
      'unreadable',
      'These turns are larger than the limit of 32 MiB for one reply. Read them with thread/items/list.',
    );
}

/** All of a small turn, and the answer alone of a large one, whose items have been sent one by one anyway. */
export function itemsOfEndedTurn(thread: Thread, turnId: string): Item[] {
  try {
    return thread.storedBytesOf([turnId]) <= MAX_ANNOUNCED_BYTES
      ? wholeTurn(thread, turnId)
      : summaryOfTurn(thread, turnId).filter(({ body }) => body.type === 'agentMessage');
  } catch {
    // A turn must be seen to end even when its log can no longer be read.
    return [];
  }
}

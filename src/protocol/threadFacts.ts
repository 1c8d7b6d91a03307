import type { ThreadItem } from './items';
import type { ServerNotification } from './serverMessages';
import type { ApprovalRequest, RequestAddress, Thread, Turn, UserInputRequest } from './threads';

export type TurnHeader = Omit<Turn, 'items'>;

export interface HistoryPage {
  /** Oldest first, as are the items. */
  turns: TurnHeader[];
  items: ThreadItem[];
  hasOlder: boolean;
}

/** An approval or a question that waits for its answer. */
export type PendingRequest = ({ kind: 'approval' } & ApprovalRequest) | ({ kind: 'question' } & UserInputRequest);

/** What a client learns about one thread, in the same form for every server generation. */
export type ThreadFact =
  | { type: 'snapshot'; thread: Thread; history: HistoryPage; activeItems: ThreadItem[] }
  | { type: 'older'; history: HistoryPage }
  | { type: 'turn'; turn: TurnHeader; items: ThreadItem[] }
  | { type: 'item'; item: ThreadItem }
  | { type: 'delta'; turnId: string; itemId: string; delta: string }
  /** Any other. It carries no item. */
  | { type: 'notification'; notification: ServerNotification };

/** Request ids repeat across threads and turns. */
export const requestKey = ({ threadId, turnId, requestId }: Omit<RequestAddress, 'itemId'>): string =>
  JSON.stringify([threadId, turnId, requestId]);

import type { ServerNotification } from './serverMessages';
import type { ApprovalRequest, Item, RequestAddress, Thread, Turn, UserInputRequest } from './threads';

export interface HistoryPage {
  turns: Turn[];
  /** Oldest first. */
  items: Item[];
  hasOlder: boolean;
}

export type Prompt = ({ kind: 'approval' } & ApprovalRequest) | ({ kind: 'question' } & UserInputRequest);

/** What a client learns about one thread, in the same form for every server generation. */
export type ThreadFact =
  | { type: 'snapshot'; thread: Thread; history: HistoryPage; activeItems: Item[] }
  | { type: 'older'; history: HistoryPage }
  | { type: 'notification'; notification: ServerNotification };

/** Request ids repeat across threads and turns. */
export const promptKey = ({ threadId, turnId, requestId }: Omit<RequestAddress, 'itemId'>): string =>
  JSON.stringify([threadId, turnId, requestId]);

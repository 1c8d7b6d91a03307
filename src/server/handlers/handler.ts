import type { ClientMethod, ParamsOf, ResultOf } from '../../protocol/clientRequests';
import type { Runtime } from '../../runtime/runtime';
import type { Thread } from '../../runtime/threads/thread';
import type { Feed } from '../feed';

export interface Caller {
  runtime: Runtime;
  /** The calling connection's share of the runtime's events. */
  feed: Feed;
  /** Runs an operation on a thread. That thread's events from then on follow this request's reply. */
  operate: <T>(threadId: string, action: (thread: Thread) => T | Promise<T>) => Promise<T>;
  /** For a handler that has waited, and now causes events outside an operation. All events then wait for its reply. */
  replyFirst: () => void;
}

export type Handlers = {
  [M in ClientMethod]?: (params: ParamsOf<M>, caller: Caller) => ResultOf<M> | Promise<ResultOf<M>>;
};

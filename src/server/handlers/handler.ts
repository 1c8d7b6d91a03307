import type { ClientMethod, ParamsOf, ResultOf } from '../../protocol/clientRequests';
import type { Runtime } from '../../runtime/runtime';
import type { Feed } from '../feed';

interface Caller {
  runtime: Runtime;
  /** The calling connection's share of the runtime's events. */
  feed: Feed;
}

export type Handlers = {
  [M in ClientMethod]?: (params: ParamsOf<M>, caller: Caller) => ResultOf<M> | Promise<ResultOf<M>>;
};

import { parseItem, type ThreadItem } from '../../protocol/items';
import { isDelta, type ServerNotification } from '../../protocol/serverMessages';
import type { ThreadFact, TurnHeader } from '../../protocol/threadFacts';
import type { Turn } from '../../protocol/threads';

export const itemsOf = ({ id, items }: Turn): ThreadItem[] => (items ?? []).map(item => parseItem(item, id));

export const headerOf = (turn: Turn): TurnHeader => ({ ...turn, items: undefined }) as TurnHeader;

const turnFact = (turn: Turn, status: string, error = turn.error): ThreadFact => ({
  type: 'turn',
  turn: { ...headerOf(turn), status, error },
  items: itemsOf(turn),
});

/** What a notification says about its thread, with every item parsed. */
export function factOf(notification: ServerNotification): ThreadFact {
  if (isDelta(notification)) {
    const { turnId, itemId, delta } = notification.params;
    return { type: 'delta', turnId, itemId, delta };
  }
  const { method, params } = notification;
  switch (method) {
    case 'turn/started':
      return turnFact(params.turn, 'running');
    case 'turn/completed':
      return turnFact(params.turn, 'completed');
    case 'turn/cancelled':
      return turnFact(params.turn, 'cancelled');
    case 'turn/failed':
      return turnFact(params.turn, 'failed', params.error);
    case 'item/started':
    case 'item/completed':
    case 'item/approval/resolved':
    case 'item/tool/requestUserInput/resolved':
      return { type: 'item', item: parseItem(params.item, params.turnId ?? params.item.turnId) };
    default:
      return { type: 'notification', notification };
  }
}

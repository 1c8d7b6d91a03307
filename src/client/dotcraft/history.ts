// DotCraft's earliest generation has no history pages, and its later ones leave a running turn out of them.
import type { ResumeResult } from '../../protocol/clientRequests';
import { isRpcError } from '../../protocol/rpcErrors';
import type { HistoryPage } from '../../protocol/threadFacts';
import type { Turn } from '../../protocol/threads';
import { isTurnOver } from '../../state/transcript';
import type { AppServerClient } from '../connection/appServerClient';
import { headerOf, itemsOf } from '../threads/facts';

/** Every turn, if `pageError` says that the server has no pages. Any other error is thrown again. */
export async function readUnpagedTurns(client: AppServerClient, threadId: string, pageError: unknown): Promise<Turn[]> {
  if (!isRpcError(pageError, 'MethodNotFound')) throw pageError;
  return (await client.request('thread/read', { threadId, includeTurns: true })).thread.turns ?? [];
}

/** A running turn comes whole with the snapshot, where the server sends it, and replaces what the pages say of it. */
export function withRunningTurn(page: HistoryPage, { initialTurnsPage }: ResumeResult): HistoryPage {
  const turn = initialTurnsPage?.data[0];
  if (!turn?.items?.length || isTurnOver(turn.status)) return page;
  return {
    turns: [...page.turns.filter(({ id }) => id !== turn.id), headerOf(turn)],
    items: [...page.items.filter(({ turnId }) => turnId !== turn.id), ...itemsOf(turn)],
    hasOlder: page.hasOlder,
  };
}

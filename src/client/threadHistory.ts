import type { Page, ResumeResult } from '../protocol/clientRequests';
import { isRpcError } from '../protocol/rpcErrors';
import type { HistoryPage } from '../protocol/threadFacts';
import type { Turn } from '../protocol/threads';
import type { AppServerClient } from './connection/appServerClient';

const PAGE_SIZE = 100;

/** Reads a thread backwards, page by page where the server can, and whole where it cannot. */
export class ThreadHistory {
  private itemsCursor?: string | null;
  private turnsCursor?: string | null;
  private readonly knownTurns = new Set<string>();

  /** A cursor that is null has reached the start. One that is undefined begins at the end. */
  constructor(
    private readonly client: AppServerClient,
    private readonly threadId: string,
    snapshot?: ResumeResult,
  ) {
    if (!snapshot?.currentState) return;
    this.itemsCursor = snapshot.itemsBackwardsCursor ?? null;
    this.turnsCursor = snapshot.turnsBackwardsCursor ?? null;
  }

  async older(): Promise<HistoryPage> {
    const { client, threadId } = this;
    if (this.itemsCursor === null) return { turns: [], items: [], hasOlder: false };
    try {
      const page = await client.request('thread/items/list', {
        threadId,
        cursor: this.itemsCursor,
        limit: PAGE_SIZE,
        sortDirection: 'descending',
      });
      const items = page.data.map(({ turnId, item }) => ({ ...item, turnId })).reverse();
      const turns = await this.turnsBackTo(items[0]?.turnId);
      this.itemsCursor = page.nextCursor ?? null;
      return { turns, items, hasOlder: this.itemsCursor !== null };
    } catch (error) {
      if (!isRpcError(error, 'MethodNotFound')) throw error;
      const turns = (await client.request('thread/read', { threadId, includeTurns: true })).thread.turns ?? [];
      this.itemsCursor = null;
      return {
        turns,
        items: turns.flatMap(turn => (turn.items ?? []).map(item => ({ ...item, turnId: turn.id }))),
        hasOlder: false,
      };
    }
  }

  private async turnsBackTo(turnId: string | undefined): Promise<Turn[]> {
    const turns: Turn[] = [];
    while (turnId !== undefined && !this.knownTurns.has(turnId) && this.turnsCursor !== null) {
      const page: Page<Turn> = await this.client.request('thread/turns/list', {
        threadId: this.threadId,
        cursor: this.turnsCursor,
        limit: PAGE_SIZE,
        sortDirection: 'descending',
      });
      for (const turn of page.data) this.knownTurns.add(turn.id);
      turns.push(...page.data);
      this.turnsCursor = page.data.length > 0 ? (page.nextCursor ?? null) : null;
    }
    return turns.reverse();
  }
}

export async function lastTurn(client: AppServerClient, threadId: string): Promise<Turn | undefined> {
  try {
    return (await client.request('thread/turns/list', { threadId, limit: 1, sortDirection: 'descending' })).data[0];
  } catch (error) {
    if (!isRpcError(error, 'MethodNotFound')) throw error;
    return (await client.request('thread/read', { threadId, includeTurns: true })).thread.turns?.at(-1);
  }
}

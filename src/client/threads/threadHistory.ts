import type { Page, ResumeResult } from '../../protocol/clientRequests';
import { parseItem, type ThreadItem } from '../../protocol/items';
import { isRpcError } from '../../protocol/rpcErrors';
import type { HistoryPage, TurnHeader } from '../../protocol/threadFacts';
import type { Turn } from '../../protocol/threads';
import type { AppServerClient } from '../connection/appServerClient';
import { headerOf, itemsOf } from './facts';

const PAGE_SIZE = 100;

/** Reads a thread backwards, page by page where the server can, and whole where it cannot. */
export class ThreadHistory {
  private itemsCursor?: string | null;
  private turnsCursor?: string | null;
  private readonly knownTurns = new Set<string>();
  /** The end of a turn whose start has not been read yet. */
  private unfinished: ThreadItem[] = [];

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
    try {
      // On DotCraft a turn's changed files are added up from its items, so none of them may be missing.
      const items = await (client.server.capabilities.acpAgents ? this.olderItems() : this.olderWholeTurns());
      return { items, turns: await this.turnsBackTo(items[0]?.turnId), hasOlder: this.itemsCursor !== null };
    } catch (error) {
      if (!isRpcError(error, 'MethodNotFound')) throw error;
      const turns = (await client.request('thread/read', { threadId, includeTurns: true })).thread.turns ?? [];
      this.itemsCursor = null;
      return { turns: turns.map(headerOf), items: turns.flatMap(itemsOf), hasOlder: false };
    }
  }

  private async olderItems(): Promise<ThreadItem[]> {
    if (this.itemsCursor === null) return [];
    const { data, nextCursor } = await this.client.request('thread/items/list', {
      threadId: this.threadId,
      cursor: this.itemsCursor,
      limit: PAGE_SIZE,
      sortDirection: 'descending',
    });
    this.itemsCursor = data.length > 0 ? (nextCursor ?? null) : null;
    return data.map(({ turnId, item }) => parseItem(item, turnId)).reverse();
  }

  private async olderWholeTurns(): Promise<ThreadItem[]> {
    for (;;) {
      const items = [...(await this.olderItems()), ...this.unfinished];
      const whole = this.itemsCursor === null ? 0 : items.findIndex(({ turnId }) => turnId !== items[0]?.turnId);
      this.unfinished = whole < 0 ? items : items.slice(0, whole);
      if (whole >= 0) return items.slice(whole);
    }
  }

  private async turnsBackTo(turnId: string | undefined): Promise<TurnHeader[]> {
    const turns: TurnHeader[] = [];
    while (turnId !== undefined && !this.knownTurns.has(turnId) && this.turnsCursor !== null) {
      const page: Page<Turn> = await this.client.request('thread/turns/list', {
        threadId: this.threadId,
        cursor: this.turnsCursor,
        limit: PAGE_SIZE,
        sortDirection: 'descending',
      });
      for (const turn of page.data) this.knownTurns.add(turn.id);
      turns.push(...page.data.map(headerOf));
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

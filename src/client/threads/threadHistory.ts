import type { Page, ResumeResult } from '../../protocol/clientRequests';
import { parseItem, type ThreadItem } from '../../protocol/items';
import type { HistoryPage, TurnHeader } from '../../protocol/threadFacts';
import type { Turn } from '../../protocol/threads';
import type { AppServerClient } from '../connection/appServerClient';
import { readUnpagedTurns } from '../dotcraft/history';
import { headerOf, itemsOf } from './facts';

const PAGE_SIZE = 100;

/** How far back a list has been read. Without a cursor, reading begins at its end. */
type Position = { atStart: boolean; cursor?: string };

const START: Position = { atStart: true };
const positionAt = (cursor: string | null | undefined): Position => (cursor ? { atStart: false, cursor } : START);

/** Reads a thread backwards, page by page where the server can, and whole where it cannot. */
export class ThreadHistory {
  private items: Position = { atStart: false };
  private turns: Position = { atStart: false };
  private readonly knownTurns = new Set<string>();
  /** The end of a turn whose start has not been read yet. */
  private unfinished: ThreadItem[] = [];

  constructor(
    private readonly client: AppServerClient,
    private readonly threadId: string,
    snapshot?: ResumeResult,
  ) {
    if (!snapshot?.currentState) return;
    this.items = positionAt(snapshot.itemsBackwardsCursor);
    this.turns = positionAt(snapshot.turnsBackwardsCursor);
  }

  async older(): Promise<HistoryPage> {
    const { client, threadId } = this;
    try {
      // On DotCraft a turn's changed files are added up from its items, so none of them may be missing.
      const items = await (client.isBundled ? this.olderItems() : this.olderWholeTurns());
      return { items, turns: await this.turnsBackTo(items[0]?.turnId), hasOlder: !this.items.atStart };
    } catch (error) {
      const turns = await readUnpagedTurns(client, threadId, error);
      this.items = START;
      return { turns: turns.map(headerOf), items: turns.flatMap(itemsOf), hasOlder: false };
    }
  }

  private async olderItems(): Promise<ThreadItem[]> {
    if (this.items.atStart) return [];
    const { data, nextCursor } = await this.client.request('thread/items/list', {
      threadId: this.threadId,
      cursor: this.items.cursor,
      limit: PAGE_SIZE,
      sortDirection: 'descending',
    });
    this.items = data.length > 0 ? positionAt(nextCursor) : START;
    return data.map(({ turnId, item }) => parseItem(item, turnId)).reverse();
  }

  private async olderWholeTurns(): Promise<ThreadItem[]> {
    for (;;) {
      const items = [...(await this.olderItems()), ...this.unfinished];
      const whole = this.items.atStart ? 0 : items.findIndex(({ turnId }) => turnId !== items[0]?.turnId);
      this.unfinished = whole < 0 ? items : items.slice(0, whole);
      if (whole >= 0) return items.slice(whole);
    }
  }

  private async turnsBackTo(turnId: string | undefined): Promise<TurnHeader[]> {
    const turns: TurnHeader[] = [];
    while (turnId !== undefined && !this.knownTurns.has(turnId) && !this.turns.atStart) {
      const page: Page<Turn> = await this.client.request('thread/turns/list', {
        threadId: this.threadId,
        cursor: this.turns.cursor,
        limit: PAGE_SIZE,
        sortDirection: 'descending',
      });
      for (const turn of page.data) this.knownTurns.add(turn.id);
      turns.push(...page.data.map(headerOf));
      this.turns = page.data.length > 0 ? positionAt(page.nextCursor) : START;
    }
    return turns.reverse();
  }
}

export async function lastTurn(client: AppServerClient, threadId: string): Promise<Turn | undefined> {
  try {
    return (await client.request('thread/turns/list', { threadId, limit: 1, sortDirection: 'descending' })).data[0];
  } catch (error) {
    return (await readUnpagedTurns(client, threadId, error)).at(-1);
  }
}

import { EventEmitter } from 'node:events';
import type { AgentConversation } from '../../protocol/agentHistory';
import type { Provider } from '../../protocol/threads';
import type { AppServerClient } from '../connection/appServerClient';

export interface Importable extends AgentConversation {
  agent: Provider;
}

export interface Listing {
  agent: Provider;
  /** An agent is `unasked` while it would have to be started. */
  state: 'asking' | 'unasked' | 'listed' | 'failed';
  conversations: AgentConversation[];
  error?: unknown;
}

/** What the folder's agents have in their own history. Each is asked by itself, and `change` follows each answer. */
export class AgentConversations extends EventEmitter<{ change: [] }> {
  private byAgent = new Map<string, Listing>();

  constructor(private readonly client: AppServerClient) {
    super();
    this.setMaxListeners(0);
  }

  get listings(): Listing[] {
    return [...this.byAgent.values()];
  }

  /** Newest first. */
  get all(): Importable[] {
    return this.listings
      .flatMap(({ agent, conversations }) => conversations.map(conversation => ({ ...conversation, agent })))
      .sort((a, b) => (b.updatedAt ?? '').localeCompare(a.updatedAt ?? ''));
  }

  /** Resolves once all have answered. Only with `start` are agents started for it. */
  async refresh({ start = false, only }: { start?: boolean; only?: string } = {}): Promise<void> {
    if (!this.client.isBundled) return;
    const { providers = [] } = await this.client.request('provider/list', {});
    for (const id of this.byAgent.keys()) if (!providers.some(agent => agent.id === id)) this.byAgent.delete(id);
    const wanted = providers.filter(({ id }) => id === (only ?? id));
    await Promise.all(
      wanted.filter(({ id }) => start || this.byAgent.get(id)?.state !== 'asking').map(agent => this.ask(agent, start)),
    );
  }

  /** For one that has become a thread. */
  forget(id: string): void {
    for (const listing of this.listings) listing.conversations = listing.conversations.filter(one => one.id !== id);
    this.emit('change');
  }

  private async ask(agent: Provider, start: boolean): Promise<void> {
    const listing: Listing = { agent, state: 'asking', conversations: this.byAgent.get(agent.id)?.conversations ?? [] };
    this.byAgent.set(agent.id, listing);
    this.emit('change');
    try {
      const answer = await this.client.request('provider/conversations/list', { providerId: agent.id, start });
      listing.conversations = answer.conversations;
      listing.state = answer.isCurrent ? 'listed' : 'unasked';
    } catch (error) {
      listing.state = 'failed';
      listing.error = error;
    }
    this.emit('change');
  }
}

import type { SearchHit } from '../../protocol/agents';
import type { ParamsOf } from '../../protocol/clientRequests';
import { RpcError } from '../../protocol/rpcErrors';
import type { ReadState, Thread, ThreadConfig, ThreadSummary } from '../../protocol/threads';
import type { AppServerClient } from '../connection/appServerClient';
import { supportedReasoning, withListedModel } from '../dotcraft/models';
import { AgentCatalog } from './agentCatalog';
import { AgentConversations } from './agentConversations';
import { PendingRequests } from './pendingRequests';
import { Subscriptions } from './subscriptions';

const EDITOR_CHANNEL = 'vscode';
const CHANNELS = ['dotcraft-desktop', 'cli', 'acp', EDITOR_CHANNEL];

export const conversationCapabilities = {
  approvalSupport: true,
  streamingSupport: true,
  requestUserInputSupport: true,
  commandExecutionStreaming: true,
  eventSequence: true,
};

export type ListFilter = Pick<ParamsOf<'thread/list'>, 'idPrefix' | 'only' | 'includeArchived' | 'limit'>;

/** The threads of one connection, in the same terms for every server generation. */
export class Conversations {
  readonly requests: PendingRequests;
  readonly subscriptions: Subscriptions;
  readonly catalog: AgentCatalog;
  readonly importable: AgentConversations;
  /** The path is left out, so that the server uses its own spelling of it. */
  readonly identity: ParamsOf<'thread/start'>['identity'];

  constructor(
    readonly client: AppServerClient,
    workspacePath: string,
    channelName = EDITOR_CHANNEL,
  ) {
    this.requests = new PendingRequests(client);
    this.subscriptions = new Subscriptions(client, this.requests);
    this.catalog = new AgentCatalog(client);
    this.importable = new AgentConversations(client);
    this.identity = { channelName, userId: 'local', channelContext: `workspace:${workspacePath}` };
  }

  /** A runtime that cannot filter gives them all. With a `limit`, one that can gives the newest. */
  async list(wanted?: ListFilter): Promise<ThreadSummary[]> {
    const filter = this.client.capabilities.threadFilters ? wanted : undefined;
    const threads: ThreadSummary[] = [];
    let cursor: string | null | undefined;
    do {
      const page = await this.client.request('thread/list', {
        identity: this.identity,
        scope: 'workspace',
        crossChannelOrigins: CHANNELS,
        includeArchived: true,
        includeSubAgents: true,
        cursor,
        ...filter,
      });
      for (const thread of page.data) threads.push({ ...thread, readState: page.readStates?.[thread.id] });
      cursor = page.data.length > 0 && !filter?.limit ? page.nextCursor : undefined;
    } while (cursor);
    return threads;
  }

  /** Gives the state that then holds, which after a conflict is the server's. A runtime that keeps none is not asked. */
  async markRead({ id: threadId, readState }: ThreadSummary, isRead = true): Promise<ReadState | undefined> {
    if (!readState || !readState.firstUnread === isRead) return readState;
    const operation = { type: isRead ? 'read' : 'unread' } as const;
    const update = { threadId, expectedRevision: readState.revision, operation };
    try {
      return (await this.client.request('thread/readState/update', update)).readState;
    } catch (error) {
      if (error instanceof RpcError && error.data?.reason === 'readStateConflict') return error.data.readState;
      throw error;
    }
  }

  /** One hit for each thread, the archived ones last. */
  async search(searchTerm: string): Promise<SearchHit[]> {
    const pages = await Promise.all(
      [false, true].map(archived => this.client.request('thread/search', { searchTerm, archived })),
    );
    return [...new Map(pages.flatMap(({ data }) => data.map(hit => [hit.thread.id, hit] as const))).values()];
  }

  async create(config: ThreadConfig): Promise<Thread> {
    try {
      return await this.start(config);
    } catch (error) {
      const withModel = error instanceof RpcError && (await withListedModel(this.client, config));
      if (!withModel) throw error;
      return this.start(withModel);
    }
  }

  async fork(threadId: string, forkPoint: ParamsOf<'thread/fork'>['forkPoint']): Promise<Thread> {
    return (await this.client.request('thread/fork', { threadId, forkPoint, identity: this.identity })).thread;
  }

  async import(providerId: string | undefined, sessionId: string): Promise<Thread> {
    const { thread } = await this.client.request('thread/import', { identity: this.identity, providerId, sessionId });
    this.importable.forget(sessionId);
    return thread;
  }

  /** `thread/config/update` replaces everything, so what we do not know about is read first and written back. */
  async configure(threadId: string, change: ThreadConfig): Promise<Thread> {
    const { mode, ...settings } = change;
    const changesAgent = 'providerId' in settings;
    if (mode && !changesAgent) await this.client.request('thread/mode/set', { threadId, mode });
    const { thread } = await this.client.request('thread/read', { threadId });
    const configuration = { ...thread.configuration, ...change };
    if (change.model && configuration.reasoning)
      configuration.reasoning = await supportedReasoning(this.client, configuration);
    if (Object.keys(settings).length > 0)
      await this.client.request('thread/config/update', { threadId, config: configuration });
    if (mode && changesAgent) await this.client.request('thread/mode/set', { threadId, mode });
    return { ...thread, configuration };
  }

  private async start(config: ThreadConfig): Promise<Thread> {
    const { thread } = await this.client.request('thread/start', {
      identity: this.identity,
      config: Object.keys(config).length > 0 ? config : undefined,
    });
    return thread;
  }
}

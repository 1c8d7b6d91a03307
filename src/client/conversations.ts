import { EventEmitter } from 'node:events';
import type { ResumeResult } from '../protocol/clientRequests';
import { isRpcError } from '../protocol/rpcErrors';
import { isDelta, threadIdOf, type ServerNotification } from '../protocol/serverMessages';
import type { ThreadFact } from '../protocol/threadFacts';
import type { Thread, ThreadConfig, ThreadSummary } from '../protocol/threads';
import { SerialQueue } from '../system/async';
import type { AppServerClient } from './connection/appServerClient';
import { Prompts } from './prompts';
import { ThreadHistory } from './threadHistory';

const CHANNEL = 'vscode';
const OTHER_CHANNELS = ['dotcraft-desktop', 'cli', 'acp', CHANNEL];

export const conversationCapabilities = {
  approvalSupport: true,
  streamingSupport: true,
  requestUserInputSupport: true,
  commandExecutionStreaming: true,
  eventSequence: true,
};

interface Shown {
  threadId: string;
  history?: ThreadHistory;
  /** Events that wait until the snapshot has been applied. */
  held?: ServerNotification[];
}

/** The threads of one connection, in the same terms for every server generation. One is shown; others may be watched for prompts. */
export class Conversations extends EventEmitter<{
  fact: [threadId: string, fact: ThreadFact];
  /** Facts have stopped, because the server dropped or took back some. Show the thread again. */
  outOfStep: [threadId: string];
}> {
  readonly prompts: Prompts;
  private readonly attachments = new SerialQueue();
  private readonly attached = new Set<string>();
  private readonly watched = new Set<string>();
  private shown?: Shown;
  private hasSnapshots = false;

  constructor(
    readonly client: AppServerClient,
    private readonly workspacePath: string,
  ) {
    super();
    this.prompts = new Prompts(client);
    client.on('notification', notification => this.observe(notification));
  }

  /** The path is left out, so that the server uses its own spelling of it. */
  private get identity(): { channelName: string; userId: string; channelContext: string } {
    return { channelName: CHANNEL, userId: 'local', channelContext: `workspace:${this.workspacePath}` };
  }

  async list(): Promise<ThreadSummary[]> {
    const threads: ThreadSummary[] = [];
    let cursor: string | null | undefined;
    do {
      const page = await this.client.request('thread/list', {
        identity: this.identity,
        scope: 'workspace',
        crossChannelOrigins: OTHER_CHANNELS,
        includeArchived: true,
        cursor,
      });
      threads.push(...page.data);
      cursor = page.data.length > 0 ? page.nextCursor : undefined;
    } while (cursor);
    return threads;
  }

  async create(config: ThreadConfig): Promise<Thread> {
    const { thread } = await this.client.request('thread/start', {
      identity: this.identity,
      config: Object.keys(config).length > 0 ? config : undefined,
    });
    return thread;
  }

  /** `thread/config/update` replaces everything, so what we do not know about is read first and written back. */
  async configure(threadId: string, change: ThreadConfig): Promise<Thread> {
    const { mode, ...settings } = change;
    if (mode) await this.client.request('thread/mode/set', { threadId, mode });
    const { thread } = await this.client.request('thread/read', { threadId });
    const configuration = { ...thread.configuration, ...change };
    if (Object.keys(settings).length > 0)
      await this.client.request('thread/config/update', { threadId, config: configuration });
    return { ...thread, configuration };
  }

  /** Emits a snapshot of the thread, then its changes. Undefined shows none. */
  show(threadId: string | undefined): Promise<void> {
    const previous = this.shown?.threadId;
    const shown: Shown | undefined = (this.shown = threadId === undefined ? undefined : { threadId, held: [] });
    return this.attachments.run(async () => {
      if (previous && previous !== threadId) await this.detachIfUnused(previous);
      if (!shown || this.shown !== shown) return;
      await this.load(shown).catch((error: unknown) => {
        // Otherwise its events would be held for ever.
        if (this.shown === shown) this.shown = undefined;
        throw error;
      });
    });
  }

  loadOlder(): Promise<void> {
    const { shown } = this;
    return this.attachments.run(async () => {
      const history = await shown?.history?.older();
      if (history && shown && shown === this.shown) this.emit('fact', shown.threadId, { type: 'older', history });
    });
  }

  /** A server asks only the connections that are attached to a thread. */
  watch(threadId: string, wanted: boolean): Promise<void> {
    if (wanted === this.watched.has(threadId)) return Promise.resolve();
    this.watched[wanted ? 'add' : 'delete'](threadId);
    return this.attachments.run(async () => {
      if (!this.watched.has(threadId)) await this.detachIfUnused(threadId);
      else if (!this.attached.has(threadId)) await this.attach(threadId);
    });
  }

  private async attach(threadId: string): Promise<ResumeResult> {
    const asked = this.prompts.all;
    const resumed = await this.client.request('thread/resume', { threadId });
    const { currentState } = resumed;
    this.attached.add(threadId);
    this.hasSnapshots = currentState !== undefined;
    if (currentState) {
      const open = currentState.pendingRequests;
      this.prompts.withdraw(
        prompt =>
          prompt.threadId === threadId &&
          asked.includes(prompt) &&
          !open.some(({ requestId }) => requestId === prompt.requestId),
      );
    }
    if (!currentState || this.client.server.capabilities.threadSubscriptions) {
      await this.client.request('thread/subscribe', { threadId }).catch((error: unknown) => {
        if (!isRpcError(error, 'MethodNotFound')) throw error;
      });
    }
    return resumed;
  }

  private async detachIfUnused(threadId: string): Promise<void> {
    // DotCraft's earliest server never asks again, so a client that has left would miss an approval.
    const inUse = !this.hasSnapshots || this.watched.has(threadId) || this.shown?.threadId === threadId;
    if (!inUse && this.attached.delete(threadId))
      await this.client.request('thread/unsubscribe', { threadId }).catch(() => {});
  }

  private async load(shown: Shown): Promise<void> {
    const { threadId } = shown;
    // Otherwise deltas from before the snapshot could not be told from those after it.
    if (this.hasSnapshots && this.attached.has(threadId)) await this.client.request('thread/unsubscribe', { threadId });
    shown.held = [];
    const resumed = await this.attach(threadId).catch((error: unknown) => {
      if (!isRpcError(error, 'ThreadNotActive')) throw error;
      return this.client.request('thread/read', { threadId }) as Promise<ResumeResult>;
    });
    shown.history = new ThreadHistory(this.client, threadId, resumed);
    const history = await shown.history.older();
    if (this.shown !== shown) return;
    this.emit('fact', threadId, {
      type: 'snapshot',
      thread: { ...resumed.thread, turns: undefined },
      history,
      activeItems: resumed.currentState?.activeItems ?? [],
    });
    // Without a snapshot, the history may already hold these deltas. The completed item puts its text right.
    const held = shown.held.filter(notification => resumed.currentState ?? !isDelta(notification));
    shown.held = undefined;
    for (const notification of held) this.observe(notification);
  }

  private observe(notification: ServerNotification): void {
    const { shown } = this;
    // DotCraft's earliest `plan/updated` names no thread.
    const threadId = threadIdOf(notification) ?? (notification.method === 'plan/updated' ? shown?.threadId : undefined);
    if (!shown || shown.threadId !== threadId) return;
    if (shown.held) return void shown.held.push(notification);
    const needsReload =
      ['stream/lagged', 'thread/rolledBack'].includes(notification.method) ||
      (notification.method === 'thread/unarchived' && !this.attached.has(threadId));
    if (needsReload) this.emit('outOfStep', threadId);
    else this.emit('fact', threadId, { type: 'notification', notification });
  }
}

import { EventEmitter } from 'node:events';
import { isDelta, threadIdOf, type ServerNotification } from '../../protocol/serverMessages';
import type { PendingRequest } from '../../protocol/threadFacts';
import type { Thread, Turn } from '../../protocol/threads';
import {
  hasRunningTurn,
  isBusy,
  isUnseen,
  phaseOf,
  reduceThreadList,
  type ThreadList,
  type ThreadListAction,
} from '../../state/threadList';
import { errorMessage } from '../../system/errors';
import type { Log } from '../../system/logging/logFile';
import type { AppServerClient } from '../connection/appServerClient';
import { Conversations } from './conversations';
import { FollowedAnswer } from './followedAnswer';
import { OpenThread } from './openThread';
import { lastTurn } from './threadHistory';
import { changesQuery, worktreeQuery } from './threadQueries';

interface Events {
  /** The list, the pending requests or the catalog changed. */
  change: [];
  /** Any but a delta. */
  notification: [ServerNotification];
  /** Not for one that was running when the list was read. */
  turnBegan: [turnId: string];
  turnEnded: [threadId: string, turn: Turn];
}

export interface ThreadLease {
  thread: OpenThread;
  release: () => void;
}

/** A workspace's thread list, pending requests and open threads, kept up to date across its connections. */
export class WorkspaceThreads extends EventEmitter<Events> {
  list: ThreadList = new Map();
  /** Present while there is a connection to a server that has threads. */
  conversations?: Conversations;
  isListed = false;
  private readonly opened = new Map<string, { thread: OpenThread; leases: Set<ThreadLease> }>();

  constructor(
    private readonly workspacePath: string,
    private readonly log: Log,
    /** It is another window's folder, whose requests are not to be asked here. */
    private readonly onlyWatches = false,
  ) {
    super();
  }

  get requests(): PendingRequest[] {
    return this.conversations?.requests.all ?? [];
  }

  get runningCount(): number {
    return [...this.list.values()].filter(thread => phaseOf(thread) === 'running').length;
  }

  get unseen(): Thread[] {
    return [...this.list.values()].filter(isUnseen);
  }

  /** The threads that work or wait. Undefined while that is not known. */
  get busy(): Thread[] | undefined {
    return this.isListed ? [...this.list.values()].filter(isBusy) : undefined;
  }

  /** Call it with each new connection, and with none when one is lost. Resolves when the list has been read. */
  async follow(client: AppServerClient | undefined): Promise<void> {
    if (client === this.conversations?.client) return;
    const conversations = (this.conversations = client?.capabilities.threadManagement
      ? new Conversations(client, this.workspacePath)
      : undefined);
    this.isListed = false;
    this.dispatch({ type: 'disconnected' });
    for (const { thread } of this.opened.values()) void thread.follow(conversations);
    if (conversations) await this.load(conversations);
  }

  /** On a conflict, the list takes the state that the server has. */
  async markRead(threadId: string, isRead = true): Promise<void> {
    const thread = this.list.get(threadId);
    const readState = thread && (await this.conversations?.markRead(thread, isRead));
    if (!readState || this.list.get(threadId)?.readState !== thread.readState) return;
    const notification = { method: 'thread/readState/changed', params: { threadId, readState } } as const;
    this.dispatch({ type: 'notification', notification, at: new Date().toISOString() });
  }

  /** Every view of a thread shares one model, which is followed until the last of them releases it. */
  open(threadId: string): ThreadLease {
    const entry = this.opened.get(threadId) ?? {
      thread: new OpenThread(
        threadId,
        new FollowedAnswer(changesQuery(threadId, this.logError), this.logError),
        new FollowedAnswer(worktreeQuery(threadId), this.logError),
      ),
      leases: new Set(),
    };
    const { thread, leases } = entry;
    if (leases.size === 0) void thread.follow(this.conversations);
    const release = (): void => {
      if (!leases.delete(lease) || leases.size > 0) return;
      this.opened.delete(threadId);
      void thread.follow(undefined);
    };
    const lease = { thread, release };
    leases.add(lease);
    this.opened.set(threadId, entry);
    return lease;
  }

  private async load(conversations: Conversations): Promise<void> {
    // Whatever happens while the list is on its way is applied after it.
    let held: ServerNotification[] | undefined = [];
    conversations.requests.on('change', () => this.emit('change'));
    conversations.catalog.on('change', () => this.emit('change'));
    conversations.importable.on('change', () => this.emit('change'));
    conversations.client.on('notification', notification => {
      if (isDelta(notification)) return;
      if (held) held.push(notification);
      else this.observe(conversations, notification);
      this.emit('notification', notification);
    });
    const threads = await conversations.list().catch(this.logError);
    if (this.conversations !== conversations) return;
    this.isListed = !!threads;
    this.dispatch({ type: 'listed', threads: threads ?? [] });
    for (const thread of this.list.values()) this.holdIfWaiting(conversations, thread);
    for (const notification of held) this.observe(conversations, notification);
    held = undefined;
  }

  private observe(conversations: Conversations, notification: ServerNotification): void {
    const threadId = threadIdOf(notification) ?? '';
    const before = this.list.get(threadId);
    this.dispatch({ type: 'notification', notification, at: new Date().toISOString() });
    const after = this.list.get(threadId);
    if (!after || after === before || this.onlyWatches) return;
    this.holdIfWaiting(conversations, after);
    const turnId = after.runtime?.activeTurnId;
    if (turnId && turnId !== before?.runtime?.activeTurnId) this.emit('turnBegan', turnId);
    if (hasRunningTurn(before) && !hasRunningTurn(after))
      this.reportTurnEnd(conversations, threadId).catch(this.logError);
  }

  /** A server asks only the connections that are attached to a thread. */
  private holdIfWaiting({ subscriptions }: Conversations, thread: Thread): void {
    if (!hasRunningTurn(thread)) void subscriptions.release(thread.id, this);
    else if (phaseOf(thread) === 'waiting' && !this.onlyWatches)
      subscriptions.hold(thread.id, this).catch(this.logError);
  }

  private async reportTurnEnd({ client }: Conversations, threadId: string): Promise<void> {
    const turn = await lastTurn(client, threadId);
    // A queued message has started the next turn already, and that one's end is the news.
    if (!turn || hasRunningTurn(this.list.get(threadId))) return;
    this.dispatch({ type: 'turnEnded', threadId, status: turn.status });
    this.emit('turnEnded', threadId, turn);
  }

  private dispatch(action: ThreadListAction): void {
    const list = reduceThreadList(this.list, action);
    if (list === this.list) return;
    this.list = list;
    this.emit('change');
  }

  private readonly logError = (error: unknown): undefined => void this.log(`Threads: ${errorMessage(error)}`);
}

import type { AppServerClient } from '../../../client/connection/appServerClient';
import { Conversations } from '../../../client/conversations';
import { lastTurn } from '../../../client/threadHistory';
import { isDelta, threadIdOf, type ServerNotification } from '../../../protocol/serverMessages';
import type { Prompt } from '../../../protocol/threadFacts';
import type { Thread } from '../../../protocol/threads';
import { isBusy, phaseOf, reduceThreadList, type ThreadList, type ThreadListAction } from '../../../state/threadList';
import { errorMessage } from '../../../system/errors';
import type { Log } from '../../../system/logFile';
import type { Folder } from '../folder';
import type { Folders } from '../folders';

/** A folder's thread list and waiting prompts, kept up to date across its connections. */
export class FolderThreads {
  list: ThreadList = new Map();
  /** Present while the folder is connected to a server that has threads. */
  conversations?: Conversations;

  constructor(
    private readonly folder: Folder,
    private readonly events: Folders,
    private readonly log: Log,
  ) {}

  get prompts(): Prompt[] {
    return this.conversations?.prompts.all ?? [];
  }

  get runningCount(): number {
    return [...this.list.values()].filter(thread => phaseOf(thread) === 'running').length;
  }

  get busyCount(): number {
    return [...this.list.values()].filter(isBusy).length;
  }

  follow(client: AppServerClient | undefined): void {
    if (client === this.conversations?.client) return;
    this.conversations = client?.server.capabilities.threadManagement
      ? new Conversations(client, this.folder.root)
      : undefined;
    this.dispatch({ type: 'disconnected' });
    if (this.conversations) void this.load(this.conversations);
  }

  private async load(conversations: Conversations): Promise<void> {
    const { folder, events } = this;
    // Whatever happens while the list is on its way is applied after it.
    let held: ServerNotification[] | undefined = [];
    conversations.on('fact', (threadId, fact) => events.emit('fact', folder, threadId, fact));
    conversations.on('outOfStep', threadId => events.emit('outOfStep', folder, threadId));
    conversations.prompts.on('change', () => events.emit('threads', folder));
    conversations.client.on('notification', notification => {
      if (isDelta(notification)) return;
      if (held) held.push(notification);
      else this.observe(conversations, notification);
      events.emit('notification', folder, notification);
    });
    const threads = await conversations.list().catch((error: unknown) => this.report(error));
    if (this.conversations !== conversations) return;
    this.dispatch({ type: 'listed', threads: threads ?? [] });
    for (const thread of threads ?? []) this.watchIfWaiting(conversations, thread);
    for (const notification of held) this.observe(conversations, notification);
    held = undefined;
  }

  private observe(conversations: Conversations, notification: ServerNotification): void {
    const threadId = threadIdOf(notification) ?? '';
    const before = this.list.get(threadId);
    this.dispatch({ type: 'notification', notification, at: new Date().toISOString() });
    const after = this.list.get(threadId);
    if (!after || after === before) return;
    this.watchIfWaiting(conversations, after);
    if (isBusy(before) && !isBusy(after))
      this.noteEnd(conversations, threadId).catch((error: unknown) => this.report(error));
  }

  private watchIfWaiting(conversations: Conversations, thread: Thread): void {
    if (phaseOf(thread) !== 'running')
      conversations.watch(thread.id, phaseOf(thread) === 'waiting').catch((error: unknown) => this.report(error));
  }

  private async noteEnd({ client }: Conversations, threadId: string): Promise<void> {
    const turn = await lastTurn(client, threadId);
    // A queued message has started the next turn already, and that one's end is the news.
    if (!turn || isBusy(this.list.get(threadId))) return;
    this.dispatch({ type: 'turnEnded', threadId, status: turn.status });
    this.events.emit('turnEnded', this.folder, threadId, turn);
  }

  private dispatch(action: ThreadListAction): void {
    const list = reduceThreadList(this.list, action);
    if (list === this.list) return;
    this.list = list;
    this.events.emit('threads', this.folder);
  }

  private report(error: unknown): undefined {
    this.log(`Threads: ${errorMessage(error)}`);
  }
}
